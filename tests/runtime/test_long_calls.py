"""Large products, and how the long calls of every kind live with signals and forks."""

import numpy as np
import pytest

import gpuaccel
from gpuaccel import device, rqa
from support import assert_interruptible, needs_fork, run_python, whole_matrices

WIDE = np.broadcast_to(1.0, (500, 50_000_000))


def noise(length):
    return np.random.default_rng(0).normal(size=length)


def gappy_ramp():
    """Nearly every tile is skipped, so the time goes into counting the present pairs."""
    x = np.arange(400_000.0)
    x[::2] = np.nan
    return x


# Each would take from minutes to hours.
ENDLESS = {
    "matmul": lambda: gpuaccel.matmul(WIDE, WIDE.T),
    "large blocks": lambda: gpuaccel.blocked_matmul(WIDE, WIDE.T, block_size=10**9),
    "strassen": lambda: gpuaccel.strassen_matmul(WIDE, WIDE.T, levels=2),
    "cross": lambda: rqa.cross(noise(10**6), noise(10**6), m=9, eps=3),
    "joint": lambda: rqa.joint(noise(10**6), noise(10**6), m=9, eps=3),
    "fixed rate": lambda: rqa.analyze(noise(10**6), m=9, recurrence_rate=0.1),
    "picture": lambda: rqa.recurrence_image(noise(10**6), m=9, eps=3),
    "trend": lambda: rqa.analyze(gappy_ramp(), eps=0.5, measures="TREND"),
    "dimension": lambda: rqa.estimate_dimension(noise(10**6) > 2, tau=1),
    "surrogates": lambda: rqa.surrogates(noise(10**5), count=500),
}


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    monkeypatch.setenv("GPUACCEL_USE_GPU", "false")


@pytest.mark.parametrize("name", ENDLESS)
def test_a_signal_handler_ends_a_long_call(name):
    gpuaccel.set_num_threads(2)
    assert_interruptible(ENDLESS[name], after=1 if name == "trend" else 0.3)


@pytest.mark.parametrize(
    "call",
    [
        "gpuaccel.matmul(wide, wide.T)",
        "gpuaccel.rqa.analyze(x, m=9, recurrence_rate=0.1)",
        "gpuaccel.rqa.surrogates(x, count=12)",
    ],
)
@needs_fork
def test_a_child_forked_inside_a_call_gets_an_error_rather_than_a_hang(call):
    code = f"""
import os, signal, sys, numpy, gpuaccel
wide, x = numpy.broadcast_to(1.0, (500, 10**8)), numpy.random.default_rng(0).normal(size=10**6)
threads, ticks = len(os.listdir("/proc/self/task")), []
def fork(*_):
    ticks.append(len(os.listdir("/proc/self/task")) > threads)
    if sum(ticks) < 2:  # until the call's own threads are well under way
        return signal.setitimer(signal.ITIMER_REAL, 0.2)
    if child := os.fork():
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(60)
signal.signal(signal.SIGALRM, fork)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    {call}
except RuntimeError as error:
    print(error, flush=True)
    os._exit(0)
"""
    assert "forked inside this call" in run_python(code, GPUACCEL_NUM_THREADS="2")


@needs_fork
def test_a_fork_while_another_thread_has_handed_a_product_to_numpy():
    code = """
import os, signal, threading, numpy, gpuaccel
signal.alarm(60)
a = numpy.ones((300, 300))
def multiply():
    while True:
        gpuaccel.matmul(a, a)
threading.Thread(target=multiply, daemon=True).start()
for _ in range(20):
    if not (child := os.fork()):
        os._exit(int(gpuaccel.matmul(a, a)[0, 0] != 300))
    assert os.waitpid(child, 0)[1] == 0
print("numpy" in gpuaccel.device.stats()["calls"]["matmul"], flush=True)
os._exit(0)
"""
    assert run_python(code) == "True\n"


def test_auto_takes_strassen_only_when_allowed():
    def counts():
        calls = device.stats()["calls"]
        names = "blocked_matmul", "strassen_matmul"
        return np.array([calls.get(name, {}).get("cpu", {}).get("count", 0) for name in names])

    a, b, expected = whole_matrices(3072, 3072, 3072, np.float32)
    for allowed in (False, True):
        before = counts()
        np.testing.assert_array_equal(gpuaccel.matmul(a, b, allow_strassen=allowed), expected)
        assert (counts() - before).tolist() == [not allowed, allowed]
