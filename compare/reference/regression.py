"""The reference beyond one rate: importance sampling, with the largest factor integrated out."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from backends.model import Floats, Model
from compare.reference import hyperparameters
from compare.reference.design import Design, design_of
from compare.reference.fit import Fit, fit_posterior
from compare.reference.grid import grid_marginals
from compare.reference.importance import USABLE_ESS, Sample, importance_sample, is_affordable
from compare.reference.joint_moments import MAX_PARAMETERS, JointMoments
from compare.reference.likelihood import is_exchangeable, likelihood_of
from compare.reference.marginal import Marginal, Reference
from compare.reference.peaks import missed_peak
from compare.reference.rough import constraints, rough_reference
from compare.reference.sampler import first_sampler
from compare.reference.weights import PARETO_LIMIT, effective_size, pareto_k

_NEGLIGIBLE_WEIGHT = 1e-3
_BETTER_THAN_A_FIT = 100  # an ESS
_FEW_NODES = 8
_JOINT_BATCHES = 32
_PEAK_POINTS = 2**14


def regression_reference(
    model: Model, ess: float | None, progress: Callable[[str], None]
) -> Reference:
    progress("Finding the reference posterior")
    with threadpool_limits(1):
        design = design_of(model)
        fit = fit_posterior(design)
        if obstacle := _obstacle(design, fit):
            return rough_reference(design, fit, obstacle)
        sample = importance_sample(first_sampler(design, fit), ess, progress)
        reached, k = effective_size(sample.log_weights), pareto_k(sample.log_weights)
        doubt = _doubt_of_weights(sample, reached, k) or _doubt_of_peaks(sample, fit)
        if doubt and not reached > _BETTER_THAN_A_FIT:
            return rough_reference(design, fit, doubt)

        method, marginals = "importance sampling", _marginals(sample)
        log_evidence = special.logsumexp(sample.log_weights) - math.log(len(sample.log_weights))
        if is_exchangeable(design) and (grid := grid_marginals(sample.sampler, marginals[1])):
            method, (log_evidence, exact) = "quadrature", grid
            marginals[:2] = [
                replace(a, bounds=b.bounds) for a, b in zip(exact, marginals[:2], strict=True)
            ]
    named = dict(zip(model.parameter_names, marginals, strict=True))
    reference = Reference(method, float(log_evidence), named, reached, k, doubt)
    if doubt:
        return reference
    maps = constraints(model)
    values = np.array(
        [constrain(row) for constrain, row in zip(maps, sample.leading, strict=False)]
    )
    with threadpool_limits(1):
        return replace(
            reference,
            correlation=_correlation(sample, values),
            joint_moments=_compute_joint_moments(sample, values, named),
        )


def _obstacle(design: Design, fit: Fit) -> str | None:
    if design.is_too_large:
        return (
            f"{design.n_outer_effects:,} effects beside the largest factor's "
            f"{design.inner.effects.size:,} are too many for importance sampling"
        )
    likelihood = replace(likelihood_of(design, fit.moments.z[0]), nodes=_FEW_NODES)
    if not is_affordable(likelihood.nanoseconds):
        return f"{len(design.trials):,} distinct rows are too many for importance sampling"
    return None


def _doubt_of_weights(sample: Sample, ess: float, k: float) -> str | None:
    # Among nearly equal weights k is erratic, and moot while no one of them matters.
    is_tame = k < PARETO_LIMIT or special.softmax(sample.log_weights).max() < _NEGLIGIBLE_WEIGHT
    if ess > USABLE_ESS and is_tame:
        return None
    return (
        f"its importance weights have an ESS of {ess:,.0f} and a Pareto k of {k:.2f}, "
        f"and it needs over {USABLE_ESS:,} and under {PARETO_LIMIT}"
    )


def _doubt_of_peaks(sample: Sample, fit: Fit) -> str | None:
    model = sample.sampler.design.model
    coefficients = sample.leading[: model.n_coefficients, :_PEAK_POINTS].T.copy()
    model.from_data_units(coefficients)
    name = missed_peak(
        model, fit, coefficients, special.softmax(sample.log_weights[: len(coefficients)])
    )
    return name and f"the prior on {name} conflicts with the data, and it missed one of two peaks"


def _marginals(sample: Sample) -> list[Marginal]:
    model, rows = sample.sampler.design.model, sample.sampler.rows.tolist()
    sizes, by_row = 1 / sample.tally.errors().sum(axis=0), {}
    for index, (row, constrain) in enumerate(zip(rows, constraints(model), strict=True)):
        if row not in by_row:
            marginal = sample.tally.marginal(row, constrain, float(sizes[row]))
            by_row[row] = replace(marginal, bounds=_bounds(model, index, marginal))
    return [by_row[row] for row in rows]


def _compute_joint_moments(
    sample: Sample, values: Floats, marginals: dict[str, Marginal]
) -> JointMoments:
    """Return the moments of the first of the (parameter, point) `values`.

    Levels with the same data share their draws, so only the first of them is used. Heavy tails
    are clipped at the 1% and 99% quantiles, since their moments would be erratic.
    """
    indices = np.sort(np.unique(sample.sampler.rows[:MAX_PARAMETERS], return_index=True)[1])
    names = tuple(sample.sampler.design.model.parameter_names[index] for index in indices)
    selected = [marginals[name] for name in names]
    unclipped = -math.inf, math.inf
    limits = [unclipped if m.has_light_tails else m.quantile([0.01, 0.99]) for m in selected]
    lower, centers, upper = np.array([m.quantile([0.16, 0.5, 0.84]) for m in selected]).T
    empty = JointMoments(names, centers, (upper - lower) / 2, np.array(limits).T, np.empty(0))
    edges = np.linspace(0, values.shape[1], _JOINT_BATCHES + 1).astype(np.intp)
    return empty.measure(values[indices].T, edges, sample.leading_weights)


def _correlation(sample: Sample, values: Floats) -> Floats:
    covariance = np.atleast_2d(np.cov(values, aweights=sample.leading_weights, ddof=0))
    result = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))

    # Levels with the same data share their draws. In truth they meet only through the intercept
    # and the sd, so their correlation is the share of variance that those two explain.
    rows = sample.sampler.rows[: len(values)]
    shared = (rows[:, None] == rows) & ~np.eye(len(rows), dtype=bool)
    if shared.any():
        explained = result[:, :2] @ np.linalg.solve(result[:2, :2], result[:2])
        result[shared] = explained[shared]
    return np.asarray(result)


def _bounds(model: Model, index: int, sampled: Marginal) -> tuple[float, float]:
    """Limits that no correct sampler passes.

    A log-concave posterior has under 1e-12 of its mass beyond 30 sds. A normal times an
    exponential sd, the longest tail that log-concave priors give, has as little beyond 60. One
    heavy-tailed prior can lend its tail to any parameter, and then only the support is certain.
    """
    place = index - model.n_coefficients
    if hyperparameters.n_sds(model) <= place < hyperparameters.count(model):
        return -1.0, 1.0
    priors = [prior for prior, _ in model.prior_blocks]
    if model.terms:
        priors.append(model.priors.group_sd)
    reach = math.inf
    if all(prior.is_log_concave for prior in priors):
        farthest = max(sampled.mean - sampled.bounds[0], sampled.bounds[1] - sampled.mean)
        reach = max((60 if model.terms else 30) * sampled.sd, 2 * farthest)
    is_sd = 0 <= place < hyperparameters.n_sds(model)
    return 0.0 if is_sd else sampled.mean - reach, sampled.mean + reach
