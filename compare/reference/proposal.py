"""The importance proposal: `theta` from a copula, and then the outer unknowns given it.

Those come from the Gaussian of the nearest of a few fits, under the point's own prior for the
effects. Its standard-normal noise is part of the copula too, which learns what the fits missed.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.cluster import vq

from backends.model import Floats, Integers
from compare.reference import hyperparameters, profiles
from compare.reference.copula import LONG_TAILED, Copula
from compare.reference.design import Design
from compare.reference.fit import Fit
from compare.reference.gaussian import eliminate_inner
from compare.reference.kernels.outer import draw_outer
from compare.reference.propagation import propagate

_FARTHEST = 60.0  # of theta: no posterior has mass beyond, and arithmetic there would overflow


@dataclass(frozen=True, eq=False)
class Proposal:
    """There is a precision and a shift for each of `thetas`, whose distances count in `units`.

    They have the outer unknowns in `order`.
    """

    copula: Copula
    thetas: Floats
    units: Floats
    precisions: Floats
    shifts: Floats
    order: Integers


@dataclass(frozen=True, eq=False)
class Points:
    """`log_ratio` is the log of the prior density over the proposal's."""

    theta: Floats
    outer: Floats
    log_ratio: Floats


def first_proposal(design: Design, fit: Fit) -> Proposal:
    theta_maps = profiles.theta_maps(design, fit)
    maps = np.vstack([theta_maps, np.tile(LONG_TAILED, (design.n_outer, 1))])
    # The other hyperparameters act mostly through the outer effects' prior, which is exact.
    units = 2 * fit.theta_sds
    units[hyperparameters.sd_places(design.model, design.inner)] /= 2
    correlation = fit.theta_covariance / np.outer(fit.theta_sds, fit.theta_sds)
    thetas = (
        _representatives(Copula(theta_maps, correlation), units) if len(units) else np.empty((1, 0))
    )

    eliminations = []
    for theta in thetas:
        sites, _ = propagate(design, fit.sites, theta, most_sweeps=4, tolerance=0.03)
        found = eliminate_inner(design, sites, theta)
        eliminations.append((found.precision, found.shift))
    precisions, shifts = map(np.array, zip(*eliminations, strict=True))

    # A coordinate's noise moves only those before it. So the coefficients that the data say least
    # about go first, and their long tails drag no others along.
    effects = design.n_outer_effects
    spreads = np.diag(fit.moments.covariance) * np.abs(design.predictors).max(axis=0) ** 2
    order = np.append(np.arange(effects), effects + np.argsort(-spreads))
    precisions, shifts = precisions[:, order[:, None], order].copy(), shifts[:, order].copy()
    copula = Copula(maps, linalg.block_diag(correlation, np.eye(design.n_outer)))
    return Proposal(copula, thetas, units, precisions, shifts, order)


def _representatives(copula: Copula, units: Floats) -> Floats:
    """Where to fit: k-means of theta's draws, with more centers if theta is loosely known."""
    rng = np.random.default_rng(0)
    scores = rng.multivariate_normal(np.zeros(len(units)), copula.correlation, 2000)
    draws, _ = copula.transform(scores)
    count = int(np.clip(80 * draws.std(axis=0).max(), 3, 20))
    return np.asarray(vq.kmeans(draws / units, count, iter=1, thresh=1e-3, rng=rng)[0] * units)


def propose(design: Design, proposal: Proposal, scores: Floats) -> Points:
    model, effects = design.model, design.n_outer_effects
    values, log_density = proposal.copula.transform(scores)
    unbounded, noise = np.split(values, [len(proposal.units)], axis=1)
    theta = np.clip(unbounded, -_FARTHEST, _FARTHEST)

    nearest = np.zeros(len(theta), np.intp)
    if len(proposal.thetas) > 1:
        nearest[:] = vq.vq(theta / proposal.units, proposal.thetas / proposal.units)[0]
    by_fit = np.argsort(nearest, kind="stable")
    drawn = draw_outer(
        proposal.precisions,
        proposal.shifts,
        nearest[by_fit],
        _bands(design, theta[by_fit]),
        noise[by_fit, ::-1].copy(),  # the copula has the coefficients before the effects
    )
    ordered, z, log_determinant = (each[np.argsort(by_fit)] for each in drawn)
    outer = ordered[:, np.argsort(proposal.order)]

    log_prior = hyperparameters.log_prior(model, theta)
    log_prior = log_prior - (np.vecdot(z, z) + effects * math.log(math.tau)) / 2
    for prior, block in model.prior_blocks:
        log_prior += prior.log_density(outer[:, effects:][:, block]).sum(axis=1)
    usable = np.all(theta == unbounded, axis=1) & np.all(np.abs(outer) < 1e100, axis=1)
    log_ratio = np.where(usable, log_prior - log_density + log_determinant, -np.inf)
    return Points(theta, np.where(usable[:, None], outer, 0.0), log_ratio)


def _bands(design: Design, theta: Floats) -> Floats:
    """The diagonals of the block-diagonal root of the outer effects' covariance, by point."""
    reach = max((factor.columns.shape[1] for factor in design.outer), default=1)
    bands = np.zeros((len(theta), reach, design.n_outer_effects))
    for factor, block in zip(design.outer, design.outer_blocks, strict=True):
        root, size = hyperparameters.root(design.model, factor, theta), factor.columns.shape[1]
        for row, column in zip(*np.tril_indices(size), strict=True):
            bands[:, row - column, block][:, column::size] = root[:, row, column, None]
    return bands


def nanoseconds(design: Design, proposal: Proposal) -> float:
    """Roughly, to propose one point. The Cholesky factor starts at each row's first entry."""
    size = design.n_outer
    if not design.outer:
        return 500 + 80 * len(proposal.copula.maps) + 0.3 * size**2
    lengths = np.arange(size) - np.argmax(proposal.precisions[0] != 0, axis=1)
    return float(500 + 120 * size + 0.6 * size**2 + np.sum(8 * lengths + 0.04 * lengths**2))
