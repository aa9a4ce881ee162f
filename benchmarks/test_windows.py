"""The Windows build under Wine beside Linux's. `make windows-bench` installs it, and runs this.

The systems take turns, each time in a new process.
"""

import json
import statistics
import sys
import time
from collections import defaultdict

import numpy as np
import pytest

import workloads
from gpuaccel import device, rqa
from support import ROOT, assert_same_measures

ROUNDS, CALLS_IN_A_ROUND = 7, 9
REST_SECONDS = 1  # for Wine's services to end


def cases():
    noise, rossler, gaze = workloads.noise(), workloads.rossler(20_000), workloads.fast_gaze()
    grid = workloads.FULL_GRID | {"tau": 5, "lmin": 2, "measures": workloads.DIAGONAL_MEASURES}
    return {
        "white noise, N = 10,000": (noise, workloads.NOISE),
        "Rossler, N = 20,000": (rossler, workloads.ROSSLER),
        "sweep of 4,000 samples of 1,000 Hz gaze": (gaze, grid | {"convention": "accrqa"}),
    }


def take_a_turn(inputs):
    """Both systems read the same series, as their sines and logarithms may differ."""
    found = {}
    for case, (series, keywords) in json.loads(inputs.read_bytes()).items():
        is_grid = isinstance(keywords["m"], list)
        function, x = (
            (rqa.sweep, [np.array(series)]) if is_grid else (rqa.analyze, np.array(series))
        )
        measures, seconds = function(x, **keywords), []
        for _ in range(CALLS_IN_A_ROUND):
            started = time.perf_counter()
            function(x, **keywords)
            seconds.append(time.perf_counter() - started)
        found[case] = dict(measures), seconds
    return {"isa": device.info()["isa"], "threads": device.info()["threads"], "cases": found}


def as_json(value):
    return json.dumps(value, default=np.ndarray.tolist)


@pytest.mark.parametrize("isa", ["avx2", "avx512"])
def test_windows_beside_linux(isa, figures, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from wheels.targets import Target, run

    windows = Target("windows", "3.13")
    if isa not in device.info()["supported_isas"]:
        pytest.skip(f"this processor lacks {isa}")
    monkeypatch.setenv("GPUACCEL_ISA", isa)
    (inputs := tmp_path / "inputs.json").write_text(as_json(cases()))
    program = (
        "import pathlib, sys; sys.path += sys.argv[2:]; import test_windows as here; "
        "print(here.as_json(here.take_a_turn(pathlib.Path(sys.argv[1]))))"
    )
    arguments = ("-c", program, inputs, ROOT / "benchmarks", ROOT / "tests")
    seconds = defaultdict(lambda: ([], []))
    for _ in range(ROUNDS):
        time.sleep(REST_SECONDS)
        ours = json.loads(run(sys.executable, *arguments, quiet=True))
        theirs = json.loads(windows.python(*arguments, quiet=True))
        assert (theirs["isa"], theirs["threads"]) == (isa, ours["threads"])
        for case, (measures, times) in ours["cases"].items():
            assert_same_measures(theirs["cases"][case][0], measures)
            seconds[case][0].extend(times)
            seconds[case][1].extend(theirs["cases"][case][1])
    for case, times in seconds.items():
        on_linux, on_windows = (statistics.median(each) * 1e3 for each in times)
        figures[f"{case}, {isa}"] = (
            f"Linux {on_linux:.1f} ms, Windows {on_windows:.1f} ms, "
            f"ratio {on_windows / on_linux:.2f} (target: at most 1.2)"
        )
