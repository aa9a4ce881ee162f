"""Each peer's way to RR, the diagonal measures and, if asked, the vertical ones.

A function returns a few of its values, so that a benchmark can check that the work is the same.
"""

import numpy as np
import pytest

import naive


def accrqa_grid(x, *, m, tau, eps, lmin, lines="DET", platform="cpu"):
    """Indexed [tau, m, lmin, eps, value]. With several lmin and several eps, 1.0.1 mislabels it."""
    accrqa = pytest.importorskip("accrqa")
    return getattr(accrqa, lines)(
        x,
        *(np.array(axis, dtype=np.intc, ndmin=1) for axis in (tau, m, lmin)),
        np.array(eps, dtype=np.float64, ndmin=1),
        distance_type=accrqa.accrqaDistance("euclidean"),
        comp_platform=accrqa.accrqaCompPlatform(platform),
        tidy_data=False,
    )


def with_accrqa(x, vertical, **parameters):
    diagonal = accrqa_grid(x, **parameters, lmin=2).ravel()
    values = {"DET": diagonal[0], "RR": diagonal[4]}
    if vertical:
        values["LAM"] = accrqa_grid(x, **parameters, lmin=2, lines="LAM").flat[0]
    return values


def with_pyunicorn(x, vertical, *, m, tau, eps):
    timeseries = pytest.importorskip("pyunicorn.timeseries")
    plot = timeseries.RecurrencePlot(
        x, dim=m, tau=tau, metric="euclidean", threshold=eps, silence_level=3
    )
    values = {"RR": plot.recurrence_rate(), "DET": plot.determinism(2)}
    plot.average_diaglength(2), plot.max_diaglength(), plot.diag_entropy(2)
    if vertical:
        values["LAM"] = plot.laminarity(2)
        plot.trapping_time(2), plot.max_vertlength(), plot.vert_entropy(2)
    return values


def with_pyrqa(x, vertical, *, m, tau, eps):
    """PyRQA has no way to leave out the vertical lines."""
    pyopencl = pytest.importorskip("pyopencl")
    try:
        pyopencl.get_platforms()
    except pyopencl.Error:
        pytest.skip("PyRQA needs OpenCL; on Debian, install pocl-opencl-icd")
    from pyrqa.computation import RQAComputation
    from pyrqa.neighbourhood import FixedRadius
    from pyrqa.settings import Settings
    from pyrqa.time_series import TimeSeries

    series = TimeSeries(x, dtype=np.float64, embedding_dimension=m, time_delay=tau)
    result = RQAComputation.create(Settings(series, neighbourhood=FixedRadius(eps))).run()
    return {"RR": result.recurrence_rate, "DET": result.determinism, "LAM": result.laminarity}


def with_numpy(x, vertical, *, m, tau, eps):
    n = len(x) - (m - 1) * tau
    lags = [x[k * tau : k * tau + n] for k in range(m)]
    matrix = np.empty((n, n), dtype=bool)
    for start in range(0, n, 16):  # a few rows at a time stay in cache
        rows = slice(start, start + 16)
        matrix[rows] = sum((lag[rows, None] - lag) ** 2 for lag in lags) <= eps * eps
    upper = naive.run_lengths(matrix.diagonal(k) for k in range(1, n))
    values = {"RR": 2 * upper.sum() / (n * n - n), "DET": naive.describe(upper, 2, np.e)[0]}
    if vertical:
        values["LAM"] = naive.describe(naive.run_lengths(matrix), 2, np.e)[0]
    return values


def with_cupy(cupy, x, *, m, tau, eps):
    """The replaced analyser's way: broadcast the distances on the GPU, count lines on the host."""
    n = len(x) - (m - 1) * tau
    on_device = cupy.asarray(x)
    vectors = cupy.stack([on_device[k * tau : k * tau + n] for k in range(m)], axis=1)
    matrix = cupy.asnumpy(abs(vectors[:, None] - vectors[None]).sum(axis=2) < eps)
    lengths = naive.run_lengths(matrix.diagonal(k) for k in range(1 - n, n))
    determinism, _, longest, entropy = naive.describe(lengths, 2, np.e)
    return {"RR": lengths.sum() / n**2, "DET": determinism, "L_max": longest, "ENT": entropy}


# Each peer, and the convention under which gpuaccel gives its numbers.
PEERS = {
    "AccRQA": (with_accrqa, "accrqa"),
    "pyunicorn": (with_pyunicorn, "pyunicorn"),
    "PyRQA": (with_pyrqa, "pyrqa"),
    "NumPy": (with_numpy, "standard"),
}
