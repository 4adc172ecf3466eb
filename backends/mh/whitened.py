"""The exact posterior beyond one rate, in coordinates where it is nearly standard normal.

The metric maps a point linearly to a position, and `terms` maps that to the coefficients and
effects. Without group terms the position is the coefficients. The density includes the Jacobians.
"""

from typing import NamedTuple

import numpy as np

from backends.mh import terms
from backends.mh.compiled import buffers, inlined
from backends.mh.correlated import Correlated
from backends.mh.fit import Fit, fit_posterior
from backends.mh.groups import Groups, groups_of, in_model_order
from backends.mh.layout import places_of
from backends.mh.linear import assign, fill
from backends.mh.metric import Metric, fill_point_gradient, fill_position
from backends.mh.priors import log_prior, prior_gradient, shape_at, shapes_of
from backends.mh.rows import Rows, add_likelihood, rows_of
from backends.mh.terms import Workspace
from backends.model import Floats, Model


class Posterior(NamedTuple):
    """One chain's view of it. A part that is None is not compiled."""

    rows: Rows
    priors: Floats
    groups: Groups | None
    correlated: Correlated | None
    work: Workspace


def whiten(model: Model, chains: int) -> tuple[list[Posterior], Metric]:
    fit, rows, priors = fit_posterior(model), rows_of(model), shapes_of(model.coefficient_priors)
    groups = groups_of(model, fit) if model.terms else None
    metric = _initial_metric(model, fit, groups)
    p, values, shared = model.n_coefficients, len(fit.mode), model.dimension - len(metric.scale)
    matrices = 0 if groups is None else len(groups.information)
    sizes = [model.dimension] * 2 + [values] * 2 + [shared, rows.successes.shape[1]]
    sizes += [p, p, p, values, matrices, values, 2 * (values - p)]
    columns = max((len(term.columns) for term in model.terms), default=1)

    def for_one_chain() -> Posterior:
        correlated = None
        if columns > 1:
            cholesky, factor, d_factor, room = buffers(*[columns**2] * 3, 5 * values)
            eta = float(model.priors.correlation.eta)
            correlated = Correlated(eta, cholesky, factor, d_factor, room)
        return Posterior(rows, priors, groups, correlated, Workspace(*buffers(*sizes)))

    return [for_one_chain() for _ in range(chains)], metric


def _initial_metric(model: Model, fit: Fit, groups: Groups | None) -> Metric:
    if groups is None:
        return Metric(fit.mode, fit.axes.T.flatten(), np.empty(0), np.empty(0))
    places, p = places_of(model), model.n_coefficients
    sds = np.arcsinh(in_model_order(places, [each.sds for each in fit.sds]) / groups.sd_unit)
    errors = in_model_order(places, [each.errors for each in fit.sds]) * np.tanh(sds)
    widest = (1.0 + model.priors.correlation.eta * 2) ** -0.5  # about the prior's sd
    correlations = [min(2 * len(t.labels) ** -0.5, widest) for t in model.terms for _ in t.pairs]
    mean, effects = np.zeros(model.dimension), len(fit.mode) - p
    mean[p : p + len(sds)] = sds
    factor = np.diag(np.concatenate([np.ones(p), errors, correlations]))
    return Metric(mean, factor.ravel(), np.ones(effects), np.empty(0))


def starting_points(model: Model, rngs: list[np.random.Generator]) -> Floats:
    """Draws from the fit, with positive sds."""
    points = np.array([rng.standard_normal(model.dimension) for rng in rngs])
    for blocks in model.term_blocks:
        points[:, blocks.sds] = abs(points[:, blocks.sds])
    return points


@inlined
def log_density(posterior: Posterior, metric: Metric, point: Floats, is_wanted: bool) -> float:
    """It leaves what `fill_gradient` needs, and skips the logarithms unless it `is_wanted`."""
    rows, priors, groups, correlated, work = posterior
    p = len(priors)
    total = fill_position(metric, p, point, work.position, work.trend)
    total += terms.fill_values(groups, correlated, work, is_wanted)

    fill(work.d_values, 0.0)
    for c in range(p):
        work.d_values[c] = prior_gradient(shape_at(priors, c), work.values[c])
        if is_wanted:
            total += log_prior(shape_at(priors, c), work.values[c])
    return total + add_likelihood(rows, work.values, work.d_values, work.block, is_wanted)


@inlined
def fill_gradient(posterior: Posterior, metric: Metric, point: Floats, gradient: Floats) -> None:
    """At the point that `log_density` has just been given."""
    work, p = posterior.work, len(posterior.priors)
    terms.fill_gradient(posterior.groups, posterior.correlated, work)
    fill_point_gradient(metric, p, point, work.d_position, gradient, work.trend)


@inlined
def is_allowed(groups: Groups | None, work: Workspace) -> bool:
    """Whether every sd is positive at the point last evaluated."""
    if groups is None:
        return True
    allowed = True
    for s in range(len(groups.sd_unit)):
        allowed &= work.shared[len(work.along) + s] > 0.0
    return allowed


@inlined
def record(groups: Groups | None, work: Workspace, parameters: Floats) -> None:
    """Write down the point last evaluated. The effects are left out if there is no room."""
    if groups is None:
        assign(parameters, work.values)
        return
    p = len(work.along)
    assign(parameters[: len(work.shared)], work.shared)
    assign(parameters[:p], work.values)
    if len(parameters) > len(work.shared):
        effects = work.values[p:]
        for j in range(len(effects)):
            parameters[groups.parameter[j]] = effects[j]
