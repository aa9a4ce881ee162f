"""Fast, exact recurrence quantification analysis."""

from gpuaccel import compat, device, rqa
from gpuaccel._runtime import get_num_threads, set_num_threads
from gpuaccel.rqa.trajectory import compute_rqa_1d, compute_rqa_2d

__version__ = "0.1.0"

__all__ = [
    "compat",
    "compute_rqa_1d",
    "compute_rqa_2d",
    "device",
    "get_num_threads",
    "rqa",
    "set_num_threads",
]
