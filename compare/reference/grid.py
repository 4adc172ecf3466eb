"""Groups without predictors: the intercept and the groups' sd, by quadrature on a grid."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import interpolate, special

from backends.model import Floats
from compare.reference import hyperparameters
from compare.reference.copula import extended
from compare.reference.marginal import Marginal, finite_moments
from compare.reference.sampler import ImportanceSampler

_ROWS = 81
_ACROSS = np.linspace(-6.0, 6.0, 41)  # intercepts lie 2 sinh(this / 2) conditional sds out
_MARGIN = 14.0  # of log sd beyond its 0.1% quantiles, where the tails are exponential or lighter
_DEPTH = 35.0  # of log density, below which a row is left out
_RULE, _ROUGH_RULE = (55, 2.5), (34, 2.1)  # nodes and width, for each group's integral
_TOLERANCE = 2e-3  # in sds, for half of the nodes; the error of all of them is about its square


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows at log sd = peak + unit sinh(t), for evenly spaced t. Each row has the `center` and
    `width` of the intercept given that sd, and so follows the funnel."""

    t: Floats
    peak: float
    unit: float
    centers: Floats
    widths: Floats

    def log_sds(self, t: Floats) -> Floats:
        return np.asarray(self.peak + self.unit * np.sinh(t))

    @property
    def intercepts(self) -> Floats:
        return np.asarray(self.centers + 2 * self.widths * np.sinh(_ACROSS / 2))

    @property
    def areas(self) -> Floats:
        cell = (self.t[1] - self.t[0]) * (_ACROSS[1] - _ACROSS[0])
        jacobian = self.unit * np.cosh(self.t)[:, None] * self.widths * np.cosh(_ACROSS / 2)
        return np.asarray(cell * jacobian)


def grid_marginals(
    sampler: ImportanceSampler, sampled_sd: Marginal
) -> tuple[float, list[Marginal]] | None:
    """The log evidence and the two marginals, or None if the grid fails its own check."""
    grid = _place(sampler, sampled_sd)
    intercepts, log_areas = grid.intercepts, np.log(grid.areas)
    log_sds = np.broadcast_to(grid.log_sds(grid.t)[:, None], intercepts.shape)

    def log_masses(wanted: Any, rule: tuple[int, float]) -> Floats:
        result = np.full(intercepts.shape, -np.inf)
        density = _log_density(sampler, intercepts[wanted], log_sds[wanted], rule)
        result[wanted] = density + log_areas[wanted]
        return result

    ridge = log_masses(np.s_[:, len(_ACROSS) // 2], _ROUGH_RULE).max(axis=1)
    matters = ridge > ridge.max() - _DEPTH
    full = log_masses(np.s_[matters, :], _RULE)
    half = log_masses(np.s_[matters & (np.arange(_ROWS) % 2 == 0), ::2], _ROUGH_RULE)
    weights, half_weights = special.softmax(full), special.softmax(half)

    if not weights.sum() - weights[1:-1, 1:-1].sum() < 1e-7:
        return None
    for values in (intercepts, np.exp(log_sds)):
        found, rough = finite_moments(values, weights), finite_moments(values, half_weights)
        if not math.dist(found, rough) < _TOLERANCE * found[1]:
            return None
    return float(special.logsumexp(full)), [_intercept(grid, weights), _sd(grid, weights)]


def _place(sampler: ImportanceSampler, sampled_sd: Marginal) -> Grid:
    lowest, low, peak, high, highest = np.log(sampled_sd.quantile([1e-3, 0.16, 0.5, 0.84, 0.999]))
    unit = min(peak - low, high - peak)
    first, last = np.arcsinh((np.array([lowest - _MARGIN, highest + _MARGIN]) - peak) / unit)
    t = np.linspace(first, last, _ROWS)

    fits = sampler.proposal
    order = np.argsort(fits.thetas[:, 0])
    fitted, precisions = fits.thetas[order, 0], fits.precisions[order, 0, 0]
    log_sds = peak + unit * np.sinh(t)
    centers = np.interp(log_sds, fitted, fits.shifts[order, 0] / precisions)
    widths = np.exp(extended(np.maximum(log_sds, fitted[0]), fitted, -np.log(precisions) / 2))
    return Grid(t, peak, unit, centers[:, None], widths[:, None])


def _log_density(
    sampler: ImportanceSampler, intercepts: Floats, log_sds: Floats, rule: tuple[int, float]
) -> Floats:
    model = sampler.design.model
    likelihood = replace(sampler.likelihood, nodes=rule[0], width=rule[1])
    roots, rng = np.exp(log_sds).reshape(-1, 1, 1), np.random.default_rng(0)
    total = likelihood.integrate(intercepts.reshape(-1, 1), roots, rng)[0].reshape(log_sds.shape)
    total += model.priors.intercept.log_density(intercepts)
    return total + hyperparameters.log_sd_prior(model, log_sds)


def _sd(grid: Grid, weights: Floats) -> Marginal:
    t = np.linspace(grid.t[0], grid.t[-1], 4001)
    mean, sd = finite_moments(np.exp(grid.log_sds(grid.t)), weights.sum(axis=1))
    return _marginal(mean, sd, np.exp(grid.log_sds(t)), _cdf(grid.t, weights.sum(axis=1), t))


def _intercept(grid: Grid, weights: Floats) -> Marginal:
    mean, sd = finite_moments(grid.intercepts, weights)
    # The rows' own nodes resolve the spike that the funnel's neck makes.
    points = mean + sd * np.sinh(np.linspace(-4.5, 4.5, 2001)) / 2
    points = np.union1d(points, grid.intercepts[weights > 1e-20])
    across = 2 * np.arcsinh((points - grid.centers) / (2 * grid.widths))
    rows = [_cdf(_ACROSS, *row) for row in zip(weights, across, strict=True) if row[0].any()]
    return _marginal(mean, sd, points, np.sum(rows, axis=0))


def _marginal(mean: float, sd: float, points: Floats, cdf: Floats) -> Marginal:
    cdf = np.minimum(np.maximum.accumulate(cdf), 1.0)
    return Marginal(mean, sd, points, cdf, (-math.inf, math.inf))


def _cdf(nodes: Floats, masses: Floats, at: Floats) -> Floats:
    """The mass below each of `at`, from the masses at evenly spaced nodes."""
    density = interpolate.make_interp_spline(nodes, masses / (nodes[1] - nodes[0]), k=5)
    cdf: Floats = density.antiderivative()(np.clip(at, nodes[0], nodes[-1]))
    return np.clip(cdf, 0.0, 1.0)
