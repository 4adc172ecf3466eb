"""The posterior of one rate's log-odds, as the kernels see it."""

import math
from typing import NamedTuple

from backends.mh.compiled import inlined, kernel
from backends.mh.elementary import exp, log_likelihood, residual
from backends.mh.priors import Shape, local_precision, log_prior, prior_gradient, shape_of
from backends.model import Model


class Rate(NamedTuple):
    successes: float
    failures: float
    prior: Shape


def rate_of(model: Model) -> Rate:
    successes = float(model.successes.sum())
    failures, prior = float(model.trials.sum()) - successes, model.priors.intercept
    if prior.family == "beta":  # on the log-odds, it is so many more successes and failures
        a, b = prior.arguments
        return Rate(successes + a, failures + b, Shape())
    return Rate(successes, failures, shape_of(prior))


@inlined
def log_density(rate: Rate, logodds: float) -> float:
    return log_likelihood(rate.successes, rate.failures, logodds) + log_prior(rate.prior, logodds)


@kernel
def mode_and_sd(rate: Rate) -> tuple[float, float]:
    """The Laplace fit, by bisection on the gradient. Under a heavy tail it is one mode of two."""
    low, high = -128.0, 128.0
    for _ in range(50):
        mode = 0.5 * (low + high)
        if residual(rate.successes, rate.failures, mode) + prior_gradient(rate.prior, mode) > 0.0:
            low = mode
        else:
            high = mode
    odds = exp(-abs(mode))
    information = (rate.successes + rate.failures) * odds / (1.0 + odds) ** 2
    return mode, 1.0 / math.sqrt(information + local_precision(rate.prior, mode))
