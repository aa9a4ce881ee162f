"""Settings, and how calls live with signals, threads and forks."""

import ctypes
import json
import platform
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import gpuaccel
from gpuaccel import device, rqa
from support import WINDOWS, known_walk, needs_fork, run_python

X = known_walk()


@pytest.fixture(autouse=True)
def _on_the_cpu(_default_settings, monkeypatch):
    """These tests are of the CPU's threads, even on a machine with a GPU."""
    if device.is_gpu_available():
        monkeypatch.setenv("PSTA_USE_GPU", "false")


def test_import_is_light():
    code = """
import json, sys, numpy, psutil
modules, threads = set(sys.modules), psutil.Process().num_threads()
import gpuaccel
gpuaccel.rqa.analyze, gpuaccel.device.info
added = {name.partition(".")[0] for name in set(sys.modules) - modules}
foreign = added - sys.stdlib_module_names - {"numpy"}
print(json.dumps([list(foreign), psutil.Process().num_threads() == threads]))
"""
    assert json.loads(run_python(code)) == [["gpuaccel"], True]


def test_the_readers_are_imported_on_first_use():
    code = """
import sys, gpuaccel
assert "gpuaccel.recordings" not in sys.modules
lazy = gpuaccel.recordings
from gpuaccel import recordings
print(lazy is recordings, recordings.read.__name__)
"""
    assert run_python(code) == "True read\n"


def test_thread_settings(monkeypatch):
    assert device.info()["threads"] == len(psutil.Process().cpu_affinity())
    monkeypatch.setenv("GPUACCEL_NUM_THREADS", "7")
    assert device.info()["threads"] == 7
    gpuaccel.set_num_threads(3)
    assert device.info()["threads"] == 3
    with pytest.raises(ValueError, match="at least 1, got 0"):
        gpuaccel.set_num_threads(0)


@pytest.mark.parametrize("series", ["[x[:150]] * 200", "[x]"], ids=["many short", "one long"])
def test_a_sweep_uses_every_thread(series):
    code = f"""
import numpy, psutil, gpuaccel
x = numpy.random.default_rng(0).normal(size=2000)
before = psutil.Process().num_threads()
gpuaccel.rqa.sweep({series}, m=2, tau=1, eps=[0.1, 0.2, 0.3, 0.4], measures=["DET"])
print(psutil.Process().num_threads() - before + 1)
"""
    assert run_python(code, GPUACCEL_NUM_THREADS="4") == "4\n"


@pytest.mark.parametrize(
    "name", ["GPUACCEL_NUM_THREADS", "GPUACCEL_ISA", "GPUACCEL_USE_GPU", "PSTA_USE_GPU"]
)
def test_a_bad_variable_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "plenty")
    with pytest.raises(ValueError, match=f"{name}: expected .*plenty"):
        rqa.analyze(X, eps=1)


@pytest.mark.parametrize("isa", gpuaccel._core.INSTRUCTION_SETS)
def test_an_instruction_set_can_be_forced_if_the_processor_has_it(monkeypatch, isa):
    supported = device.info()["supported_isas"]
    assert device.info()["isa"] in supported
    monkeypatch.setenv("GPUACCEL_ISA", isa)
    if isa in supported:
        assert device.info()["isa"] == isa
        assert gpuaccel.std([1.0, 3.0]) == 1
        return
    for call in (lambda: rqa.analyze(X, eps=1), lambda: gpuaccel.std([1.0, 3.0])):
        with pytest.raises(ValueError, match=f"lacks {isa}"):
            call()


