"""The job count and the choice of GPU, against a stand-in for NVML and a clock that is told."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

import pynvml
import pytest

from gpuaccel import _system, folds
from gpuaccel.apps.folds import capacity, gpus, processes
from gpuaccel.apps.folds.capacity import GIB, AdaptiveCapacity
from support import not_on_windows


@dataclass(eq=False)
class Card:
    total: float = 24
    others: float = 0
    model: str = "one model"
    mode: int = pynvml.NVML_COMPUTEMODE_DEFAULT
    processes: dict = field(default_factory=dict)


class Machine:
    """Sizes are in GiB. `view` is how NVML shows processes: natively, in a container, or in WSL."""

    def __init__(self, monkeypatch):
        self.cards, self.view, self.cpus, self.ram, self.fold_ram = [], "native", 32, 256, 1
        self.running, self.now = {}, 0.0
        calls = {
            "nvmlInit": self._init,
            "nvmlShutdown": lambda: None,
            "nvmlDeviceGetCount": lambda: len(self.cards),
            "nvmlDeviceGetHandleByIndex": lambda index: self.cards[index],
            "nvmlDeviceGetHandleByUUID": self._unsupported,
            "nvmlDeviceGetName": lambda card: card.model,
            "nvmlDeviceGetUUID": lambda card: f"GPU-{self.cards.index(card)}abc-def",
            "nvmlDeviceGetComputeMode": lambda card: card.mode,
            "nvmlDeviceGetMemoryInfo": self._memory,
            "nvmlDeviceGetComputeRunningProcesses": self._processes,
        }
        for name, function in calls.items():
            monkeypatch.setattr(pynvml, name, function)
        monkeypatch.setattr(capacity, "usable_cpus", lambda: self.cpus)
        monkeypatch.setattr(capacity, "free_ram", lambda: int(self.ram * GIB))
        monkeypatch.setattr(  # a fold is a launcher, and a worker that uses the GPU
            processes, "memory_by_process", lambda pid: {pid: 0, -pid: int(self.fold_ram * GIB)}
        )
        for name in (gpus.VISIBLE, gpus.ORDER):
            monkeypatch.delenv(name, raising=False)

    def _init(self):
        if not self.cards:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)

    def _unsupported(self, *_):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    def _memory(self, card):
        if card.total is None:
            self._unsupported()
        free = card.total - card.others - sum(card.processes.values())
        return SimpleNamespace(free=int(free * GIB), total=int(card.total * GIB))

    def _processes(self, card):
        return [
            SimpleNamespace(
                pid=pid + 70_000 * (self.view == "container"),
                usedGpuMemory=None if self.view == "wsl" else int(size * GIB),
            )
            for pid, size in card.processes.items()
        ]

    def adapt(self, *cards):
        self.cards = list(cards)
        with gpus.visible_gpus({}) as found:
            self.capacity = AdaptiveCapacity(found)

    def live(self, seconds, each_uses=0):
        """Start all that there is room for, second by second. Returns the folds on each GPU."""
        for _ in range(seconds):
            while slot := self.capacity.free_slot(self.running):
                self.running[len(self.running) + 1] = slot.gpu
            for pid, gpu in self.running.items():
                if gpu and each_uses:
                    gpu.handle.processes[-pid] = each_uses
            self.capacity.observe(self.running, self.now)
            self.now += 1
        on = Counter(gpu and gpu.handle for gpu in self.running.values())
        return [on[card] for card in self.cards] or on[None]


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


@pytest.mark.parametrize("view", ["native", "container", "wsl"])
def test_the_count_follows_what_the_first_fold_is_seen_to_use(machine, view):
    machine.view = view
    machine.adapt(Card(24, others=4))
    assert machine.live(20) == [1]  # loading its data
    assert machine.live(3, each_uses=0.5) == [1]  # only the CUDA context so far
    assert machine.live(4, each_uses=3) == [1]
    assert machine.live(4, each_uses=3) == [2]
    assert machine.live(60, each_uses=3) == [5]  # 0.8 x 20 / 3
    assert "20.0 GiB free on 1 GPU(s), 3.0 GiB of it for a fold" in machine.capacity.describe()


def test_a_success_shows_the_peak_so_the_rest_start_at_once(machine):
    machine.adapt(Card(24))
    machine.live(1, each_uses=6)
    machine.live(1, each_uses=1)
    machine.capacity.note_success()
    assert machine.live(1, each_uses=1) == [3]


def test_another_program_is_not_taken_for_the_fold_but_leaves_less_room(machine):
    machine.adapt(Card(40))
    machine.live(1)
    machine.cards[0].others = 20
    machine.live(1)
    assert machine.live(60, each_uses=4) == [4]


def test_each_gpu_takes_what_fits_and_a_full_one_takes_nothing(machine):
    machine.adapt(Card(24), Card(24, others=23), Card(48))
    assert machine.live(1, each_uses=8) == [1, 0, 1]
    assert machine.live(60, each_uses=8) == [2, 0, 4]


@pytest.mark.parametrize(
    ("cards", "each_uses", "expected"),
    [
        ([Card(24), Card(24)], 23, [1, 1]),  # a framework that takes all that there is
        ([Card(24, others=23.5)], 0.4, [1]),
        ([Card(80, mode=pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS)], 1, [1]),
        ([Card(None), Card(None)], 1, [1, 1]),  # NVML cannot tell
        ([Card(80)], 0, [8]),  # the program uses no GPU
        ([Card(80)], 1, [8]),
    ],
)
def test_unusual_gpus_and_programs(machine, cards, each_uses, expected):
    machine.cpus = 8
    machine.adapt(*cards)
    assert machine.live(200, each_uses) == expected


@pytest.mark.parametrize(
    ("cpus", "ram", "fold_ram", "at_first", "later"),
    [(4, 64, 1, 4, 4), (32, 10, 0.5, 4, 16), (32, 1, 3, 1, 1)],
)
def test_without_a_gpu_the_count_is_from_cpus_and_ram(
    machine, cpus, ram, fold_ram, at_first, later
):
    machine.cpus, machine.ram, machine.fold_ram = cpus, ram, fold_ram
    machine.adapt()
    assert (machine.live(1), machine.live(20)) == (at_first, later)


def test_ram_limits_folds_on_a_gpu_too(machine):
    machine.ram, machine.fold_ram = 40, 10
    machine.adapt(Card(80))
    assert machine.live(60, each_uses=1) == [3]


@not_on_windows("it has no control groups")
def test_a_container_s_quota_limits_the_cpus(tmp_path, monkeypatch):
    monkeypatch.setattr(_system.posix, "_CGROUPS", tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert _system.cpus_within_quota(64) == 64
    (tmp_path / "cpu.max").write_text("250000 100000\n")
    assert _system.cpus_within_quota(64) == 3


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, [("0", 0), ("1", 1), ("2", 2)]),
        ({gpus.VISIBLE: ""}, []),
        ({gpus.VISIBLE: "2, 0,-1,1", gpus.ORDER: "PCI_BUS_ID"}, [("2", 2), ("0", 0)]),
        ({gpus.VISIBLE: "1,7,0"}, [("1", None)]),  # CUDA may number mixed cards otherwise
        ({gpus.VISIBLE: "GPU-2abc,MIG-5"}, [("GPU-2abc", 2), ("MIG-5", None)]),
    ],
)
def test_the_user_s_list_of_gpus_is_read_as_cuda_reads_it(machine, environment, expected):
    machine.cards = [Card(), Card(), Card(model="another")]
    with gpus.visible_gpus(environment) as found:
        named = [(gpu.name, gpu.handle and machine.cards.index(gpu.handle)) for gpu in found]
    assert named == expected


@pytest.mark.parametrize(
    ("cards", "visible", "expected"),
    [
        (2, None, ["0 PCI_BUS_ID", "1 PCI_BUS_ID"] * 2),
        (4, "3,1", ["3", "1"] * 2),
        (0, "3,1", ["3", "1"] * 2),
        (2, "", [""] * 4),
        (0, None, ["unset"] * 4),
    ],
)
def test_folds_are_spread_over_the_gpus(lab, machine, cards, visible, expected):
    machine.cards = [Card() for _ in range(cards)]
    env = {} if visible is None else {gpus.VISIBLE: visible}
    text = "print(os.getenv('CUDA_VISIBLE_DEVICES', 'unset'), os.getenv('CUDA_DEVICE_ORDER', ''))"
    lab.run(text, folds=4, max_jobs=4, env=env)
    assert [lab.log(fold).strip() for fold in range(4)] == expected


def test_a_run_starts_more_folds_while_the_first_goes_on(lab, machine, monkeypatch):
    monkeypatch.setattr(capacity, "STEADY_SECONDS", 0)
    machine.cards = [card := Card(10)]

    def allocate(pid):
        card.processes[pid] = 3
        return {pid: GIB}

    monkeypatch.setattr(processes, "memory_by_process", allocate)
    summary = lab.run("touch('up{fold}'); wait_for('up1')", folds=2)
    assert (summary.ok, summary.most_running) == (True, 2)
    assert summary.job_count.startswith("2, adaptive")


# Takes a share of the GPU through the driver alone, and holds it until three folds have had theirs.
GPU_FOLD = """
import ctypes, pathlib, sys, time
cuda = ctypes.CDLL("nvcuda" if sys.platform == "win32" else "libcuda.so.1")
context, address = ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
status = cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(int(sys.argv[2])))
assert status == 0, "out of memory" if status == 2 else status
pathlib.Path(f"up{sys.argv[1]}").touch()
deadline = time.monotonic() + 90
while len(list(pathlib.Path().glob("up*"))) < 3:
    assert time.monotonic() < deadline, "too few folds were started"
    time.sleep(0.05)
time.sleep(2)
"""


def test_on_a_real_gpu_as_many_folds_run_as_fit(lab):
    with gpus.visible_gpus({gpus.VISIBLE: "0", gpus.ORDER: "PCI_BUS_ID"}) as found:
        memory = found[0].memory() if found else None
    if memory is None or memory.free < 12 * GIB or capacity.usable_cpus() < 4:
        pytest.skip("needs an NVIDIA GPU with 12 GiB free, and four CPUs")
    # With its context, a fold takes between a fourth and a third of the usable memory.
    size = int(capacity.USABLE_SHARE * memory.free / 4)
    summary = folds.run(
        [sys.executable, "-c", GPU_FOLD, "{fold}", str(size)],
        folds=6,
        results=lab.results,
        env={gpus.VISIBLE: "0", gpus.ORDER: "PCI_BUS_ID"},
    )
    print(summary.job_count)
    assert summary.ok, [fold.log_tail for fold in summary.folds]
    assert [(fold.gpu, fold.attempts) for fold in summary.folds] == [("0", 1)] * 6
    assert summary.most_running == 3, summary.job_count
