from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

MAX_LENGTH: int

def rqa(
    series: tuple[NDArray[np.float64], ...],
    m: NDArray[np.int64],
    tau: NDArray[np.int64],
    eps: NDArray[np.float64],
    lmin: NDArray[np.int64],
    vmin: int,
    wmin: int,
    norm: int,
    convention: tuple[int, bool, bool, bool, bool, bool],
    results: tuple[NDArray[np.float64] | None, ...],
    options: tuple[int, int, int, bool, Callable[[float], object] | None],
    /,
) -> str | None:
    """Fill `results`, one for each measure, and return the cause of a fallback, if any."""

def isa_supported(isa: int, /) -> bool: ...
def usable_cpus() -> int: ...
def gpu_unavailable_reason() -> str | None: ...
def stats() -> tuple[list[tuple[str, str, int, int]], int]:
    """Rows of operation, back end, calls and nanoseconds; and the number of fallbacks."""
