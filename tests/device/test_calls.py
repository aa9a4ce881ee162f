"""What holds on any GPU, real or simulated."""

import asyncio
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from jobs import FELL_BACK, GRID, ON_CPU, ON_GPU, Job, walks

import gpuaccel
import simulator
from gpuaccel import compat, device, rqa
from support import Counts, run_python

pytestmark = pytest.mark.usefixtures("gpu")


def pool():
    return device.stats()["pool"]


def test_info():
    facts = json.loads(json.dumps(device.info()))
    assert facts["cuda_built"]
    assert "reason" not in facts
    assert facts["devices"][0]["total_bytes"] > 0


def test_the_pool_serves_the_second_call_and_can_be_emptied():
    job = Job(walks(3, 60), **GRID)
    assert job.run() == ON_GPU
    first = pool()
    assert job.run() == ON_GPU
    second = pool()
    assert second["misses"] == first["misses"]
    assert second["hits"] > first["hits"]
    assert second["bytes"] == first["bytes"] > second["bytes_in_use"] == 0
    device.reset_gpu_state()
    assert pool()["bytes"] == pool()["pinned_bytes"] == 0


def test_device_memory_is_linear_in_the_length():
    sizes = []
    for length in (500, 2000):
        device.reset_gpu_state()
        with device.Context():
            assert Job(walks(1, length), eps=0.01).run() == ON_GPU
            sizes.append(pool()["bytes"])
    assert sizes[1] < 5 * sizes[0]


@pytest.mark.parametrize("limit", [16_000, 40_000, 300_000])
def test_a_budget_is_kept_by_cutting_the_work_smaller(threads, limit):
    job = Job([*walks(4, 70), np.zeros(0), np.zeros(2)], **GRID, tau=[1, 2], lmin=[3, 2])
    with device.Context(memory_limit=limit):
        assert job.run() == ON_GPU
        assert 0 < pool()["bytes"] <= limit
    assert pool()["bytes"] == 0  # the context is gone


@pytest.mark.parametrize(
    ("context", "cause"),
    [({"memory_limit": 1000}, "memory_limit"), ({"device": 99}, "not among the visible GPUs")],
)
def test_a_context_that_cannot_do_the_work_falls_back(caplog, context, cause):
    job = Job(walks(1, 200))
    with device.Context(**context):
        assert [job.run(), job.run()] == [FELL_BACK] * 2
    assert [cause in message for message in caplog.messages] == [True]
    assert job.run() == ON_GPU


def test_a_context_is_scoped_like_a_context_variable():
    job, no_memory = Job(walks(1, 40)), device.Context(memory_limit=0)
    elsewhere = []
    with no_memory:
        with device.Context(), no_memory, device.Context():
            assert job.run() == ON_GPU
        assert asyncio.run(asyncio.to_thread(job.run)) == FELL_BACK
        thread = threading.Thread(target=lambda: elsewhere.append(job.run()))
        thread.start()
        thread.join()
    assert elsewhere == [ON_GPU] == [job.run()]


def test_many_terms_on_a_line_do_not_fall_back():
    assert Job([np.zeros((4100, 2))], m=4090).run() == ON_GPU


def test_calls_from_several_threads_share_the_pool():
    jobs = [Job(walks(2, 40 + 9 * k), **GRID if k % 2 else {}) for k in range(12)]
    shared = device.Context(priority=1)

    def run(job):
        job.run()
        with shared:
            job.run()

    before = Counts.now()
    with ThreadPoolExecutor(4) as callers:
        list(callers.map(run, jobs))
    assert Counts.now() - before == Counts(cpu=0, cuda=24, fallbacks=0)
    assert pool()["bytes_in_use"] == 0


def test_auto_leaves_a_small_call_on_the_cpu():
    job = Job(walks(1, 100))
    assert job.run() == ON_GPU
    assert job.run(use_gpu=None) == ON_CPU


def test_a_signal_handler_ends_a_long_call():
    def handler(*_):
        raise TimeoutError

    noise = np.random.default_rng(0).normal(size=3000 if simulator.ACTIVE else 200_000)
    job = Job(walks(1, 40))
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    gpuaccel.set_num_threads(1)
    try:
        with pytest.raises(TimeoutError), device.Context():
            rqa.sweep([noise], m=4, tau=range(1, 5000), eps=2.0, use_gpu=True)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert pool()["bytes_in_use"] == 0
    assert job.run() == ON_GPU


FORKING = """
import logging, os, sys, numpy, gpuaccel
logging.basicConfig(stream=sys.stdout, format="%(message)s")
x = numpy.sin(numpy.arange(100))
run = lambda use_gpu: gpuaccel.rqa.analyze(x, eps=0.2, measures=["DET"], use_gpu=use_gpu)
def report():
    assert run(True) == run(True) == run(False)
    print(gpuaccel.device.is_gpu_available(), gpuaccel.device.stats()["fallbacks"], flush=True)
context = gpuaccel.device.Context()
with context:
    {in_parent}
if os.fork() == 0:
    del context
    gpuaccel.device.reset_gpu_state()
    report()
    os._exit(0)
assert os.wait()[1] == 0
report()
"""


def test_a_child_forked_after_cuda_started_uses_the_cpu():
    warning, child, parent = run_python(FORKING.format(in_parent="run(True)")).splitlines()
    assert "forked after CUDA had started" in warning
    assert (child, parent) == ("False 2", "True 0")


def test_asking_about_the_gpu_does_not_spoil_it_for_a_child():
    asking = "gpuaccel.device.info(), gpuaccel.device.optimal_workers(), run(None)"
    assert run_python(FORKING.format(in_parent=asking)).splitlines() == ["True 0", "True 0"]


def test_the_analyzer_reports_memory(monkeypatch):
    monkeypatch.setenv("GPUACCEL_USE_GPU", "true")
    x, y = walks(1, 50, 2)[0].T
    before = Counts.now()
    memory = compat.RQAAnalyzerGPU().analyze_trajectory_gpu(x, y, {})["gpu_memory"]
    assert Counts.now() - before == Counts(cpu=0, cuda=3, fallbacks=0)
    assert 0 < memory["usage_percent"] < 100
    assert memory["used_gb"] + memory["free_gb"] == pytest.approx(memory["total_gb"])
    compat._context_for.cache_clear()
