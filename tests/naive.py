"""RQA straight from docs/definitions.md, on the whole matrix. Imports nothing from gpuaccel."""

import math

import numpy as np

NORMS = ("manhattan", "euclidean", "chebyshev")
MEASURES = (
    *("RR", "DET", "L", "L_max", "ENT", "DIV"),
    *("LAM", "TT", "V_max", "V_ENT"),
    *("W", "W_max", "W_ENT"),
)

# comparison, theiler, where the band counts in RR, band in vertical lines, base of the entropy
CONVENTIONS = {
    "standard": (np.less_equal, 1, "nowhere", "kept", math.e),
    "eyetracking": (np.less, 0, "nowhere", "kept", math.e),
    "eyetracking-cpu": (np.less_equal, 0, "nowhere", "kept", 2),
    "accrqa": (np.less_equal, 0, "nowhere", "kept", math.e),
    "pyrqa": (np.less, 1, "both", "kept", math.e),
    "pyunicorn": (np.less, 1, "both", "kept", math.e),
    "julia": (np.less_equal, 1, "nowhere", "removed", math.e),
    "crqa": (np.less_equal, 0, "denominator", "removed", math.e),
}


def distances(x, m, tau, norm):
    """The n x n distances, NaN in the rows and columns of missing vectors."""
    x = np.asarray(x, dtype=np.float64)
    x = x[:, None] if x.ndim == 1 else x
    n = max(len(x) - (m - 1) * tau, 0)
    join = np.maximum if norm == "chebyshev" else np.add
    total = np.zeros((n, n))
    present = np.ones(n, dtype=bool)
    with np.errstate(all="ignore"):
        for lag in range(m):
            samples = x[lag * tau : lag * tau + n]
            present &= np.isfinite(samples).all(axis=1)
            cost = np.zeros((n, n))
            for channel in samples.T:
                d = channel[:, None] - channel[None, :]
                cost = join(cost, d * d if norm == "euclidean" else np.abs(d))
            total = join(total, cost)
        if norm == "euclidean":
            total = np.sqrt(total)
    return np.where(np.outer(present, present), total, np.nan)


def run_lengths(lines):
    """The lengths of the runs of True in each of `lines`."""
    joined = np.concatenate([[False], *(np.append(line, False) for line in lines)])
    edges = np.flatnonzero(joined[1:] != joined[:-1])
    return edges[1::2] - edges[::2]


def ratio(part, whole):
    return float(part / whole) if whole else math.nan


def describe(lengths, minimum, base):
    """Share of cells, mean, maximum and entropy of the lengths of at least `minimum`."""
    kept = lengths[lengths >= minimum]
    shares = np.unique(kept, return_counts=True)[1] / max(len(kept), 1)
    entropy = -sum(share * math.log(share, base) for share in shares)
    longest = int(kept.max(initial=0))
    return ratio(kept.sum(), lengths.sum()), ratio(kept.sum(), len(kept)), longest, float(entropy)


def analyze(
    x,
    *,
    m=1,
    tau=1,
    eps,
    lmin=2,
    vmin=2,
    wmin=2,
    norm="euclidean",
    convention="standard",
    theiler=None,
):
    """Every measure; all are NaN for fewer than two vectors."""
    compare, preset, band_in_rate, band_in_vertical, base = CONVENTIONS[convention]
    distance = distances(x, m, tau, norm)
    n = len(distance)
    if n < 2:
        return dict.fromkeys(MEASURES, math.nan)
    present = ~np.isnan(distance)
    recurrent = compare(distance, eps)
    offsets = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    outside = offsets >= (preset if theiler is None else theiler)

    counted = recurrent if band_in_rate == "both" else recurrent & outside
    possible = present & outside if band_in_rate == "nowhere" else present
    off_band = recurrent & outside
    diagonal = describe(run_lengths(off_band.diagonal(k) for k in range(1 - n, n)), lmin, base)
    in_columns = present if band_in_vertical == "kept" else present & outside
    vertical = describe(run_lengths((recurrent & in_columns).T), vmin, base)
    white = describe(run_lengths((~recurrent & in_columns).T), wmin, base)
    rate = ratio(counted.sum(), possible.sum())
    values = (rate, *diagonal, ratio(1, diagonal[2]), *vertical, *white[1:])
    return dict(zip(MEASURES, values, strict=True))
