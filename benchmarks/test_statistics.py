"""Each statistic beside NumPy, Bottleneck, Polars and TA-Lib, on data in each one's own type."""

import timeit

import numpy as np
import pytest

import gpuaccel

WINDOW = 20
ROUND_SECONDS = 0.005

# By function and tool: a statement over x, or over `series` for Polars.
CALLS = {
    "std": {
        "gpuaccel": "gpuaccel.std(x)",
        "NumPy": "np.std(x)",
        "Bottleneck": "bottleneck.nanstd(x)",
        "Polars": "series.std(0)",
    },
    "quantile": {
        "gpuaccel": "gpuaccel.quantile(x, 0.9)",
        "NumPy": "np.quantile(x, 0.9)",
        "Polars": "series.quantile(0.9, 'linear')",
    },
    "sma": {
        "gpuaccel": "gpuaccel.sma(x, window)",
        "Bottleneck": "bottleneck.move_mean(x, window)",
        "Polars": "series.rolling_mean(window)",
        "TA-Lib": "talib.SMA(x, window)",
    },
    "wma": {"gpuaccel": "gpuaccel.wma(x, window)", "TA-Lib": "talib.WMA(x, window)"},
    "ema": {
        "gpuaccel": "gpuaccel.ema(x, span=window)",
        "Polars": "series.ewm_mean(span=window, adjust=False)",
        "TA-Lib": "talib.EMA(x, window)",
    },
    "rolling_std": {
        "gpuaccel": "gpuaccel.rolling_std(x, window)",
        "Bottleneck": "bottleneck.move_std(x, window)",
        "Polars": "series.rolling_std(window, ddof=0)",
        "TA-Lib": "talib.STDDEV(x, window)",
    },
}


def names_for(size):
    x = np.random.default_rng(0).normal(100, 10, size)
    modules = {name: pytest.importorskip(name) for name in ("bottleneck", "polars", "talib")}
    series = modules["polars"].Series(x)
    return {**modules, "gpuaccel": gpuaccel, "np": np, "x": x, "series": series, "window": WINDOW}


def time_statement(timed, work, tool, statement, names):
    """In loops long enough that the timer's own cost does not count."""
    timer = timeit.Timer(statement, globals=names)
    loops = max(1, int(ROUND_SECONDS / min(timer.repeat(3, 1))))
    timed(work, tool, lambda: timer.timeit(loops), rounds=61, warm_up=True, scale=1 / loops)
    return np.asarray(eval(statement, names)).flat[-1]


@pytest.mark.parametrize(
    ("function", "tool"), [(function, tool) for function in CALLS for tool in CALLS[function]]
)
@pytest.mark.parametrize("size", [1_000_000, 1000, 100])
def test_beside_the_peers(timed, size, function, tool):
    names = names_for(size)
    last = time_statement(timed, f"{function}, {size:,} values", tool, CALLS[function][tool], names)
    ours = np.asarray(eval(CALLS[function]["gpuaccel"], names)).flat[-1]
    assert last == pytest.approx(ours, rel=1e-4)  # TA-Lib starts an EMA from a mean


@pytest.mark.parametrize("function", ["sma", "wma", "rolling_std"])
def test_a_long_window(timed, function):
    names = names_for(1_000_000) | {"window": 5000}
    work, tool = f"{function}, 1,000,000 values", "gpuaccel at window 5,000"
    assert time_statement(timed, work, tool, CALLS[function]["gpuaccel"], names) > 0


@pytest.mark.parametrize(
    ("tool", "call"), [("gpuaccel", "gpuaccel.compute_std"), ("NumPy", "np.std")]
)
def test_a_list(timed, tool, call):
    names = names_for(1000)
    names["x"] = names["x"].tolist()
    result = time_statement(timed, "compute_std, a list of 1,000", tool, f"{call}(x)", names)
    assert result == pytest.approx(np.std(names["x"]))
