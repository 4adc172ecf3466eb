"""The gradient of the log density in NumPy, by the chain rule from the log-odds back.

For one point, the cost is mostly that of calling NumPy. So a lone parameter is read as `x.T[i]`,
which is a plain number for one point and a vector for a batch.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from backends.model.likelihood import log_likelihood_and_gradient
from backends.model.terms import Floats, GroupTerm, TermBlocks
from backends.model.transforms import by_level, cholesky_factor

if TYPE_CHECKING:
    from backends.model.model import Model

_CELLS_AT_ONCE = 2**15  # points times rows: few enough to stay in the processor's cache

# Given the log likelihood's gradient in the log-odds, it fills in a term's part of the whole
# gradient, and returns that term's log prior.
_Backward = Callable[[Floats, Floats], Any]


def log_density_and_gradient(model: Model, x: Floats) -> tuple[Any, Floats]:
    if x.ndim == 1:
        return _evaluate(model, x)
    points = x.reshape(-1, model.dimension)
    values, gradients = np.empty(len(points)), np.empty(points.shape)
    step = max(1, _CELLS_AT_ONCE // max(len(model.trials), model.dimension))
    for start in range(0, len(points), step):
        chunk = slice(start, start + step)
        values[chunk], gradients[chunk] = _evaluate(model, points[chunk])
    return values.reshape(x.shape[:-1]), gradients.reshape(x.shape)


def _evaluate(model: Model, x: Floats) -> tuple[Any, Floats]:
    slopes = slice(int(model.has_intercept), model.n_coefficients)
    logodds: Any = x[..., :1] if model.has_intercept else 0.0
    if model.n_predictors or not model.terms:  # with no columns, this gives each row a zero
        logodds = logodds + x[..., slopes] @ model.predictors.T
    if model.offset is not None:
        logodds = logodds + model.offset
    backward_steps = []
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        forward = _one_column if len(term.columns) == 1 else _correlated_columns
        addend, backward = forward(model, term, blocks, x)
        logodds = logodds + addend
        backward_steps.append(backward)

    value, residuals = log_likelihood_and_gradient(model, logodds)

    gradient = np.empty(x.shape)
    if model.has_intercept:
        gradient.T[0] = np.add.reduce(residuals, -1)
    if model.n_predictors:
        gradient[..., slopes] = residuals @ model.predictors
    for prior, block in model.prior_blocks:
        is_lone = block.stop == block.start + 1
        index = block.start if is_lone else block
        coefficients = x.T[index]
        log_prior = prior.log_density(coefficients)
        value += log_prior if is_lone else log_prior.sum(axis=0)
        gradient.T[index] += prior.gradient(coefficients)
    for backward in backward_steps:
        value += backward(residuals, gradient)
    return value, gradient


def _one_column(
    model: Model, term: GroupTerm, blocks: TermBlocks, x: Floats
) -> tuple[Floats, _Backward]:
    """The term's share of the log-odds, where u = sd z."""
    log_sd, z, prior = x.T[blocks.sds.start], x[..., blocks.effects], model.priors.group_sd
    sd = np.exp(log_sd)
    u, column = (sd * z.T).T, None if term.is_random_intercept else term.design[:, 0]

    def backward(residuals: Floats, gradient: Floats) -> Any:
        d_u = _sums_by_level(residuals if column is None else residuals * column, term)
        gradient.T[blocks.sds.start] = np.vecdot(d_u, u) + sd * prior.gradient(sd) + 1
        gradient[..., blocks.effects] = (sd * d_u.T).T - z
        return prior.log_density(sd) + log_sd - 0.5 * np.vecdot(z, z)

    by_row = u.take(term.level, axis=-1)
    return by_row if column is None else by_row * column, backward


def _correlated_columns(
    model: Model, term: GroupTerm, blocks: TermBlocks, x: Floats
) -> tuple[Floats, _Backward]:
    """The same, where u = diag(sd) L z. Each `d_name` is the log likelihood's gradient in it."""
    log_sds, y, z = x[..., blocks.sds], x[..., blocks.correlations], by_level(x, term, blocks)
    sds, factor = np.exp(log_sds), cholesky_factor(y, len(term.columns))
    u, priors = z @ factor.mT * sds[..., None, :], model.priors

    def backward(residuals: Floats, gradient: Floats) -> Any:
        d_u = np.stack([_sums_by_level(residuals * column, term) for column in term.design.T], -1)
        d_unscaled = d_u * sds[..., None, :]
        d_y = _through_cholesky_factor(d_unscaled.mT @ z, factor, y, term)
        d_log_sds = np.vecdot(d_u.mT, u.mT)
        gradient[..., blocks.sds] = d_log_sds + sds * priors.group_sd.gradient(sds) + 1
        gradient[..., blocks.correlations] = d_y + priors.correlation.gradient(y)
        gradient[..., blocks.effects] = (d_unscaled @ factor - z).reshape(*x.shape[:-1], -1)
        return (
            (priors.group_sd.log_density(sds) + log_sds).sum(axis=-1)
            + priors.correlation.log_density(y).sum(axis=-1)
            - 0.5 * np.vecdot(x[..., blocks.effects], x[..., blocks.effects])
        )

    columns = enumerate(term.design.T)
    addend: Any = sum(u[..., c].take(term.level, axis=-1) * column for c, column in columns)
    return addend, backward


def _sums_by_level(by_row: Floats, term: GroupTerm) -> Any:
    levels = len(term.labels)
    if by_row.ndim == 1:
        return np.bincount(term.level, by_row, levels)
    cell = levels * np.arange(len(by_row))[:, None] + term.level
    return np.bincount(cell.ravel(), by_row.ravel(), len(by_row) * levels).reshape(-1, levels)


def _through_cholesky_factor(
    d_factor: Floats, factor: Floats, y: Floats, term: GroupTerm
) -> Floats:
    """y[i, j] moves row j alone: entry i has the factor tanh(y), and the later ones sech(y)."""
    d_y = np.empty(y.shape)
    for pair, (i, j) in enumerate(term.pairs):
        share, rest = np.tanh(y.T[pair]), factor[..., j, i:]
        d_share = d_factor[..., j, i] * np.sqrt(np.vecdot(rest, rest))
        d_log_sech = np.vecdot(d_factor[..., j, i + 1 :], rest[..., 1:])
        d_y.T[pair] = d_share * (1 - share**2) - d_log_sech * share
    return d_y
