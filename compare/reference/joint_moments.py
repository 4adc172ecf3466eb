"""The means and covariances of the first parameters, by batch, so that their error is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from backends.model import Floats, Integers

MAX_PARAMETERS = 64
_MAX_Z = 1e5  # beyond this, a covariance from sums would lose its digits


@dataclass(frozen=True, eq=False)
class JointMoments:
    """Weighted sums over each batch of points y = (1, z), as a (batch, y, y) array `sums`.

    z holds the parameters `names`, clipped to `limits` (2, parameter), less `centers`, over
    `scales`. So `sums[:, 0, 0]` are the batches' weights, and `sums[:, 0, 1:]` their first moments.
    """

    names: tuple[str, ...]
    centers: Floats
    scales: Floats
    limits: Floats
    sums: Floats

    def select(self, names: Sequence[str]) -> JointMoments:
        """Return the moments of those parameters that are among `names`."""
        indices = np.flatnonzero(np.isin(self.names, names))
        rows = np.concatenate([[0], indices + 1])
        return JointMoments(
            names=tuple(self.names[index] for index in indices),
            centers=self.centers[indices],
            scales=self.scales[indices],
            limits=self.limits[:, indices],
            sums=self.sums[:, rows[:, None], rows],
        )

    def measure(
        self, values: Floats, edges: Integers, weights: Floats | None = None
    ) -> JointMoments:
        """Return the same moments of (point, parameter) `values`, in batches between `edges`."""
        sums = []
        for start, stop in pairwise(edges):
            z = (np.clip(values[start:stop], *self.limits) - self.centers) / self.scales
            y = np.column_stack([np.ones(len(z)), z.clip(-_MAX_Z, _MAX_Z)])
            sums.append((y.T if weights is None else y.T * weights[start:stop]) @ y)
        return replace(self, sums=np.array(sums))
