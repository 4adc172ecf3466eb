"""Each tested feature's mean in one run's draws, and the ESS that its test may rely on."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from backends.model import Floats, Integers
from compare.judge import features
from compare.judge.batch_means import (
    MANY_CHAINS,
    Batches,
    batch_deviations,
    batch_sums,
    estimate_from,
)
from compare.judge.diagnostics import ess_of_mean


@dataclass(frozen=True, eq=False)
class Scores:
    """`means` and `ess` are (feature, parameter), and `cell_shares` is (finest cell, parameter).

    `tested_ess` is lower than ArviZ's `ess` where batches of draws show that it must be.
    `cell_variances` are those of the shares, for the cells of all CELL_COUNTS in turn.
    For location and spread, `between_chains` is the variance of the chains' means,
    `within_chains` is the mean variance in a chain, and `variances` is that of single draws.
    """

    means: Floats
    ess: Floats
    tested_ess: Floats
    cell_shares: Floats
    cell_variances: Floats
    between_chains: Floats
    within_chains: Floats
    variances: Floats


def scores_of(
    cdf: Floats,
    series: list[Floats],
    limits: tuple[Floats, Floats],
    copies: Floats,
    batches: Batches,
) -> Scores:
    """`cdf` and each of `series` are (parameter, chain, draw), and `copies` is flattened.

    `limits` cap the ESS of location and spread, and that of the tails.
    """
    chains, count, edges = cdf.shape[1], len(copies), batches.edges
    # A tail that a chain has seldom seen looks well mixed, so none counts for more than the bulk.
    ess = np.array([limits[0]] * 2 + [limits[1]] * 4)
    ess[1] = np.fmin(ess[1], ess_of_mean(series[1], batches.is_ensemble))
    means, tested = np.empty(ess.shape), np.empty(ess.shape)
    for feature, by_chain in enumerate(series):
        values = batches.flatten(by_chain, chain_axis=1)
        estimate = estimate_from(batch_sums(values, edges), edges)
        squares = (values - estimate.mean[:, None]) ** 2 + 1e-150
        by_batches = squares.mean(axis=1) / (estimate.variance + 1e-300)
        if feature < 4 and chains < MANY_CHAINS:  # ArviZ's stands unless it is clearly too high
            by_batches *= _compute_noise_factor(edges)
        # Resampling repeats some regions more than others, and most often the tails.
        by_copies = count * squares.sum(axis=1) / (squares @ copies)
        means[feature], tested[feature] = estimate.mean, np.minimum(by_batches, by_copies)
    tested = np.minimum(tested, ess)
    tested[4:] = np.minimum(tested[4:], tested[2:4])

    cell_shares, cell_variances = _score_cells(batches.flatten(cdf, chain_axis=1), copies, edges)
    return Scores(
        means=means,
        ess=ess,
        tested_ess=tested,
        cell_shares=cell_shares.astype(np.float32),
        cell_variances=cell_variances.astype(np.float32),
        between_chains=np.array([each.mean(axis=2).var(axis=1, ddof=1) for each in series[:2]]),
        within_chains=np.array([each.var(axis=2).mean(axis=1) for each in series[:2]]),
        variances=np.maximum([each.var(axis=(1, 2)) for each in series[:2]], features.VARIANCE[:2]),
    )


def _compute_noise_factor(edges: Integers) -> float:
    """Return the factor by which a batch-means variance exceeds the true one 1% of the time."""
    degrees = len(edges) - 2
    return float(special.chdtri(degrees, 0.01) / degrees)


def _score_cells(cdf: Floats, copies: Floats, edges: Integers) -> tuple[Floats, Floats]:
    """Return `cell_shares` and `cell_variances` from a (parameter, draw) `cdf`.

    A chain that sticks puts a whole run of draws in one cell, and hardly changes the ESS of the
    mean. So each cell has its own variance, from its counts by batch or from its repeated values.
    """
    finest, batch_count, parameter_count = features.CELL_COUNTS[-1], len(edges) - 1, len(cdf)
    cells = np.minimum((cdf * finest).astype(np.intp), finest - 1)
    bins = cells * batch_count + np.repeat(np.arange(batch_count), np.diff(edges))
    batch_counts = np.array([np.bincount(row, minlength=finest * batch_count) for row in bins])
    copy_counts = np.array([np.bincount(row, copies, finest) for row in cells])
    variances = []
    for cell_count in features.CELL_COUNTS:
        sums = batch_counts.reshape(parameter_count, cell_count, -1, batch_count).sum(axis=2)
        shares, deviations = batch_deviations(sums, edges)
        by_batches = np.sum(deviations**2, axis=2) / _compute_noise_factor(edges)
        copy_sums = copy_counts.reshape(parameter_count, cell_count, -1).sum(axis=2)
        variances.append(np.maximum(by_batches, (1 - shares) * copy_sums / len(copies) ** 2))
    return shares.T, np.hstack(variances).T
