"""What this process computes on, and what it has computed."""

from typing import Any

from gpuaccel import _core, _runtime

__all__ = ["info", "is_gpu_available", "stats"]


def is_gpu_available() -> bool:
    """Whether a call can run on a GPU."""
    return _core.gpu_unavailable_reason() is None


def info() -> dict[str, Any]:
    """The instruction set, threads and GPUs in use, with `reason` if no GPU is usable."""
    facts: dict[str, Any] = {
        "isa": _runtime.instruction_set(),
        "supported_isas": _runtime.supported_instruction_sets(),
        "threads": _runtime.get_num_threads(),
        "cuda_built": False,
        "devices": [],
    }
    if (reason := _core.gpu_unavailable_reason()) is not None:
        facts["reason"] = reason
    return facts


def stats() -> dict[str, Any]:
    """`calls[operation][back end]` with `count` and `seconds`, and the count of `fallbacks`."""
    rows, fallbacks = _core.stats()
    calls: dict[str, dict[str, dict[str, float]]] = {}
    for operation, backend, count, nanoseconds in rows:
        if count:
            calls.setdefault(operation, {})[backend] = {
                "count": count,
                "seconds": nanoseconds / 1e9,
            }
    return {"calls": calls, "fallbacks": fallbacks}