@pytest.mark.skipif(device.is_gpu_available(), reason="needs a machine without a usable GPU")
@pytest.mark.parametrize(
    ("use_gpu", "variables", "falls_back"),
    [
        (None, {}, False),
        (True, {}, True),
        (None, {"PSTA_USE_GPU": "true"}, True),
        (None, {"PSTA_USE_GPU": "true", "GPUACCEL_USE_GPU": "auto"}, False),
        (False, {"GPUACCEL_USE_GPU": "True"}, False),
    ],
)
def test_an_absent_gpu_is_counted_and_logged_once(
    monkeypatch, caplog, use_gpu, variables, falls_back
):
    expected = rqa.analyze(X[:200], eps=0.1, use_gpu=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    before = device.stats()
    assert [rqa.analyze(X[:200], eps=0.1, use_gpu=use_gpu) for _ in range(3)] == [expected] * 3
    after = json.loads(json.dumps(device.stats()))
    assert after["fallbacks"] - before["fallbacks"] == 3 * falls_back
    assert after["calls"]["rqa"]["cpu"]["count"] - before["calls"]["rqa"]["cpu"]["count"] == 3
    assert [record.name for record in caplog.records] == ["gpuaccel"] * falls_back
    assert all(device.info()["reason"] in message for message in caplog.messages)


class AlarmError(Exception):
    pass


@pytest.mark.parametrize("eps", [[3.0], [1.0, 2.0, 3.0, 4.0]], ids=["single", "grid"])
def test_a_signal_handler_ends_a_call_that_would_take_hours(threads, eps):
    def handler(*_):
        assert rqa.analyze(X, eps=0.1) == expected  # the engine can be entered again
        raise AlarmError

    expected = rqa.analyze(X, eps=0.1)
    noise = np.random.default_rng(0).normal(size=2_000_000)
    previous = signal.signal(signal.SIGINT, handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(AlarmError):
            rqa.sweep([noise], m=5, tau=1, eps=eps)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert rqa.analyze(X, eps=0.1) == expected


def test_progress_rises_and_can_end_a_call_in_any_thread(threads):
    fractions = []

    def progress(fraction):
        fractions.append(fraction)
        if len(set(fractions)) == 3:
            raise AlarmError

    noise = np.random.default_rng(0).normal(size=1000)
    grid = {"m": 2, "tau": range(1, 101), "eps": 1.0, "measures": ["DET"]}
    with ThreadPoolExecutor(1) as other_thread, pytest.raises(AlarmError):
        other_thread.submit(rqa.sweep, [noise] * 10_000, **grid, progress=progress).result()
    assert fractions == sorted(fractions)
    assert 0 < fractions[-1] < 1


def test_calls_from_several_threads_at_once():
    gpuaccel.set_num_threads(3)
    thresholds = np.linspace(0.05, 0.5, 24)
    expected = [rqa.analyze(X, m=2, eps=eps) for eps in thresholds]
    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(lambda eps: rqa.analyze(X, m=2, eps=eps), thresholds)) == expected


@needs_fork
def test_a_child_forked_while_the_pool_is_busy():
    code = """
import os, signal, threading, numpy, gpuaccel
x = numpy.random.default_rng(0).normal(size=1500)
analyze = lambda: gpuaccel.rqa.analyze(x, m=2, eps=0.5)
expected = analyze()
def keep_busy():
    while True:
        analyze()
threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(20):
    if os.fork() == 0:
        signal.alarm(60)
        os._exit(analyze() != expected or len(os.listdir("/proc/self/task")) != 3)
    print(os.wait()[1], end="")
"""
    assert run_python(code, GPUACCEL_NUM_THREADS="3") == "0" * 20


@needs_fork
def test_a_child_forked_inside_a_call_gets_an_error_rather_than_a_hang():
    code = """
import os, signal, numpy, gpuaccel
def fork(fraction):
    if os.fork():
        os._exit(os.wait()[1] != 0)
    signal.alarm(60)
x = numpy.random.default_rng(0).normal(size=500_000)
try:
    gpuaccel.rqa.sweep([x], m=2, tau=1, eps=0.5, progress=fork)
except RuntimeError as error:
    print(error)
"""
    assert "forked inside this call" in run_python(code, GPUACCEL_NUM_THREADS="3")


def test_the_callers_rounding_mode_changes_nothing_and_is_kept(threads):
    upward = 0x200 if WINDOWS else {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
    libm = ctypes.CDLL("ucrtbase" if WINDOWS else "libm.so.6")
    x = X[:900].round(1)
    expected = rqa.analyze(x, m=2, eps=0.5)
    libm.fesetround(upward)
    try:
        got, mode = rqa.analyze(x, m=2, eps=0.5), libm.fegetround()
    finally:
        libm.fesetround(0)
    assert (got, mode) == (expected, upward)


@pytest.mark.parametrize("grid", ["m=3, eps=0.05", "m=[2, 3], eps=[0.02, 0.03, 0.04, 0.05]"])
def test_a_long_series_needs_little_memory(grid):
    code = f"""
import numpy, psutil, gpuaccel
def peak_kilobytes():
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset // 1024
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak_kilobytes()
x = numpy.random.default_rng(0).normal(0, 0.1, 200_000).cumsum()
gpuaccel.rqa.sweep([x], tau=2, {grid})
print(peak_kilobytes() - before)
"""
    assert int(run_python(code, GPUACCEL_NUM_THREADS="8")) < 100_000
