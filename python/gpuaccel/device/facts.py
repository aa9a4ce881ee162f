"""What this process can compute on, and what it has computed."""

from typing import Any

from gpuaccel import _core, _runtime
from gpuaccel._arguments import positive_number
from gpuaccel.device import arrays, context, probe

MOST_WORKERS = 6


def is_gpu_available() -> bool:
    """Whether a call can run on a GPU. The answer is cached, and asking is safe before `fork`."""
    return bool(probe.probe().usable)


def reset_gpu_state() -> None:
    """Forget the probe and why the GPU was turned off, and give back the pool's idle memory."""
    probe.forget()
    arrays.forget()
    _core.reset_gpu()
    _runtime.forget_warnings()


def info() -> dict[str, Any]:
    """The instruction set, threads and GPUs, with `reason` if no GPU is usable."""
    found = probe.probe()
    facts: dict[str, Any] = {
        "isa": _runtime.instruction_set(),
        "supported_isas": _runtime.supported_instruction_sets(),
        "threads": _runtime.get_num_threads(),
        "cuda_built": _core.CUDA_BUILT,
        "devices": found.devices,
    }
    if found.reason is not None:
        facts["reason"] = found.reason
    return facts


def stats() -> dict[str, Any]:
    """`calls[operation][back end]` with `count` and `seconds`; `fallbacks`; and the `pool`."""
    rows, fallbacks, pool = _core.stats()
    calls: dict[str, dict[str, dict[str, float]]] = {}
    for operation, backend, count, nanoseconds in rows:
        if count:
            entry = {"count": count, "seconds": nanoseconds / 1e9}
            calls.setdefault(operation, {})[backend] = entry
    return {"calls": calls, "fallbacks": fallbacks, "pool": pool}


def memory_of(device: int | None, fresh: bool = False) -> tuple[int, int] | None:
    """Free and total bytes of `device`, or of the first usable one; None without a GPU."""
    if _runtime.gpu_mode(None) == "false":
        return None
    for outside in (False, True):  # this process knows nothing of a device that it has not used
        chosen = [f for f in probe.probe(fresh, outside).usable if device in (None, f["index"])]
        if chosen and chosen[0]["free_bytes"] is not None:
            return chosen[0]["free_bytes"], chosen[0]["total_bytes"]
        if not chosen:
            break
    return None


def optimal_workers(task_memory_gb: float = 2.5) -> int:
    """How many processes to run when each needs this much GPU memory: from 1 to 6."""
    task_bytes = positive_number(task_memory_gb, "task_memory_gb") * 2**30
    limits: list[float] = [_core.usable_cpus() // 2, MOST_WORKERS]
    active = context.current()
    if memory := memory_of(active.device if active else None, fresh=True):
        limits.append(0.8 * memory[0] // task_bytes)
    return max(1, int(min(limits)))
