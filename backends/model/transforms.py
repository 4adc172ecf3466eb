"""Maps between the unconstrained vector, the parameters, and the parameters in the data's units.

Each works along the last axis. The unconstrained vector has the parameters' order, and holds the
log of each sd, the atanh of each canonical partial correlation (as in Stan), and each level's
standard-normal z, whose effects are u = diag(sd) L z with R = L L'.
"""

import math
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from backends.arrays import array_namespace
from backends.model.terms import Floats, GroupTerm, TermBlocks

if TYPE_CHECKING:
    from backends.model.model import Model


def cholesky_factor(y: Any, columns: int) -> Any:
    """L, shaped (..., columns, columns), from one term's unconstrained correlations.

    Row j of L has length 1. Its entry i takes the share tanh(y[i, j]) of the length that the
    entries before it have left, and leaves sqrt(1 - tanh^2) = sech of it. The diagonal is the rest.
    """
    xp = array_namespace(y)
    share, sech = xp.tanh(y), xp.exp(math.log(2) - xp.logaddexp(y, -y))
    pair = {each: index for index, each in enumerate(combinations(range(columns), 2))}
    zero = xp.zeros_like(y.sum(-1))
    rows = []
    for j in range(columns):
        entries, left = [], zero + 1
        for i in range(j):
            entries.append(left * share[..., pair[i, j]])
            left = left * sech[..., pair[i, j]]
        rows.append(xp.stack([*entries, left, *[zero] * (columns - 1 - j)], axis=-1))
    return xp.stack(rows, axis=-2)


def by_level(vector: Any, term: GroupTerm, blocks: TermBlocks) -> Any:
    """A term's effects, or their z, as (..., levels, columns)."""
    return vector[..., blocks.effects].reshape(*vector.shape[:-1], *term.shape)


def group_effects(x: Any, term: GroupTerm, blocks: TermBlocks) -> Any:
    """u, as (..., levels, columns), from the unconstrained vector."""
    z = by_level(x, term, blocks)
    if term.pairs:
        z = z @ cholesky_factor(x[..., blocks.correlations], len(term.columns)).mT
    return z * array_namespace(x).exp(x[..., None, blocks.sds])


def constrain(model: Model, x: Floats) -> Floats:
    values = np.array(x, np.float64)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        effects = group_effects(values, term, blocks)
        values[..., blocks.effects] = effects.reshape(values[..., blocks.effects].shape)
        values[..., blocks.sds] = np.exp(values[..., blocks.sds])
        if term.pairs:
            factor = cholesky_factor(values[..., blocks.correlations], len(term.columns))
            values[..., blocks.correlations] = correlations_of(factor)
    return values


def correlations_of(factor: Floats) -> Floats:
    """The upper triangle of L L', in row order."""
    first, second = np.triu_indices(factor.shape[-1], 1)
    return np.asarray(np.vecdot(factor[..., first, :], factor[..., second, :]))


def unconstrain(model: Model, values: Floats) -> Floats:
    """Impossible values, such as a negative sd, give NaN or an infinity, and raise nothing."""
    x = np.array(values, np.float64)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        with np.errstate(divide="ignore", invalid="ignore"):
            z = by_level(x, term, blocks) / x[..., None, blocks.sds]
            x[..., blocks.sds] = np.log(x[..., blocks.sds])
            if term.pairs:
                _decorrelate(x[..., blocks.correlations], z, term)
        x[..., blocks.effects] = z.reshape(x[..., blocks.effects].shape)
    return x


def _decorrelate(correlations: Floats, z: Floats, term: GroupTerm) -> None:
    """In place, turn correlations into their unconstrained values, and L z into z.

    Step i conditions the later columns on column i, by the recursion for partial correlations.
    """
    partial = {pair: correlations[..., index] for index, pair in enumerate(term.pairs)}
    for i in range(len(term.columns)):
        later = range(i + 1, len(term.columns))
        residual_sd = {j: np.sqrt(1 - partial[i, j] ** 2) for j in later}
        for j in later:
            z[..., j] -= partial[i, j][..., None] * z[..., i]
            z[..., j] /= residual_sd[j][..., None]
        for j, k in combinations(later, 2):
            partial[j, k] -= partial[i, j] * partial[i, k]
            partial[j, k] /= residual_sd[j] * residual_sd[k]
    np.arctanh(correlations, out=correlations)


def to_data_units(model: Model, values: Floats) -> None:
    for block, scales in _scaled_blocks(model, values.shape[-1]):
        values[..., block] /= scales
    if model.has_intercept and model.n_predictors:
        values[..., 0] -= values[..., model.blocks["slopes"]] @ model.centers


def from_data_units(model: Model, values: Floats) -> None:
    if model.has_intercept and model.n_predictors:
        values[..., 0] += values[..., model.blocks["slopes"]] @ model.centers
    for block, scales in _scaled_blocks(model, values.shape[-1]):
        values[..., block] *= scales


def _scaled_blocks(model: Model, length: int) -> list[tuple[slice, Floats]]:
    """The blocks whose columns were scaled, among the first `length` parameters."""
    scaled = [(slice(int(model.has_intercept), model.n_coefficients), model.scales)]
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        scaled.append((blocks.sds, term.scales))
        scaled.append((blocks.effects, np.tile(term.scales, len(term.labels))))
    return [(block, by) for block, by in scaled if block.stop <= length and np.any(by != 1)]
