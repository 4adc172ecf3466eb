"""Has a prior moved the answer far from where the data alone would put it?"""

from dataclasses import replace

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from backends.model import Floats, Model
from backends.priors import HalfNormal, Normal, Prior, Priors
from compare.reference.rate import rate_reference

_WIDE = 50.0  # log-odds: the sd of a prior that says next to nothing
_NOTABLE = 1.0  # sds of the posterior under wide priors
_MOST_NAMED = 3
_QUICK_OPERATIONS = 6e7  # a dry run waits for this note, so a large model gets the rougher fit


def prior_pull(model: Model) -> list[str]:
    """A note, or none."""
    if not model.trials.any():
        return []
    return _pull_on_rate(model) if model.is_one_rate else _pull_on_parameters(model)


def _pull_on_rate(model: Model) -> list[str]:
    """Whether the fitted rate lies outside the data's own 95% (Jeffreys) interval."""
    successes, trials = model.successes.sum(), model.trials.sum()
    fitted = rate_reference(successes, trials, model.priors.intercept).marginals["pi"].mean
    low, high = special.betaincinv(successes + 0.5, trials - successes + 0.5, [0.025, 0.975])
    if (successes == 0 or fitted >= low) and (successes == trials or fitted <= high):
        return []
    observed = successes / trials
    digits = next((n for n in range(4, 16) if f"{fitted:.{n}g}" != f"{observed:.{n}g}"), 16)
    return [
        f"The prior has pulled the rate to {fitted:.{digits}g}, outside the 95% interval of the "
        f"observed {observed:.{digits}g}. If you did not mean that, widen or move --prior."
    ]


def _pull_on_parameters(model: Model) -> list[str]:
    """Fit the model under its own priors and under wide ones, and compare.

    The fits are approximate, but alike in their errors, so the note gives only their difference.
    """
    # Imported here because one rate needs none of it.
    from compare.reference.design import design_of
    from compare.reference.fit import fit_posterior
    from compare.reference.rough import constraints, normal_fits

    design = replace(design_of(model), most_operations=_QUICK_OPERATIONS)
    widened = replace(design, model=replace(design.model, priors=_wide_priors(model)))
    with threadpool_limits(1), np.errstate(under="ignore"):
        fit = fit_posterior(design)
        wide_fit = fit_posterior(widened, start=fit)
    (means, _), (wide_means, wide_sds) = normal_fits(design, fit), normal_fits(widened, wide_fit)

    options = _options(model)
    shifts = ((means - wide_means) / wide_sds)[: len(options)]
    pulled = [i for i in np.argsort(-np.abs(shifts)).tolist() if abs(shifts[i]) > _NOTABLE]
    if not pulled:
        return []

    # Under separation, the answer is only as near as its prior holds it.
    spreads = np.sqrt(np.diag(wide_fit.moments.covariance)) * _ranges(model)
    is_unbounded = np.append(spreads, np.exp(wide_fit.theta)) > _WIDE / 5

    def describe(i: int) -> str:
        name, direction = model.parameter_names[i], "up" if shifts[i] > 0 else "down"
        if is_unbounded[i] and options[i] != "--correlation-prior":
            return f"{name} {direction} (the data alone hardly bound it)"
        size = np.ptp(constraints(model)[i](np.array([means[i], wide_means[i]])))
        return f"{name} {direction} by about {float(f'{size:.2g}'):g} ({abs(shifts[i]):.1f} sds)"

    moves = [describe(i) for i in pulled[:_MOST_NAMED]]
    if len(pulled) > _MOST_NAMED:
        moves.append(f"and {len(pulled) - _MOST_NAMED} more")
    to_change = " or ".join(dict.fromkeys(options[i] for i in pulled))
    return [
        f"Compared with very wide priors, these have pulled {', '.join(moves)}. "
        f"If you did not mean that, widen or move {to_change}."
    ]


def _options(model: Model) -> list[str]:
    """The option that sets each parameter's prior, up to the effects."""
    options = ["--prior"] if model.has_intercept else []
    options += ["--slope-prior"] * model.n_predictors
    options += ["--group-prior" for term in model.terms for _ in term.columns]
    return options + ["--correlation-prior" for term in model.terms for _ in term.pairs]


def _ranges(model: Model) -> Floats:
    """How far a unit of each coefficient can move the log-odds."""
    ranges = np.ptp(model.predictors, axis=0)
    return np.append(np.ones(int(model.has_intercept)), np.where(ranges > 0, ranges, 1.0))


def _wide_priors(model: Model) -> Priors:
    def wider(own: Prior, wide: Prior) -> Prior:
        return wide if own.is_proper and own.scale < wide.scale else own

    # Predictors that are far from centred leave the intercept far from any row's log-odds.
    ranges, first = _ranges(model), int(model.has_intercept)
    leverage = np.abs(model.predictors.mean(axis=0)) @ (1 / ranges[first:])
    slopes = zip(model.coefficient_priors[first:], ranges[first:], strict=True)
    wide_slopes = [wider(own, Normal(0.0, _WIDE / float(span))) for own, span in slopes]
    return Priors(
        intercept=wider(model.priors.intercept, Normal(0.0, _WIDE * (1 + float(leverage)))),
        group_sd=wider(model.priors.group_sd, HalfNormal(_WIDE)),
        by_name=tuple(zip(model.predictor_names, wide_slopes, strict=True)),
    )
