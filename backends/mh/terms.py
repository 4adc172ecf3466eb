"""From a position to the values of a model with group terms, and the chain rule back.

The sds come first, then the coefficients given them, then each term given all before it. Each
step is triangular, so the log Jacobian is a sum over the steps.
"""

import math
from typing import Any, NamedTuple

from backends.mh import correlated
from backends.mh.compiled import inlined, part
from backends.mh.correlated import Correlated
from backends.mh.elementary import log
from backends.mh.groups import Groups
from backends.mh.levels import Levels, scalar_effects, scalar_gradient
from backends.mh.linear import add_dots, add_rows, add_sparse, assign, fill
from backends.mh.priors import log_prior, prior_gradient
from backends.model import Floats


class Workspace(NamedTuple):
    """One chain's. `shared` is every parameter but the effects, in the model's order."""

    position: Floats
    d_position: Floats
    values: Floats
    d_values: Floats
    shared: Floats
    block: Floats
    along: Floats
    d_along: Floats
    variance: Floats
    score: Floats
    root: Floats
    turned: Floats
    trend: Floats


@inlined
def _levels(groups: Groups, term: Any, work: Workspace) -> Levels:
    size, shift = term.levels * term.columns, len(work.position) - len(work.values)
    own = slice(term.start, term.start + size)
    matrix = slice(term.information, term.information + size * term.columns)
    noise = work.position[shift:][own]
    return Levels(groups.information[matrix], work.score[own], noise, work.root[matrix])


@inlined
def _axis_scale(between: float, variance: float) -> float:
    return 1.0 / math.sqrt(1.0 - between + between / variance)


@inlined
def fill_values(
    groups: Groups | None, extra: Correlated | None, work: Workspace, with_density: bool
) -> float:
    """Return the log Jacobian and the log prior of the terms. Without any, `groups` is None."""
    position, values, shared = work.position, work.values, work.shared
    if groups is None:
        assign(values, position)
        return 0.0
    axes, total = groups.axes, 0.0
    p = len(axes.centre)

    # 1. The sds.
    assign(work.variance, axes.noise)
    for s in range(len(groups.sd_unit)):
        rising = math.exp(position[p + s])
        sd = shared[p + s] = 0.5 * groups.sd_unit[s] * (rising - 1.0 / rising)
        for a in range(p):
            work.variance[a] += axes.growth[s * p + a] * sd**2
        if with_density:
            total += log_prior(groups.sd_prior, sd) + math.log(rising + 1.0 / rising)

    # 2. The coefficients.
    for a in range(p):
        scale = _axis_scale(axes.between[a], work.variance[a])
        work.along[a] = scale * position[a]
        if with_density:
            total += log(scale)
    assign(values[:p], axes.centre)
    add_rows(values[:p], axes.directions, work.along)

    # 3. Each term's score given the earlier values, its effects, and their rotation.
    for term in groups.terms:
        levels, n, k = _levels(groups, term, work), term.levels, term.columns
        assign(levels.score, groups.score[term.start :])
        add_rows(levels.score, groups.dense[term.dense :], values[: term.dense_rows])
        own, earlier = groups.sparse_own[term.sparse :], groups.sparse_earlier[term.sparse :]
        add_sparse(levels.score, own, earlier, groups.sparse[term.sparse :][: term.entries], values)
        effects = values[term.start : term.start + n * k]
        turned = work.turned[: n * k] if term.is_rotated else effects
        if k == 1:
            total += scalar_effects(levels, shared[term.sds], turned, with_density)
        else:
            sds, y = shared[term.sds : term.sds + k], position[term.correlations :]
            correlations = shared[term.correlations :]
            total += correlated.fill_effects(extra, levels, sds, y, correlations, turned)
        if term.is_rotated:
            fill(effects, 0.0)
            rotation = groups.rotations[term.rotation :]
            for c in range(k):
                add_rows(part(effects, c, n), rotation, part(turned, c, n))
    return total


@inlined
def fill_gradient(groups: Groups | None, extra: Correlated | None, work: Workspace) -> None:
    """From `d_values` to `d_position`, back through the steps of `fill_values`."""
    position, d_position, d_values = work.position, work.d_position, work.d_values
    if groups is None:
        assign(d_position, d_values)
        return
    axes, shared = groups.axes, work.shared
    p, shift = len(axes.centre), len(position) - len(d_values)

    # 3. Until step 1, the sds' places in `d_position` hold the gradient in the sds themselves.
    for t in range(len(groups.terms) - 1, -1, -1):
        term = groups.terms[t]
        levels, n, k = _levels(groups, term, work), term.levels, term.columns
        d_effects = d_values[term.start : term.start + n * k]
        d_noise = d_position[shift + term.start : shift + term.start + n * k]
        gradient = work.turned[: n * k] if term.is_rotated else d_effects
        if term.is_rotated:
            fill(gradient, 0.0)
            rotation = groups.rotations[term.rotation :]
            for c in range(k):
                add_dots(part(gradient, c, n), rotation, part(d_effects, c, n))
        if k == 1:
            d_position[term.sds] = scalar_gradient(levels, shared[term.sds], gradient, d_noise)
        else:
            sds, y = shared[term.sds : term.sds + k], position[term.correlations :]
            gradients = d_position[term.sds :], d_position[term.correlations :], d_noise, gradient
            correlated.fill_gradient(extra, levels, sds, y, gradients)
        add_dots(d_values[: term.dense_rows], groups.dense[term.dense :], gradient)
        own, earlier = groups.sparse_own[term.sparse :], groups.sparse_earlier[term.sparse :]
        add_sparse(d_values, earlier, own, groups.sparse[term.sparse :][: term.entries], gradient)

    # 2. `d_along` is reused for the gradient in each axis's variance.
    fill(work.d_along, 0.0)
    add_dots(work.d_along, axes.directions, d_values[:p])
    for a in range(p):
        scale = _axis_scale(axes.between[a], work.variance[a])
        d_position[a] = scale * work.d_along[a]
        d_log_scale = 1.0 + d_position[a] * position[a]
        work.d_along[a] = d_log_scale * 0.5 * axes.between[a] * (scale / work.variance[a]) ** 2

    # 1.
    for s in range(len(groups.sd_unit)):
        sd, unit = shared[p + s], groups.sd_unit[s]
        d_sd = d_position[p + s] + prior_gradient(groups.sd_prior, sd)
        for a in range(p):
            d_sd += 2.0 * sd * axes.growth[s * p + a] * work.d_along[a]
        stretch = math.sqrt(unit**2 + sd**2)  # unit * cosh(position)
        d_position[p + s] = d_sd * stretch + sd / stretch
