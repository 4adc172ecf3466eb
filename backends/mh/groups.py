"""What the kernels need to know of the group terms, packed from the fit into flat arrays."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from backends.mh.compiled import aligned
from backends.mh.elimination import Conditional, back_substitute, by_level, rotated
from backends.mh.fit import Fit
from backends.mh.layout import Place, parameter_of_each_effect, places_of
from backends.mh.priors import Shape, shape_of
from backends.model import Floats, Model

# A term's sizes, then where it starts in the values, the parameters, and each flat array.
_TERM = np.dtype(
    [
        (name, np.intp)
        for name in (
            *("levels", "columns", "dense_rows", "entries", "is_rotated"),
            *("start", "sds", "correlations", "information", "dense", "sparse", "rotation"),
        )
    ]
)


class Axes(NamedTuple):
    """Directions of the coefficients, a row each, which widen as the sds grow.

    The share `between` of an axis's precision comes from comparing groups. The variance of such a
    comparison is noise plus the groups' own: `noise + sds**2 @ growth` times that at the fit.
    """

    centre: Floats
    directions: Floats
    between: Floats
    noise: Floats
    growth: Floats


class Groups(NamedTuple):
    """The b of `levels` is `score` plus the earlier values times a `dense` and a `sparse` matrix.

    An sd is `sd_unit * sinh(position)`: a log scale where the groups clearly differ, and a linear
    one near 0, where a log scale would have a long, slow tail.
    """

    terms: Any
    axes: Axes
    sd_prior: Shape
    sd_unit: Floats
    information: Floats
    rotations: Floats
    score: Floats
    dense: Floats
    sparse: Floats
    sparse_own: Any
    sparse_earlier: Any
    parameter: Any


def groups_of(model: Model, fit: Fit) -> Groups:
    p, places = model.n_coefficients, places_of(model)
    terms = np.zeros(len(places), _TERM)
    score, packed, starts = np.zeros(len(fit.mode)), [], [0, 0, 0, 0]
    for t, (place, each) in enumerate(zip(places, fit.conditionals, strict=True)):
        dense, (own, earlier, weights) = each.to_coefficients[:, :p], np.empty((3, 0))
        if sparse.issparse(each.to_effects):
            own, earlier, weights = _entries(each.to_effects)
        else:
            dense = np.hstack([dense, each.to_effects])
        score[place.effects] = _score(each, place, fit.mode, p)

        sizes = *place.term.shape, dense.shape[1], len(weights), each.rotation is not None
        blocks = place.effects, place.blocks.sds, place.blocks.correlations
        terms[t] = *sizes, *(block.start for block in blocks), *starts
        rotation = np.empty(0) if each.rotation is None else each.rotation.T
        arrays = each.information.transpose(1, 2, 0), -dense.T, -weights, rotation
        packed.append((*arrays, own, earlier + p))
        starts = [start + array.size for start, array in zip(starts, arrays, strict=True)]

    information, dense, weights, rotations, own, earlier = (
        np.concatenate(arrays, axis=None) for arrays in zip(*packed, strict=True)
    )
    noise = in_model_order(places, [each.noise for each in fit.sds])
    return Groups(
        terms=terms,
        axes=_axes(fit, places),
        sd_prior=shape_of(model.priors.group_sd),
        sd_unit=np.minimum(noise, model.priors.group_sd.scale),
        information=aligned(information),
        rotations=aligned(rotations),
        score=score,
        dense=aligned(dense),
        sparse=weights,
        sparse_own=own.astype(np.uint32),
        sparse_earlier=earlier.astype(np.uint32),
        parameter=parameter_of_each_effect(model).astype(np.uint32),
    )


def in_model_order(places: list[Place], of_each_term: list[Floats]) -> Floats:
    """Join arrays that have a row for each of a term's sds."""
    order = sorted(range(len(places)), key=lambda t: places[t].blocks.sds.start)
    return np.concatenate([of_each_term[t] for t in order])


def _entries(matrix: Any) -> tuple[Any, Any, Floats]:
    """Rows, columns and values, interleaved so that neighbours do not queue up at one sum."""
    entries = matrix.tocoo()
    order = np.argsort(np.arange(entries.nnz) % (entries.nnz // 16 + 1), kind="stable")
    return entries.row[order], entries.col[order], entries.data[order]


def _score(each: Conditional, place: Place, mode: Floats, p: int) -> Floats:
    """Such that the effects' conditional mean is at the mode when the earlier values are."""
    effects = rotated(None if each.rotation is None else each.rotation.T, mode[place.effects])
    own = by_level(each.information + np.diag(each.sds**-2.0), effects)
    earlier = each.to_coefficients[:, :p] @ mode[:p]
    return np.asarray(own + earlier + each.to_effects @ mode[p : place.effects.start])


def _axes(fit: Fit, places: list[Place]) -> Axes:
    """A move along the axes is offset by a move K in the effects.

    Their prior gives it the precision K'K / sd**2. That is also the share of its variance that is
    proportional to sd**2. With the levels' own noise, it is the precision from comparing them.
    """
    p = len(fit.axes)
    moves = back_substitute(fit.conditionals, np.vstack([fit.axes, np.zeros(p)]))
    precision, offsets = np.zeros((p, p)), []
    for place, each in zip(places, fit.conditionals, strict=True):
        levels, columns = place.term.shape
        move = rotated(None if each.rotation is None else each.rotation.T, moves[place.effects])
        variance = each.sds.repeat(levels)[:, None] ** 2
        information = each.information.diagonal(axis1=1, axis2=2).T.reshape(-1, 1)
        precision += move.T @ (move / variance * (1.0 + 1.0 / (variance * information + 1e-9)))
        offsets.append(move.reshape(columns, levels, p) / each.sds[:, None, None])
    between, turn = np.linalg.eigh(precision)
    directions = (fit.axes @ turn).T
    between = np.clip(np.minimum(between, 1.0 - directions**2 @ fit.prior_precision), 0.0, 1.0)
    shares = in_model_order(places, [np.sum((move @ turn) ** 2, axis=1) for move in offsets])
    shares /= np.maximum(between, shares.sum(axis=0)) * (1 + 1e-12) + math.ulp(1.0)
    sds = in_model_order(places, [each.sds for each in fit.conditionals])
    growth = shares / sds[:, None] ** 2
    return Axes(fit.mode[:p], directions.flatten(), between, 1 - shares.sum(0), growth.flatten())
