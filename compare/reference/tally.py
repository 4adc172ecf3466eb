"""Weighted points, summed into a histogram for each parameter so that they need not be kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.reference.kernels.histogram import BINS, BINS_PER_CELL, REACH, add_points
from compare.reference.marginal import Marginal, finite_moments

_EDGES = np.sinh(np.linspace(-REACH, REACH, BINS + 1))
_MIDDLES = np.sinh(np.linspace(-REACH, REACH, 2 * BINS + 1)[1::2])
_RAREST = 0.004  # the judge tests no smaller tail
_AT_A_TIME = 1024  # parameters, to bound the memory


@dataclass(frozen=True, eq=False)
class Tally:
    """One row for each parameter. `center` and `scale` need only be roughly right."""

    center: Floats
    scale: Floats
    masses: Floats
    squares: Floats

    @classmethod
    def around(cls, values: Floats) -> Tally:
        """An empty tally for draws like these, which are (parameter, draw)."""
        low, center, high = np.quantile(values, [0.35, 0.5, 0.65], axis=1)
        scale = np.maximum((high - low) / 2, 1e-12 * np.abs(center) + 1e-200)
        rows = len(values)
        return cls(center, scale, np.zeros((rows, BINS)), np.zeros((rows, BINS // BINS_PER_CELL)))

    def add(self, values: Floats, weights: Floats) -> None:
        add_points(values, weights, self.center, self.scale, self.masses, self.squares)

    def errors(self) -> Floats:
        """(2, row): the squared errors from sampling and from the bins. The ESS is 1 / the sum."""
        parts = (slice(i, i + _AT_A_TIME) for i in range(0, len(self.center), _AT_A_TIME))
        return np.hstack([_errors(self.masses[part], self.squares[part]) for part in parts])

    def marginal(self, row: int, constrain: Callable[[Floats], Floats], ess: float) -> Marginal:
        """`constrain` is increasing. The bounds are those of the points."""
        first, last = np.flatnonzero(self.masses[row])[[0, -1]]
        masses = self.masses[row, first : last + 1] / self.masses[row].sum()
        edges = constrain(self.center[row] + self.scale[row] * _EDGES[first : last + 2])
        middles = constrain(self.center[row] + self.scale[row] * _MIDDLES[first : last + 1])
        mean, sd = finite_moments(middles, masses)
        cdf = np.append(0.0, np.minimum(np.cumsum(masses), 1.0))
        return Marginal(mean, sd, edges, cdf, (float(edges[0]), float(edges[-1])), ess)


def _errors(masses: Floats, squares: Floats) -> Floats:
    """Each CDF's squared error at its worst place, in units of one independent draw's.

    A weighted share F has the variance sum w^2 (is_below - F)^2, against F (1 - F) / n for n
    draws. Large weights gather in the tails, where the overall ESS would flatter the estimate.
    """
    totals = masses.sum(axis=1, keepdims=True)
    masses, squares = masses / totals, squares / totals**2
    cdf = np.cumsum(masses.reshape(*squares.shape, -1).sum(axis=2), axis=1)
    below, overall = np.cumsum(squares, axis=1), squares.sum(axis=1, keepdims=True)
    variances = below * (1 - cdf) ** 2 + (overall - below) * cdf**2
    # A tail that is rarer than the tested ones has its error counted against theirs.
    per_draw = np.maximum(cdf * (1 - cdf), _RAREST)
    sampling = np.maximum((variances / per_draw).max(axis=1), overall[:, 0])
    # Within a bin the CDF is drawn straight, and so misses by a sixteenth of its neighbours'
    # difference. Beyond the end bins nothing is known.
    binning = np.abs(masses[:, 2:] - masses[:, :-2]).max(axis=1) / 16
    binning += masses[:, 0] + masses[:, -1]
    return np.array([sampling, 4 * binning**2])
