"""Finds the GPUs without starting CUDA here, which would break it for every forked child."""

import copy
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from gpuaccel import _core

TIMEOUT_SECONDS = 120

_PROGRAM = "import json; from gpuaccel import _core; print(json.dumps(_core.describe_gpus(True)))"


class Probe(NamedTuple):
    devices: list[dict[str, Any]]
    start_failure: str | None

    @property
    def usable(self) -> list[dict[str, Any]]:
        return [device for device in self.devices if device["problem"] is None]

    @property
    def reason(self) -> str | None:
        """Why no GPU is usable; None if one is."""
        return None if self.usable else self.start_failure or self.devices[0]["problem"]


_cached: Probe | None = None


def probe(fresh: bool = False, outside: bool = False) -> Probe:
    """What CUDA here says if it has started and `outside` is false; else a new process's answer.

    That answer is cached, unless `fresh`.
    """
    global _cached
    running, reason = _core.gpu_state()
    if reason is not None:
        return Probe([], reason)
    if running and not outside:
        return Probe(*_core.describe_gpus(False))
    found = _cached  # read once, as another thread may forget it
    if fresh or found is None:
        found = _cached = _probe_in_new_process()
    return copy.deepcopy(found)


def forget() -> None:
    global _cached
    _cached = None


def _probe_in_new_process() -> Probe:
    """It runs the self-check too, so its answer is what a real call would find."""
    import subprocess

    python = sys.executable
    if not Path(python).name.startswith("python"):  # as under uWSGI
        python = str(Path(sys.exec_prefix, "bin", "python3"))
    try:
        finished = subprocess.run(
            [python, "-P", "-c", _PROGRAM],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
        return Probe(*json.loads(finished.stdout.splitlines()[-1]))
    except subprocess.TimeoutExpired:
        failure = f"no answer in {TIMEOUT_SECONDS} s"
    except subprocess.CalledProcessError as error:
        last_words = error.stderr.decode(errors="replace").strip().splitlines()[-1:]
        failure = ": ".join([f"exit status {error.returncode}", *last_words])
    except (OSError, ValueError, IndexError) as error:
        failure = str(error)
    return Probe([], f"the process that looks for GPUs failed: {failure}")
