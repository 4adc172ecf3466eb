"""Monte Carlo error from the spread between batches of draws (Flegal and Jones 2010).

It needs no model of the autocorrelation, and serves thousands of statistics at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from backends.model import Floats, Integers

MANY_CHAINS = 16  # from here on, the spread between whole chains is enough
_MOST_BATCHES, _ESS_PER_BATCH = 64, 25
_MIN_ENSEMBLE_BATCHES, _EFFECTIVE_STEPS_PER_BATCH = 4, 8


@dataclass(frozen=True, eq=False)
class Estimate:
    """Means over draws, the variances of those means, and the variances' degrees of freedom."""

    mean: Floats
    variance: Floats
    degrees: float
    some_batches: NDArray[np.float32]  # a few batches' own means, on the last axis, for a figure

    @property
    def errors(self) -> Floats:
        """Each mean's distance from 0, in Monte Carlo errors."""
        return np.asarray(np.abs(self.mean) / np.sqrt(self.variance + 1e-300))

    @property
    def p_values(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.degrees, -self.errors))


@dataclass(frozen=True, eq=False)
class Batches:
    """`edges` are the batch boundaries in the flattened draws.

    An ensemble's chains depend on each other, so its batches are ranges of steps of all of them.
    """

    edges: Integers
    is_ensemble: bool

    def flatten(self, values: Floats, chain_axis: int = 0) -> Floats:
        """Merge `chain_axis` with the draw axis after it, so that each batch is contiguous."""
        if self.is_ensemble:
            values = values.swapaxes(chain_axis, chain_axis + 1)
        return values.reshape(*values.shape[:chain_axis], -1, *values.shape[chain_axis + 2 :])


def plan_batches(chains: int, length: int, ess: float, is_ensemble: bool) -> Batches:
    """Return batches that are long enough to be nearly independent, given the lowest `ess`."""
    if is_ensemble:
        count = ess / chains / _EFFECTIVE_STEPS_PER_BATCH
        count = int(np.clip(count, _MIN_ENSEMBLE_BATCHES, _MOST_BATCHES))
        edges = np.linspace(0, length, count + 1).astype(np.intp) * chains
    elif chains >= MANY_CHAINS:
        edges = np.linspace(0, chains, min(chains, _MOST_BATCHES) + 1).astype(np.intp) * length
    else:
        per_chain = max(int(min(ess / _ESS_PER_BATCH, _MOST_BATCHES) / chains), 1)
        edges = np.linspace(0, chains * length, chains * per_chain + 1).astype(np.intp)
    return Batches(edges, is_ensemble)


def batch_deviations(sums: Floats, edges: Integers) -> tuple[Floats, Floats]:
    """From (..., batch) sums: the mean, and terms whose squares add up to its variance."""
    sizes = np.diff(edges)
    mean = sums.sum(axis=-1) / edges[-1]
    bessel = np.sqrt(len(sizes) / (len(sizes) - 1))
    return mean, (sums - mean[..., None] * sizes) * (bessel / edges[-1])


def estimate_from(sums: Floats, edges: Integers) -> Estimate:
    mean, deviations = batch_deviations(sums, edges)
    some = (sums / np.diff(edges))[..., :: max(len(edges) // 16, 1)].astype(np.float32)
    return Estimate(mean, np.sum(deviations**2, axis=-1), len(edges) - 2, some)


def batch_sums(series: Floats, edges: Integers) -> Floats:
    """Along the last axis."""
    return np.add.reduceat(series, edges[:-1], axis=-1, dtype=np.float64)


def pool(runs: Sequence[Estimate]) -> Estimate:
    """Each run counts alike, so the noisiest ones set the degrees of freedom (Satterthwaite)."""
    sizes = np.array([np.sum(run.variance) + 1e-150 for run in runs])
    shares = sizes / sizes.sum()
    return Estimate(
        mean=np.mean([run.mean for run in runs], axis=0),
        variance=np.sum([run.variance for run in runs], axis=0) / len(runs) ** 2,
        degrees=float(1 / np.sum(shares**2 / [run.degrees for run in runs])),
        some_batches=np.concatenate([run.some_batches for run in runs[:4]], axis=-1),
    )
