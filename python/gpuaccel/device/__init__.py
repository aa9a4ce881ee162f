"""GPUs: what there is, how calls share one, and helpers for users' own array code."""

from gpuaccel.device.arrays import GPUContext, GPUError, get_array_module, gpu_fallback, to_numpy
from gpuaccel.device.context import Context
from gpuaccel.device.facts import info, is_gpu_available, optimal_workers, reset_gpu_state, stats
from gpuaccel.device.unified import UnifiedBuffer, unified_buffer

__all__ = [
    "Context",
    "GPUContext",
    "GPUError",
    "UnifiedBuffer",
    "get_array_module",
    "gpu_fallback",
    "info",
    "is_gpu_available",
    "optimal_workers",
    "reset_gpu_state",
    "stats",
    "to_numpy",
    "unified_buffer",
]
