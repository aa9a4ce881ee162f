"""What `auto` asks of NVML, CUDA and its cache. tests/c/test_auto.c has its table of decisions."""

import time

import pytest
from jobs import ON_CPU, ON_GPU, in_new_process

pytestmark = pytest.mark.usefixtures("sim")

H100 = {"MAJOR": 9, "MINOR": 0, "MULTIPROCESSORS": 132}
CACHE_FILE = "rates-2-Simulator--not-a-GPU-"

# A long analysis, cancelled at its first report of progress: only its first steps are of interest.
LONG_CALL = """
import contextlib, numpy
gpuaccel.set_num_threads(1)
noise = numpy.random.default_rng(0).random(100_000)
with contextlib.suppress(ZeroDivisionError):
    gpuaccel.rqa.sweep([noise], m=range(1, 11), tau=1, eps=range(1, 7), progress=lambda _: 1 / 0)
"""


def tries_the_gpu(cache="off", **machine):
    """CUDA fails to start, so that the simulator is not given such a call."""
    code = LONG_CALL + "result = sim.CALLS"
    return in_new_process(code, cache, START_ERROR=3, **machine)[0] > 0


def test_the_card_is_known_before_cuda_starts():
    assert tries_the_gpu(**H100)
    assert not tries_the_gpu(MULTIPROCESSORS=1)


def test_short_work_asks_nothing_and_long_work_asks_nvml_once():
    code = f"job.run(None); before = sim.NVML_STARTS{LONG_CALL * 2}result = before, sim.NVML_STARTS"
    assert in_new_process(code, MULTIPROCESSORS=1) == [[0, 1], []]


@pytest.mark.parametrize(
    ("settings", "fallbacks"), [({"DEVICES": 0}, 0), ({"START_ERROR": 3, "NO_NVML": 1}, 1)]
)
def test_without_word_of_a_card_a_large_product_tries_one_and_its_absence_is_silent(
    settings, fallbacks
):
    code = """
import numpy, support
gpuaccel.set_num_threads(1)
a = numpy.broadcast_to(numpy.float32(1), (2000, 10**6))
support.assert_interruptible(lambda: gpuaccel.blocked_matmul(a, a.T))
result = sim.CALLS, gpuaccel.device.stats()["fallbacks"]
"""
    assert in_new_process(code, **settings)[0] == [1, fallbacks]


def test_the_start_counts_only_until_it_is_paid():
    code = """
gpuaccel.set_num_threads(1)
medium = jobs.Job(jobs.walks(1, 1500), m=40, eps=0.01, measures=["DET", "LAM"])
result = medium.run(None), job.run(), medium.run(None), sim.STARTED_1
"""
    assert in_new_process(code, **H100)[0] == [[*ON_CPU], [*ON_GPU], [*ON_GPU], 0]


def test_a_call_that_will_be_repeated_starts_the_gpu_at_once():
    code = """
gpuaccel.set_num_threads(1)
medium = jobs.Job(jobs.walks(1, 1500), m=40, eps=0.01, measures=["DET", "LAM"])
with gpuaccel._runtime.repeated(2):
    few = medium.run(None)
with gpuaccel._runtime.repeated(10**12):
    result = few, job.run(None), medium.run(None)
"""
    assert in_new_process(code, **H100)[0] == [[*ON_CPU], [*ON_CPU], [*ON_GPU]]


def test_a_long_call_corrects_the_cached_rate_of_its_kernel_alone(tmp_path):
    """The cache starts at 20 times a card's speed, which the simulator cannot come near."""
    (tmp_path / CACHE_FILE).write_text(f"{int(time.time())} 1000 50 50 50 50\n")
    code = "result = jobs.Job(jobs.walks(1, 500), m=[30, 31], eps=[0.01, 0.02]).run()"
    assert in_new_process(code, tmp_path, MULTIPROCESSORS=1, DEVICES=1)[0] == [*ON_GPU]
    _, _, single, grid, *products = map(int, (tmp_path / CACHE_FILE).read_text().split())
    assert grid > 50
    assert [single, *products] == [50] * 3


def test_the_start_is_cached_in_the_users_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "new"))
    in_new_process("result = job.run()", cache="")
    assert (tmp_path / "new" / "gpuaccel" / CACHE_FILE).is_file()


@pytest.mark.parametrize(
    ("days_old", "factors", "tried"),
    [
        (0, "1000 1000 20000 1000 1000\n", False),
        (0, "1000 20000 1000 1000 1000\n", True),  # only the single kernel is slow
        (8, "1000 1000 20000 1000 1000\n", True),
        (0, "1000 1000 20000 1000", True),
        (0, "1000 1000 999999 1000 1000\n", True),
        (0, "\0 rubbish", True),
    ],
)
def test_a_measured_rate_is_heeded_unless_it_is_old_or_damaged(tmp_path, days_old, factors, tried):
    (tmp_path / CACHE_FILE).write_text(f"{int(time.time()) - days_old * 86400} {factors}")
    assert tries_the_gpu(tmp_path, MULTIPROCESSORS=10) == tried


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert in_new_process("result = job.run()", tmp_path / "file" / "below") == [[*ON_GPU], []]
