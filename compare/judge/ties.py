"""Equal values among the draws: rounding, resampling, or a point mass.

Rounded draws are as good as any. Resampled ones are worth only the particles behind them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from backends.model import Floats
from compare.reference import Marginal

_COARSEST_STEP = 0.2  # of the draws on one value, which is half of a normal sd


@dataclass(frozen=True, eq=False)
class Repeats:
    """`copies` is how often each draw's value occurs.

    If values recur `scattered` over the whole run, these are shuffled particles: others may be
    near copies, which no ESS can see. If they recur `nearby`, this is a Markov chain whose state
    is a small population.
    """

    copies: Floats
    scattered: bool
    nearby: bool


def repeats_in(values: Floats) -> Repeats:
    """Of whole rows of the (draw, parameter) values."""
    columns = values[:, :: max(values.shape[1] // 16, 1)]
    keys = np.sum(columns * np.sqrt(np.arange(2, columns.shape[1] + 2)), axis=1)
    distinct, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
    # Resampling brings back many values. If the draws return again and again to a few, and to
    # no others, those are point masses, which the tests must be left to find.
    visited = rows[np.diff(rows, prepend=-1) != 0]
    visits = np.bincount(visited)
    is_frequent = visits >= 5
    others = visits[~is_frequent]
    if len(others) >= 100 and others @ others < 1.2 * others.sum():
        counts[is_frequent], visits = 1, others
    # A file's last digit makes ties by chance, but then as many gaps are just one digit wide.
    recurring, gaps = int(np.sum(visits > 1)), np.sort(np.diff(distinct))
    by_chance = recurring < len(gaps) and gaps[recurring] < 2 * gaps[recurring // 4]
    copies = np.asarray(counts[rows], np.float64)
    if recurring < 8 or (by_chance and values.shape[1] == 1):
        return Repeats(copies, scattered=False, nearby=False)
    order = np.argsort(visited, kind="stable")
    intervals = np.diff(order)[np.diff(visited[order]) == 0]
    # Shuffled at random, the copies of a value are about len(visited) / mean_visits apart.
    mean_visits = np.bincount(visited)[visited].mean()
    nearby = bool(np.median(intervals) < 0.05 * len(visited) / mean_visits)
    return Repeats(copies, scattered=not nearby, nearby=nearby)


def as_tested(values: Floats, rounded: Floats | None, exact: Marginal) -> Floats:
    """One parameter's draws without their rounding. `rounded` marks rates of exactly 0 or 1."""
    if rounded is not None:
        values = _spread_near_ends(values, rounded > 0, exact)
    return spread_if_rounded(values, exact)


def spread_if_rounded(values: Floats, exact: Marginal) -> Floats:
    """Values that lie on a fine, even grid are spread by the posterior within their steps.

    A correct sampler's draws are then exact again, and each step keeps its count.
    """
    ordered = np.sort(values, axis=None)
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    if not 8 <= len(starts) <= values.size / 2:
        return values
    grid, counts = ordered[starts], np.diff(starts, append=values.size)
    left, right = np.diff(grid, prepend=-np.inf), np.diff(grid, append=np.inf)
    steps = np.minimum(left, right)
    is_even = np.maximum(left, right) < 1.25 * steps
    if counts[is_even].sum() < values.size / 2 or counts.max() > _COARSEST_STEP * values.size:
        return values
    # Only a neighbour on the grid shows the step, so a lone value in a tail stays where it is.
    steps[steps > 4 * np.median(steps[is_even])] = 0.0
    low = grid - np.where(is_even, left, steps) / 2
    high = grid + np.where(is_even, right, steps) / 2
    cells = np.searchsorted(grid, values)
    spread = _between(exact, low[cells], high[cells])
    return np.clip(spread, low[cells], high[cells])


def _spread_near_ends(logodds: Floats, rounded: Any, exact: Marginal) -> Floats:
    """The same where rates were `rounded` to 0 or 1, whose steps are uneven on the log-odds."""
    result = logodds.copy()
    for side in (-1, 1):
        near = side * logodds > 0
        if (at_end := rounded & near).any():
            gaps = special.expit(-side * logodds)
            half_step, gaps = gaps[at_end][0], np.where(at_end, 0.0, gaps)
            inner, outer = (
                -side * special.logit(np.clip(gaps + each, 0, 1))
                for each in (half_step, -half_step)
            )
            result[near] = _between(exact, inner, outer)[near]
    return result


def _between(exact: Marginal, start: Floats, end: Floats) -> Floats:
    # Seeded by the values, so that a verdict repeats and pooled runs do not share this noise.
    rng = np.random.default_rng(start.ravel()[:256].view(np.uint32))
    first, last = exact.cdf(start), exact.cdf(end)
    return exact.quantile(first + rng.random(start.shape) * (last - first))
