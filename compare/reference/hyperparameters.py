"""The sds and correlations, as one unconstrained vector `theta` along the last axis.

It has the model's order: the log of every sd, then the atanh of every canonical partial
correlation. A level's effects are `root @ z` for standard-normal z.
"""

import numpy as np

from backends.model import Floats, Model
from compare.reference.design import Factor


def count(model: Model) -> int:
    return n_sds(model) + sum(len(term.pairs) for term in model.terms)


def n_sds(model: Model) -> int:
    return sum(len(term.columns) for term in model.terms)


def blocks(model: Model, term: int) -> tuple[slice, slice]:
    """Where a term's sds, and its correlations, lie in `theta`."""
    sds, correlations, _ = model.term_blocks[term]
    first = model.n_coefficients
    return (
        slice(sds.start - first, sds.stop - first),
        slice(correlations.start - first, correlations.stop - first),
    )


def sd_places(model: Model, factor: Factor) -> list[int]:
    """Where the sd of each of a factor's columns lies in `theta`."""
    return [place for term in factor.terms for place in range(n_sds(model))[blocks(model, term)[0]]]


def root(model: Model, factor: Factor, theta: Floats) -> Floats:
    """The Cholesky factor of one level's covariance, as (..., columns, columns)."""
    size, start = factor.columns.shape[1], 0
    result = np.zeros((*theta.shape[:-1], size, size))
    for term in factor.terms:
        here = slice(start, start := start + len(model.terms[term].columns))
        sds = np.exp(theta[..., blocks(model, term)[0], None])
        result[..., here, here] = sds * _correlation_root(model, term, theta)
    return result


def _correlation_root(model: Model, term: int, theta: Floats) -> Floats:
    """Each row starts as a unit vector on the diagonal. A partial correlation of tanh(y) between
    columns i and j turns that share of row j's diagonal entry into its entry i."""
    size, y = len(model.terms[term].columns), theta[..., blocks(model, term)[1]]
    result = np.tile(np.eye(size), (*theta.shape[:-1], 1, 1))
    for pair, (i, j) in enumerate(model.terms[term].pairs):
        result[..., j, i] = result[..., j, j] * np.tanh(y[..., pair])
        result[..., j, j] /= np.cosh(y[..., pair])
    return result


def constrained(model: Model, theta: Floats) -> Floats:
    """The sds and the correlations themselves."""
    values = np.exp(theta)
    for index, term in enumerate(model.terms):
        factor = _correlation_root(model, index, theta)
        first, second = np.triu_indices(len(term.columns), 1)
        values[..., blocks(model, index)[1]] = (factor @ factor.mT)[..., first, second]
    return values


def log_sd_prior(model: Model, log_sds: Floats) -> Floats:
    """Elementwise, with the Jacobian."""
    return np.asarray(model.priors.group_sd.log_density(np.exp(log_sds)) + log_sds)


def log_prior(model: Model, theta: Floats) -> Floats:
    total = log_sd_prior(model, theta[..., : n_sds(model)]).sum(axis=-1)
    for term in range(len(model.terms)):
        y = theta[..., blocks(model, term)[1]]
        total = total + model.priors.correlation.log_density(y).sum(axis=-1)
    return np.asarray(total)
