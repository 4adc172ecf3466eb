"""The likelihood of the outer unknowns and `theta`: its rows, its quadrature rule and its cost."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from backends.model import Floats, Integers
from compare.reference.design import Design
from compare.reference.kernels.levels import Levels, integrate_levels
from compare.reference.kernels.rows import TRIALS_PER_LOG

_NODE_COUNTS = (3, 5, 8, 13, 21, 34, 55, 89, 144, 233)
_WIDTHS = (0.6, 0.75, 0.95, 1.2, 1.6, 2.1, 2.8)  # at 0.6, the logistic is closest to a normal
_POINTS_AT_ONCE = 64
_MOST_CELLS = 2**22  # one level's rows, times points


@dataclass(frozen=True, eq=False)
class Likelihood:
    """`levels` leaves out repeats: the inner factor's level j is its level `distinct[j]`."""

    levels: Levels
    distinct: Integers
    nodes: int = 1
    width: float = 1.0

    def integrate(
        self, outer: Floats, roots: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """From arrays that go by point: its log, and a draw of (level, column, point) effects."""
        shape = len(self.levels.copies), roots.shape[-1]
        lattice = _lattice(self.nodes, shape[1])
        total, effects = np.empty(len(outer)), np.empty((*shape, len(outer)))
        step = np.clip(_MOST_CELLS // np.diff(self.levels.starts).max(), 4, _POINTS_AT_ONCE)
        for start in range(0, len(outer), step):
            batch = slice(start, start + step)
            x, root = outer[batch].T.copy(), np.moveaxis(roots[batch], 0, -1).copy()
            uniforms = rng.random((shape[0], shape[1] + 1, x.shape[1]))
            total[batch], effects[..., batch] = integrate_levels(
                self.levels, x, root, lattice, self.width, uniforms
            )
        return total, effects

    @cached_property
    def nanoseconds(self) -> float:
        """Roughly, for one point. Budgets use this and no clock, so that results repeat."""
        levels, (rows, size) = self.levels, self.levels.columns.shape
        by_row = 3 + 0.06 * levels.predictors.shape[1] + 0.3 * levels.outer_places.shape[1]
        runs = len(levels.copies) + np.diff(levels.columns, axis=0).any(axis=1).sum()
        factors = np.minimum(levels.trials, TRIALS_PER_LOG).sum()
        by_node = len(levels.copies) * (3 + 3 * size) + runs * 1.5 + factors * 0.2
        by_level = (20 * len(levels.copies) + 3 * runs) * size
        return float(rows * by_row + by_level + self.nodes * by_node * min(size, 1))


def likelihood_of(design: Design, guesses: Floats) -> Likelihood:
    inner, count = design.inner, len(design.inner.effects)
    rows, kept, distinct = np.arange(len(design.trials)), np.arange(count), np.arange(count)
    starts = np.searchsorted(inner.level, np.arange(count + 1))
    if is_exchangeable(design):  # levels with the same counts have the same integral
        counts = np.column_stack([design.successes, design.trials])
        _, kept, distinct = np.unique(counts, axis=0, return_index=True, return_inverse=True)
        rows, starts = kept, np.arange(len(kept) + 1)
    levels = Levels(
        starts=starts,
        copies=np.bincount(distinct).astype(float),
        guesses=guesses[kept],
        successes=design.successes[rows],
        trials=design.trials[rows],
        offset=design.offset[rows],
        predictors=np.ascontiguousarray(design.predictors[rows]),
        columns=np.ascontiguousarray(inner.columns[rows]),
        outer_columns=np.ascontiguousarray(design.outer_columns[rows]),
        outer_places=np.ascontiguousarray(design.outer_places[rows]),
    )
    return Likelihood(levels, distinct)


def is_exchangeable(design: Design) -> bool:
    """Whether the model is an intercept and one random intercept, with a row for each level."""
    model = design.model
    is_plain = model.has_intercept and model.offset is None and not model.n_predictors
    levels = np.arange(len(design.inner.effects))
    has_one_term = bool(model.terms) and not model.is_mixed
    return is_plain and has_one_term and np.array_equal(design.inner.level, levels)


def tuned(likelihood: Likelihood, outer: Floats, roots: Floats, overhead: float) -> Likelihood:
    """The rule that gives most effective points for its cost, as tried on a few typical points.

    Noise of variance v in the log weights divides the ESS by exp(v), and lengthens their tail too.
    Raised to a number of copies, a noisy integral is also biased, so then it must be nearly exact.
    """
    if not roots.shape[-1]:
        return likelihood
    penalty = 3000 if likelihood.levels.copies.max() > 1 else 3
    rng, twice = np.random.default_rng(0), np.tile(np.arange(len(outer)), 2)

    def log_cost(candidate: Likelihood) -> float:
        return math.log(candidate.nanoseconds + overhead)

    def log_loss(candidate: Likelihood) -> float:
        first, second = np.split(candidate.integrate(outer[twice], roots[twice], rng)[0], 2)
        return log_cost(candidate) + penalty * float(np.mean((first - second) ** 2)) / 2

    best, least, place = likelihood, math.inf, 0
    for nodes in _NODE_COUNTS:
        candidates = [replace(likelihood, nodes=nodes, width=w) for w in _WIDTHS[place : place + 3]]
        if log_cost(candidates[0]) > least:
            break
        losses = np.array([log_loss(candidate) for candidate in candidates])
        if losses.min() < least:
            best, least = candidates[losses.argmin()], losses.min()
        place = max(place + int(losses.argmin()) - 1, 0) + (losses.argmin() == 1)
    return best


@cache
def _lattice(nodes: int, size: int) -> Floats:
    """Korobov's (1, a, a^2, ...) k / nodes, with the a of least worst-case error for smooth
    periodic integrands."""
    generators = np.array([[pow(a, c, nodes) for c in range(size)] for a in range(1, nodes + 1)])
    lattices = np.arange(nodes)[:, None] * generators[:, None] % nodes / nodes
    errors = np.prod(1 + 2 * (lattices**2 - lattices + 1 / 6), axis=2).sum(axis=1)
    return np.ascontiguousarray(lattices[errors.argmin()])
