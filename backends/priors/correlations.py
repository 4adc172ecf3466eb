"""The LKJ prior on a correlation matrix (Lewandowski, Kurowicka and Joe, 2009).

Under it the canonical partial correlations are independent. That of columns i < j, counted from 0
among K, is 2 p - 1 with p ~ Beta(b, b) and b = eta + (K - 2 - i) / 2. Its atanh, which is the
model's unconstrained coordinate, is half the log-odds of p.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

from backends.arrays import array_namespace
from backends.priors.coefficients import Beta

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class LKJ:
    """Its functions are elementwise in `y`, the atanh of the canonical partial correlations.

    The last axis of `y` holds the pairs of one matrix, in row order of the upper triangle.
    """

    eta: float

    family = "lkj"
    is_proper = is_log_concave = True
    location, scale = 0.0, 1.0

    def shapes(self, columns: int) -> list[float]:
        """Each pair's b."""
        return [self.eta + (columns - 2 - i) / 2 for i, _ in combinations(range(columns), 2)]

    def log_density(self, y: Any) -> Any:
        return math.log(2) + self._of_each_pair(Beta.log_density, y)

    def gradient(self, y: Any) -> Any:
        return 2 * self._of_each_pair(Beta.gradient, y)

    def curvature(self, y: Any) -> Any:
        return 4 * self._of_each_pair(Beta.curvature, y)

    def draw(self, rng: Generator, columns: int) -> list[float]:
        """The `y` of one matrix."""
        return [Beta(b, b).draw(rng) / 2 for b in self.shapes(columns)]

    def _of_each_pair(self, function: Any, y: Any) -> Any:
        columns = math.isqrt(2 * y.shape[-1]) + 1  # there are K (K - 1) / 2 pairs
        shapes = enumerate(self.shapes(columns))
        values = [function(Beta(b, b), 2 * y[..., pair]) for pair, b in shapes]
        return array_namespace(y).stack(values, axis=-1) if values else y

    def __str__(self) -> str:
        return f"LKJ({self.eta:g})"
