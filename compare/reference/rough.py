"""Normal marginals from the fit alone, for when importance sampling is out of reach."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from backends.model import Floats, Model
from compare.reference import hyperparameters
from compare.reference.design import Design
from compare.reference.fit import Fit, effect_moments
from compare.reference.marginal import Marginal, Reference, moments

_SCORES = np.linspace(-5, 5, 41)
_CDF, _WEIGHTS = special.ndtr(_SCORES), special.softmax(-(_SCORES**2) / 2)


def constraints(model: Model) -> list[Callable[[Floats], Floats]]:
    """For each parameter, the map to it from the whole real line."""
    sds = hyperparameters.n_sds(model)
    correlations = hyperparameters.count(model) - sds
    maps: list[Callable[[Floats], Floats]] = [np.positive] * model.n_coefficients
    maps += [_exp] * sds + [np.tanh] * correlations
    return maps + [np.positive] * (model.dimension - len(maps))


def _exp(values: Floats) -> Floats:
    return np.exp(np.minimum(values, 300.0))


def normal_fits(design: Design, fit: Fit) -> tuple[Floats, Floats]:
    """Every parameter's mean and sd in the data's units, before its `constraints`."""
    model = design.model
    p, first_correlation = model.n_coefficients, hyperparameters.n_sds(model)
    theta = slice(p, p + len(fit.theta))
    means, sds = np.empty((2, model.dimension))
    means[theta], sds[theta] = hyperparameters.constrained(model, fit.theta), fit.theta_sds
    for factor, found in zip(design.factors, effect_moments(design, fit), strict=True):
        means[factor.effects], sds[factor.effects] = found
    means[:p], sds[:p] = fit.moments.coefficients, 0.0
    model.to_data_units(means)
    model.to_data_units(sds)

    to_data_units = np.eye(p)
    model.to_data_units(to_data_units)
    variances = np.diag(to_data_units.T @ fit.moments.covariance @ to_data_units)
    sds[:p], sds[theta] = np.sqrt(np.maximum(variances, 1e-300)), fit.theta_sds
    group_sds, correlations = np.split(means[theta], [first_correlation])
    means[theta] = np.append(np.log(group_sds), np.arctanh(correlations))
    return means, sds


def rough_reference(design: Design, fit: Fit, doubt: str) -> Reference:
    model, marginals = design.model, []
    for constrain, mean, sd in zip(constraints(model), *normal_fits(design, fit), strict=True):
        points = constrain(mean + sd * _SCORES)
        marginals.append(
            Marginal(*moments(points, _WEIGHTS), points, _CDF, (-math.inf, math.inf), 1)
        )
    named = dict(zip(model.parameter_names, marginals, strict=True))
    return Reference("a normal approximation", None, named, doubt=doubt)
