"""Confidence and credible intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from compare.estimates.arguments import require_counts
from compare.inputs.options import parse_level

Interval = tuple[float, float]
Quantiles = Callable[[Any], Any]


def equal_tailed_interval(quantiles: Quantiles, level: float = 0.95) -> Interval:
    """`quantiles` is an inverse CDF, such as a SciPy distribution's `ppf`."""
    level = parse_level(level)
    low, high = quantiles(np.array([1 - level, 1 + level]) / 2)
    return float(low), float(high)


def highest_density_interval(quantiles: Quantiles, level: float = 0.95) -> Interval:
    """The shortest interval. Where the density has two peaks, it is still a single interval."""
    first, last = 0.0, 1 - parse_level(level)
    for _ in range(4):  # a search on a grid, since the best is often at an end
        tails = np.linspace(first, last, 41)
        lows, highs = quantiles(tails), quantiles(np.minimum(tails + level, 1.0))
        best = int(np.argmin(highs - lows))
        first, last = tails[max(best - 1, 0)], tails[min(best + 1, 40)]
    return float(lows[best]), float(highs[best])


def clopper_pearson(successes: int, trials: int, level: float = 0.95) -> Interval:
    """The rates that neither one-sided binomial test rejects."""
    require_counts(successes, trials)
    level, failures = parse_level(level), trials - successes
    if 0 < trials <= 10**9:
        low, high = stats.binomtest(successes, trials).proportion_ci(level, method="exact")
    else:  # SciPy finds the ends to within 2e-12, which a rarer rate needs as Beta quantiles
        low = stats.beta.ppf((1 - level) / 2, successes, failures + 1) if successes else 0.0
        high = stats.beta.isf((1 - level) / 2, successes + 1, failures) if failures else 1.0
    return float(low), float(high)


def bootstrap_interval(successes: int, trials: int, level: float = 0.95) -> Interval:
    """The percentile bootstrap. A resample's count is binomial, so none need be drawn."""
    require_counts(successes, trials, fewest=1)
    rate = successes / trials
    if rate in (0, 1):
        return rate, rate
    return equal_tailed_interval(lambda p: stats.binom.ppf(p, trials, rate) / trials, level)
