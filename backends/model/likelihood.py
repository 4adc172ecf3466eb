"""The binomial likelihood in terms of the log-odds, accurate however far they are from zero.

A row's log likelihood is k log(odds) - n log(1 + odds), with either outcome's count and odds. Those
of the rarer outcome are at most 1, so nothing overflows or cancels.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from backends.model.terms import Floats

if TYPE_CHECKING:
    from backends.model.model import Model


def inv_logit(logodds: ArrayLike) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0.0, np.negative(logodds))))


def log_likelihood(model: Model, logodds: Any, xp: Any) -> Any:
    """Summed over the rows, without the binomial coefficients."""
    if xp is np and logodds.shape == model.trials.shape == (1,):
        return _of_one_row(model, logodds.item())
    is_rare = logodds < 0
    rarer = xp.where(is_rare, xp.asarray(model.successes), xp.asarray(model.failures))
    rarer_logodds = xp.where(is_rare, logodds, -logodds)  # autodiff gets abs wrong at zero
    log_normalizer = xp.log1p(xp.exp(rarer_logodds))
    return (rarer * rarer_logodds - xp.asarray(model.trials) * log_normalizer).sum(-1)


def _of_one_row(model: Model, logodds: float) -> float:
    """In plain floats, since a random walk on one rate does little else."""
    rarer = (model.successes if logodds < 0 else model.failures).item()
    return -rarer * abs(logodds) - model.trials.item() * math.log1p(math.exp(-abs(logodds)))


def log_likelihood_and_gradient(model: Model, logodds: Floats) -> tuple[Any, Floats]:
    """The gradient is in each row's log-odds."""
    is_rare, rarer_logodds = logodds < 0, np.copysign(logodds, -1.0)
    rarer, odds = np.where(is_rare, model.successes, model.failures), np.exp(rarer_logodds)
    value = np.vecdot(rarer, rarer_logodds) - np.log1p(odds).dot(model.trials)
    excess = rarer - model.trials * odds / (1.0 + odds)
    return value, np.where(is_rare, excess, -excess)
