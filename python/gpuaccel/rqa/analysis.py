"""`analyze` and `sweep`: check the arguments, allocate the results, call the engine."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuaccel import _core, _runtime, _system
from gpuaccel._arguments import Floats, one_of, positive_number, real_array, whole_number
from gpuaccel.rqa.definitions import CONVENTIONS, MEASURES, NORMS, WHOLE_MEASURES, measure_names
from gpuaccel.rqa.results import Result, SweepResult

MAX_COMBINATIONS = 1_000_000

_ALWAYS_FITS = 64 * 2**20  # bytes; a smaller result is not worth reading /proc for


class ResultTooLargeError(MemoryError, ValueError):
    """The result of a sweep would not fit in memory. Nothing was computed."""


class Axes(NamedTuple):
    m: NDArray[np.int64]
    tau: NDArray[np.int64]
    eps: Floats
    lmin: NDArray[np.int64]


def analyze(
    x: ArrayLike,
    *,
    m: int = 1,
    tau: int = 1,
    eps: float,
    lmin: int = 2,
    vmin: int = 2,
    wmin: int = 2,
    norm: str = "euclidean",
    convention: str = "standard",
    theiler: int | None = None,
    measures: Iterable[str] | None = None,
    use_gpu: bool | None = None,
) -> Result:
    """The RQA measures of one series of shape `(N,)` or `(N, channels)`.

    A vector is `m` samples, `tau` apart; two recur within `eps` under `norm`. `lmin`, `vmin` and
    `wmin` are the shortest diagonal, vertical and white lines that count. `theiler` overrides the
    band of the `convention`. A non-finite or masked sample is missing. Only `measures` are
    computed. Raises `ValueError` if the series has fewer than two vectors.
    """
    series = _as_series(x, "x")
    axes = _checked_axes([m], [tau], [eps], [lmin])
    needed = (int(axes.m[0]) - 1) * int(axes.tau[0]) + 2
    if len(series) < needed:
        raise ValueError(
            f"x: too short for m={m} and tau={tau}: expected at least {needed} samples, "
            f"which give two embedded vectors, got {len(series)}"
        )
    options = _runtime.call_options(use_gpu)
    arrays = _compute((series,), axes, vmin, wmin, norm, convention, theiler, measures, options)
    values = {
        name: int(array.item()) if name in WHOLE_MEASURES else array.item()
        for name, array in arrays.items()
    }
    return Result(values, convention)


def sweep(
    series: Iterable[ArrayLike],
    *,
    m: int | Iterable[int],
    tau: int | Iterable[int],
    eps: float | Iterable[float],
    lmin: int | Iterable[int] = (2,),
    vmin: int = 2,
    wmin: int = 2,
    norm: str = "euclidean",
    convention: str = "standard",
    theiler: int | None = None,
    measures: Iterable[str] | None = None,
    use_gpu: bool | None = None,
    progress: _runtime.Progress | None = None,
) -> SweepResult:
    """`analyze` for each series and each combination of `m`, `tau`, `eps` and `lmin`.

    Each array of the result is indexed `[series, m, tau, eps, lmin]` in the order given, and is
    NaN where a series has fewer than two vectors. During a long call, `progress` receives the
    fraction done about 20 times a second; an exception from it ends the call.
    """
    axes = checked_grid(m, tau, eps, lmin)
    if isinstance(series, str | bytes | Mapping) or not isinstance(series, Iterable):
        raise TypeError(f"series: expected a list of series, got {type(series).__name__}")
    if hasattr(series, "columns"):
        raise TypeError(
            "series: expected a list of series, got a table; pass a list of its columns"
        )
    arrays = tuple(_as_series(x, f"series[{index}]") for index, x in enumerate(series))
    options = _runtime.call_options(use_gpu, progress)
    values = _compute(arrays, axes, vmin, wmin, norm, convention, theiler, measures, options)
    return SweepResult(values, convention, {"series": np.arange(len(arrays)), **axes._asdict()})


def checked_grid(m: Any, tau: Any, eps: Any, lmin: Any) -> Axes:
    """The axes of a sweep. Refuses an oversized grid before it looks at any value."""
    given = [
        _values_of(axis, name) for name, axis in zip(Axes._fields, (m, tau, eps, lmin), strict=True)
    ]
    check_grid_size([len(values) for values in given])
    return _checked_axes(*given)


def check_grid_size(sizes: list[int]) -> None:
    """Refuse more than `MAX_COMBINATIONS`, given the number of m, tau, eps and lmin."""
    if (count := math.prod(sizes)) > MAX_COMBINATIONS:
        factors = " x ".join(
            f"{size:,} {name}" for name, size in zip(Axes._fields, sizes, strict=True)
        )
        raise ValueError(
            f"too many combinations: expected at most {MAX_COMBINATIONS:,}, "
            f"got {count:,} ({factors})"
        )


def _values_of(axis: Any, name: str) -> Any:
    if isinstance(axis, str | bytes) or not np.iterable(axis):
        return [axis]
    values: Any = axis
    if not isinstance(axis, Sized):  # an iterator may never end
        values = list(itertools.islice(axis, MAX_COMBINATIONS + 1))
    if len(values) == 0:
        raise ValueError(f"{name}: expected at least one value, got none")
    return values


def _checked_axes(m: Any, tau: Any, eps: Any, lmin: Any) -> Axes:
    def counts(values: Any, name: str) -> NDArray[np.int64]:
        return np.array([_count(value, name) for value in values], dtype=np.int64)

    thresholds = np.array([positive_number(value, "eps") for value in eps], dtype=np.float64)
    return Axes(counts(m, "m"), counts(tau, "tau"), thresholds, counts(lmin, "lmin"))


def _count(value: Any, name: str, lowest: int = 1) -> int:
    return whole_number(value, name, lowest, _core.MAX_LENGTH)


def _as_series(x: ArrayLike, name: str) -> Floats:
    array = real_array(x, name)
    if array.ndim == 1:
        return array[:, np.newaxis]
    if array.ndim != 2 or array.shape[1] == 0:
        hint = "; to sweep one series, pass [x]" if array.ndim == 0 and name != "x" else ""
        raise ValueError(f"{name}: expected shape (N,) or (N, channels), got {array.shape}{hint}")
    return array


def _allocate(shape: tuple[int, ...], names: tuple[str, ...]) -> dict[str, Floats]:
    size = math.prod(shape) * len(names) * 8
    try:
        if size <= _ALWAYS_FITS or size <= _system.available_memory():
            return {name: np.empty(shape, np.float64) for name in names}
    except MemoryError:
        pass
    raise ResultTooLargeError(
        f"the result is too large for the memory available: {shape[0]:,} series x "
        f"{math.prod(shape[1:]):,} combinations x {len(names)} measures need {size / 1e9:,.1f} GB. "
        "Ask for fewer, or use `gpuaccel sweep`, which writes to disk as it goes"
    )


def _compute(
    series: tuple[Floats, ...],
    axes: Axes,
    vmin: int,
    wmin: int,
    norm: str,
    convention: str,
    theiler: int | None,
    measures: Iterable[str] | None,
    options: _runtime.CallOptions,
) -> dict[str, Floats]:
    rules = CONVENTIONS[one_of(convention, "convention", CONVENTIONS)]
    if theiler is not None:
        rules = rules._replace(theiler=_count(theiler, "theiler", lowest=0))
    minimums = _count(vmin, "vmin"), _count(wmin, "wmin")
    norm_code = NORMS.index(one_of(norm, "norm", NORMS))
    results = _allocate((len(series), *map(len, axes)), measure_names(measures))
    slots = tuple(map(results.get, MEASURES))
    _runtime.report_fallback(_core.rqa(series, *axes, *minimums, norm_code, rules, slots, options))
    return results
