"""A block Cholesky factorisation of the posterior's precision, one group term at a time.

The last term's levels are independent given all that comes before them, so it is integrated out
level by level. That leaves a Schur complement for the earlier terms and the coefficients, and the
step repeats. An earlier term's levels are then dependent. Its prior is the same in any rotation of
its levels, so they are rotated to make them independent again, whatever its sd.

What is too large to rotate or to fill in is left out, which costs speed and not correctness.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from backends.mh.layout import Place
from backends.model import Floats

_ROTATION_ENTRIES_A_ROW, _MAX_ROTATED = 16, 2000
_MAX_FILL = 20_000_000  # entries of a sparse Schur complement
_DENSE_FROM = 1 / 6  # the share of entries from which a dense product is the faster


class Conditional(NamedTuple):
    """A term's effects given the values before it, with the later terms integrated out.

    All of it is in terms of the rotated levels, and the effects are `rotation @` those.
    `information` is the likelihood's precision and `covariance` the posterior's, both (level,
    column, column), at these `sds`. The rest of the precision is `to_coefficients`, whose last
    column is minus the gradient, and `to_effects`, which may be sparse.
    """

    sds: Floats
    rotation: Floats | None
    information: Floats
    covariance: Floats
    to_coefficients: Floats
    to_effects: Any


def eliminate(
    places: list[Place], sds: list[Floats], weights: Floats, members: Any, bordered: Floats
) -> list[Conditional]:
    """`members` is Z'. `bordered` is [X Z]' W X beside minus the gradient, and is reduced in place.

    Its first rows are left as those of the coefficients with every effect integrated out.
    """
    p, conditionals = bordered.shape[1] - 1, []
    between = members.multiply(weights) @ members.T if len(places) > 1 else None
    for place, sd in zip(reversed(places), reversed(sds), strict=True):
        start, stop = place.effects.start - p, place.effects.stop - p
        to_coefficients, rotation = bordered[place.effects], None
        to_effects: Any = np.empty((stop, 0)) if between is None else between[start:stop, :start]
        if between is None or place is places[-1]:
            information = _information_of_rows(place, weights)
        else:
            own = between[start:stop, start:stop]
            rotation = _rotation(own, place, len(weights) + weights.sum())
            if rotation is not None:
                own = rotated(rotation.T, rotated(rotation.T, _dense(own)).T)
                to_coefficients = rotated(rotation.T, to_coefficients)
                to_effects = rotated(rotation.T, _dense(to_effects))
            information = _information_of_levels(own, place)
        if sparse.issparse(to_effects) and to_effects.nnz >= _DENSE_FROM * start * (stop - start):
            to_effects = to_effects.toarray()

        precision = information + np.diag(sd**-2.0)
        covariance, couplings = _inverse(precision), [to_coefficients, to_effects]
        if rotation is not None and len(sd) > 1:
            # One rotation cannot separate the levels in every column. Couplings that make up for
            # it keep the conditional mean and the Schur complement exact.
            root = inverse_root(own + np.diag(sd.repeat(len(rotation)) ** -2.0))
            couplings = [by_level(precision, root @ (root.T @ each)) for each in couplings]
        conditionals.append(Conditional(sd, rotation, information, covariance, *couplings))

        solved = by_level(covariance, couplings[0])
        bordered[:p] -= to_coefficients[:, :p].T @ solved
        if between is not None and start:
            bordered[p : p + start] -= to_effects.T @ solved
            between = between[:start, :start]
            if _fill(to_effects) <= _MAX_FILL:
                between = between - to_effects.T @ by_level(covariance, couplings[1])
    return conditionals[::-1]


def back_substitute(conditionals: list[Conditional], moves: Floats) -> Floats:
    """How the values move, given columns of moves in the coefficients and then in the gradient."""
    p = len(moves) - 1
    values = moves[:p]
    for each in conditionals:
        score = -each.to_coefficients @ moves - each.to_effects @ values[p:]
        values = np.concatenate([values, rotated(each.rotation, by_level(each.covariance, score))])
    return values


def rotated(rotation: Floats | None, matrix: Floats) -> Floats:
    """Rotate the levels within each column's part of the first axis."""
    if rotation is None or not matrix.size:
        return matrix
    parts = matrix.reshape(len(matrix) // len(rotation), len(rotation), -1)
    return (rotation @ parts).reshape(matrix.shape)


def by_level(blocks: Floats, matrix: Any) -> Any:
    """The product of a block-diagonal matrix, given as (level, column, column), and another."""
    levels, columns, _ = blocks.shape
    if sparse.issparse(matrix):
        rows = [list(map(sparse.diags_array, row)) for row in blocks.transpose(1, 2, 0)]
        return sparse.block_array(rows, format="csr") @ matrix
    parts = matrix.reshape(columns, levels, matrix.size // len(matrix))
    return np.einsum("jrc,cjn->rjn", blocks, parts).reshape(matrix.shape)


def inverse_root(precision: Floats) -> Floats:
    """A with A A' = inverse(precision), even if rounding has left that short of positive."""
    scale = (np.abs(precision.diagonal()) + 1e-100) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * precision * scale)
    return np.asarray(scale[:, None] * vectors / np.sqrt(np.abs(values) + 1e-15))


def _information_of_rows(place: Place, weights: Floats) -> Floats:
    term = place.term
    sums = [
        [np.bincount(term.level, weights * a * b, len(term.labels)) for b in term.design.T]
        for a in term.design.T
    ]
    return np.transpose(sums, (2, 0, 1))


def _information_of_levels(own: Any, place: Place) -> Floats:
    """The blocks on the diagonal, less any negative part that the approximations have left."""
    levels, columns = place.term.shape
    parts = [slice(c * levels, (c + 1) * levels) for c in range(columns)]
    blocks = np.transpose([[own[a, b].diagonal() for b in parts] for a in parts], (2, 0, 1))
    values, vectors = np.linalg.eigh(blocks)
    return np.asarray(vectors * np.maximum(values, 0.0)[:, None] @ vectors.mT)


def _rotation(own: Any, place: Place, rows: float) -> Floats | None:
    """None if the levels are independent already, or if it would take too long for so much data."""
    levels, columns = place.term.shape
    if levels * columns > _MAX_ROTATED or columns * levels**2 > _ROTATION_ENTRIES_A_ROW * rows:
        return None
    parts = [slice(c * levels, (c + 1) * levels) for c in range(columns)]
    summed = np.sum([_dense(own[part, part]) for part in parts], axis=0)
    if np.count_nonzero(summed) <= levels:
        return None
    return np.asarray(np.linalg.eigh(summed).eigenvectors, np.float64)


def _inverse(blocks: Floats) -> Floats:
    columns = blocks.shape[-1]
    if columns == 1:
        return 1.0 / blocks
    nudged = blocks * (1.0 + 1e-12 * np.eye(columns))  # never singular by rounding
    return np.asarray(np.linalg.inv(nudged), np.float64)


def _fill(matrix: Any) -> float:
    """At most how many entries `matrix.T @ matrix` has."""
    whole = float(matrix.shape[1]) ** 2
    if not sparse.issparse(matrix):
        return whole
    return min(whole, float(np.sum(matrix.count_nonzero(axis=1) ** 2.0)))


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
