"""A Laplace approximation to the posterior of any model beyond one rate.

It only shapes the proposals: a poor fit costs speed, never correctness. As in Breslow and
Clayton's (1993) penalised quasi-likelihood, Newton steps on the coefficients and effects alternate
with a search for each sd. Correlations are held at 0, and left for warm-up to find.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from backends.mh.compiled import kernel, routine, use_widest_vectors
from backends.mh.elementary import exp, log, log_likelihood, residual
from backends.mh.elimination import Conditional, back_substitute, eliminate, inverse_root, rotated
from backends.mh.layout import Place, places_of, row_columns
from backends.mh.priors import Shape, local_precision, log_prior, shape_at, shape_of, shapes_of
from backends.model import Floats, Model

_MAX_ROUNDS = 50


class SdFit(NamedTuple):
    """One term's sds, the standard errors of their logs, and those of a typical level's effects."""

    sds: Floats
    errors: Floats
    noise: Floats


class Fit(NamedTuple):
    """The columns of `axes` are independent directions of the coefficients, one sd long.

    The lists have one entry for each term, in the order of `layout`.
    """

    mode: Floats
    axes: Floats
    prior_precision: Floats
    conditionals: list[Conditional]
    sds: list[SdFit]


def fit_posterior(model: Model) -> Fit:
    design, places, p = model.design(), places_of(model), model.n_coefficients
    members, failures = _members(model, places), model.trials - model.successes
    effects_design, offset = members.T, 0.0 if model.offset is None else model.offset
    priors = shapes_of(model.coefficient_priors)
    location, sd_prior = priors[:, 0], shape_of(model.priors.group_sd)
    residuals, weights, spread = np.zeros((3, len(design)))
    prior_precision = np.empty(p)

    def log_joint(values: Floats) -> float:
        """It also fills in the derivatives above."""
        logodds = offset + design @ values[:p] + effects_design @ values[p:]
        total = _expected_likelihood(model.successes, failures, logodds, spread, residuals, weights)
        total += _coefficient_prior(priors, values, prior_precision)
        return total - 0.5 * float(effect_precision @ values[p:] ** 2)

    mode, effect_precision = np.zeros(p + members.shape[0]), np.empty(members.shape[0])
    if model.has_intercept:
        mode[0] = math.log((model.successes.sum() + 0.5) / (failures.sum() + 0.5)) - np.mean(offset)
    sds = [
        np.full(place.term.shape[1], min(model.priors.group_sd.scale, 1.0), float)
        for place in places
    ]
    for _ in range(_MAX_ROUNDS):
        # 1. The gradient and the precision.
        for (term, _, effects), sd in zip(places, sds, strict=True):
            effect_precision[effects.start - p : effects.stop - p] = sd.repeat(term.shape[0]) ** -2
        density = log_joint(mode)
        weighted = np.column_stack([design * weights[:, None], -residuals])
        bordered = np.concatenate([design.T @ weighted, members @ weighted])
        bordered[:p, p] += prior_precision * (mode[:p] - location)
        bordered[p:, p] += effect_precision * mode[p:]
        gradient = -bordered[:, p]

        # 2. The Newton step: of the coefficients with the effects integrated out, then of those.
        conditionals = eliminate(places, sds, weights, members, bordered)
        axes = inverse_root(bordered[:p, :p] + np.diag(prior_precision))
        step = np.append(-axes @ (bordered[:p, p] @ axes), 1.0)
        step = back_substitute(conditionals, step)

        # 3. Halve it until it climbs. `gain` is its squared length in posterior sds.
        gain = float(step @ gradient)
        while gain > 1.0 and not log_joint(mode + step) >= density:
            step, gain = step / 2, gain / 2
        mode = mode + step

        # 4. Each sd, given the values before its term.
        each_term = zip(places, conditionals, strict=True)
        fits = [_fit_sds(each, mode[place.effects], sd_prior) for place, each in each_term]
        moves = [abs(np.log(fit.sds / sd)) / fit.errors for fit, sd in zip(fits, sds, strict=True)]
        if gain < 0.02 + 0.001 * len(mode) and all(move.max() < 0.2 for move in moves):
            break
        sds = [fit.sds for fit in fits]
        if places:
            spread = _spread(places[-1], conditionals[-1])
    return Fit(mode, axes, prior_precision, conditionals, fits)


def _members(model: Model, places: list[Place]) -> Any:
    """Z', the transposed design of the effects."""
    rows, p = len(model.trials), model.n_coefficients
    if not places:
        return np.empty((0, rows))
    index, design = (np.column_stack(each) for each in zip(*row_columns(model), strict=True))
    starts = np.arange(rows + 1) * index.shape[1]
    shape = places[-1].effects.stop - p, rows
    return sparse.csc_array((design.ravel(), index.ravel() - p, starts), shape).tocsr()


