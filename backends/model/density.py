"""The log posterior of the unconstrained vector, written once for NumPy, JAX and torch."""

from typing import TYPE_CHECKING, Any

from backends.model.likelihood import log_likelihood
from backends.model.transforms import group_effects
from backends.priors import Prior

if TYPE_CHECKING:
    from backends.model.model import Model


def log_density(model: Model, x: Any, xp: Any) -> Any:
    """`xp` is the array library of `x`. The Jacobians are included."""
    total, effects = 0.0, []
    for prior, block in model.prior_blocks:
        total = total + _log_prior(prior, x, block)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        for index in range(blocks.sds.start, blocks.sds.stop):
            log_sd = x[..., index]
            total = total + model.priors.group_sd.log_density(xp.exp(log_sd)) + log_sd
        total = total - 0.5 * xp.square(x[..., blocks.effects]).sum(-1)
        if term.pairs:
            y = x[..., blocks.correlations]
            total = total + model.priors.correlation.log_density(y).sum(-1)
        effects.append(group_effects(x, term, blocks))
    return total + log_likelihood(model, linear_predictor(model, x, effects, xp), xp)


def _log_prior(prior: Prior, x: Any, block: slice) -> Any:
    if block.stop == block.start + 1:  # several times quicker in NumPy than a sum of one
        return prior.log_density(x[..., block.start])
    return prior.log_density(x[..., block]).sum(-1)


def linear_predictor(model: Model, vector: Any, effects: list[Any], xp: Any) -> Any:
    """The log-odds, from the coefficients that start `vector` and each term's effects.

    The last axis is the rows, or has length 1 if they share one rate.
    """
    logodds = vector[..., :1] if model.has_intercept else 0.0
    if model.n_predictors:
        slopes = vector[..., int(model.has_intercept) : model.n_coefficients]
        logodds = logodds + slopes @ xp.asarray(model.predictors.T, dtype=vector.dtype)
    if model.offset is not None:
        logodds = logodds + xp.asarray(model.offset)
    for term, u in zip(model.terms, effects, strict=True):
        for column in range(len(term.columns)):
            by_row = _by_row(u[..., column], xp.asarray(term.level))
            if not term.is_random_intercept:
                by_row = by_row * xp.asarray(term.design[:, column])
            logodds = logodds + by_row
    return logodds


def _by_row(effects: Any, level: Any) -> Any:
    return effects[level] if effects.ndim == 1 else effects[..., level]  # quicker in NumPy