def _spread(place: Place, conditional: Conditional) -> Floats:
    """The sd that the last term's effects give to each row's log-odds, up to 2."""
    design, covariance = place.term.design, conditional.covariance[place.term.level]
    variance = np.einsum("ir,irc,ic->i", design, covariance, design)
    return np.asarray(np.sqrt(np.clip(variance, 0.0, 4.0)))


def _fit_sds(conditional: Conditional, effects: Floats, prior: Shape) -> SdFit:
    """Each column's likelihood is what is left of its normal posterior without its own prior."""
    sds, rotation, _, covariance, *_ = conditional
    means = rotated(None if rotation is None else rotation.T, effects).reshape(len(sds), -1)
    found = []
    for column, (mean, sd) in enumerate(zip(means, sds, strict=True)):
        precision = 1.0 / covariance[:, column, column]
        information = np.maximum(precision - sd**-2.0, 0.0)
        log_sd, error = _fit_log_sd(information, precision * mean, prior, math.log(sd))
        typical = np.partition(information, len(mean) // 2)[len(mean) // 2]
        found.append((math.exp(log_sd), error, (typical + 1e-100) ** -0.5))
    return SdFit(*np.transpose(found))


@kernel
def _expected_likelihood(
    successes: Floats,
    failures: Floats,
    logodds: Floats,
    spread: Floats,
    residuals: Floats,
    weights: Floats,
) -> float:
    """The log likelihood, its gradient and its curvature, averaged over log-odds ± `spread`.

    Without that, small groups would be fitted at their modes and their sd far too low.
    """
    use_widest_vectors()
    total = 0.0
    for i in range(len(logodds)):
        residuals[i], weights[i] = 0.0, 0.0
    for side in (-1.0, 1.0):
        for i in range(len(logodds)):
            at = logodds[i] + side * spread[i]
            odds = exp(-abs(at))
            total += 0.5 * log_likelihood(successes[i], failures[i], at)
            residuals[i] += 0.5 * residual(successes[i], failures[i], at)
            weights[i] += 0.5 * (successes[i] + failures[i]) * odds / (1.0 + odds) ** 2
    return total


@kernel
def _coefficient_prior(priors: Floats, values: Floats, precision: Floats) -> float:
    total = 0.0
    for c in range(len(priors)):
        prior = shape_at(priors, c)
        total += log_prior(prior, values[c])
        precision[c] = local_precision(prior, values[c])
    return total


@routine
def _log_sd_density(log_sd: float, information: Floats, score: Floats, prior: Shape) -> float:
    """The integral of exp(score u - information u**2 / 2) over u ~ Normal(0, sd), and the prior."""
    use_widest_vectors()
    sd = math.exp(log_sd)
    total = log_sd + log_prior(prior, sd)
    for j in range(len(score)):
        growth = 1.0 + information[j] * sd**2
        total += 0.5 * ((score[j] * sd) ** 2 / growth - log(growth))
    return total


@kernel
def _fit_log_sd(
    information: Floats, score: Floats, prior: Shape, start: float
) -> tuple[float, float]:
    """The mode and width of an sd's logarithm, by a narrowing search."""
    best, step, peak = start, 1.0, -math.inf
    for _ in range(6):
        around = best
        for offset in range(-2, 3):
            density = _log_sd_density(around + offset * step, information, score, prior)
            if density > peak:
                best, peak = around + offset * step, density
        step /= 4.0
    sides = _log_sd_density(best - 0.02, information, score, prior)
    sides += _log_sd_density(best + 0.02, information, score, prior)
    return best, 1.0 / math.sqrt(max((2.0 * peak - sides) / 0.02**2, 1.0))
