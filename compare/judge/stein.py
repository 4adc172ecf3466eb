"""Tests of the joint distribution that need only the gradient g of the log density.

Integration by parts gives E[g] = 0 and E[(x - m) g'] = -I for any fixed point m (Stein 1972).
Draws with the right marginals and the wrong dependence break the second. Neither needs an
accurate reference, which only supplies m. They can miss a region that a sampler skips, so they
add to the reference's tests and never stand in for them.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from backends.model import Floats, Integers, Model
from compare.judge.batch_means import Estimate, estimate_from
from compare.judge.blocks import Block, blocks_of
from compare.reference import Reference

_PAIRED = 64  # the first parameters are tested in pairs, and so are all but the effects
_NONLINEAR = 12  # the first parameters are also tested beyond their correlations
_ROW_BUDGET, _FEWEST_POINTS = 1e8, 1000  # gradients times rows, beyond which draws are thinned
_AT_A_TIME = 2**21  # values
_UNSEEN_DRAWS = 3.0


@dataclass(frozen=True, eq=False)
class SteinSummary:
    """Every mean is 0 for a correct sampler. `pooled` is (statistic, block): see `_by_block`.

    `nonlinear` is (statistic, parameter, parameter): see `_nonlinear_factors`.
    `covariance` is that of the paired parameters' draws, in the data's units.
    """

    gradient: Estimate
    pairs: Estimate
    pooled: Estimate
    nonlinear: Estimate
    blocks: list[Block]
    covariance: Floats
    gradient_sds: Floats


def summarize_gradients(
    flat: Floats,
    model: Model,
    reference: Reference,
    edges: Integers,
    copies: Floats,
    rounding: float,
) -> SteinSummary | None:
    """`flat` is (draw, parameter). `rounding` is the sd of its rounding error, in posterior sds."""
    cost = len(model.trials) * (1 + len(model.terms) + model.n_predictors / 20)
    stride = math.ceil(len(flat) / max(_ROW_BUDGET / cost, _FEWEST_POINTS))
    flat, copies, edges = flat[::stride], copies[::stride], np.unique(-(-edges // stride))
    shared = model.term_blocks[0].effects.start if model.terms else model.dimension
    paired, blocks = (
        min(max(shared, _PAIRED), model.dimension),
        blocks_of(model, model.parameter_names),
    )
    means = np.array([[reference.marginals[name].mean for name in model.parameter_names]])
    centre = np.nan_to_num(_unconstrained(means, model), posinf=0.0, neginf=0.0)

    x, g = np.empty((2, len(flat), paired))
    pooled, step = np.empty((len(flat), 2, len(blocks))), max(_AT_A_TIME // model.dimension, 1)
    for start in range(0, len(flat), step):
        rows = slice(start, start + step)
        points = _unconstrained(flat[rows], model)
        with np.errstate(all="ignore"):
            gradients = model.log_density_and_gradient(points)[1]
        points -= centre
        # An sd that a file rounded to 0 has no gradient. Such a draw is left out.
        lost: Any = ~(np.abs(points) + np.abs(gradients) < 1e50).all(axis=1)
        points[lost], gradients[lost] = 0.0, 0.0
        x[rows], g[rows] = points[:, :paired], gradients[:, :paired]
        pooled[rows] = _by_block(points, gradients, blocks) * ~lost[:, None, None]
    kept = np.count_nonzero(g, axis=1) > 0
    if kept.mean() < 0.9 or x.std(axis=0).min() < 1e-100:
        return None  # the marginal tests or the diagnostics will say why

    covariance = np.atleast_2d(np.cov(flat[:, :paired].T))
    allowance = _allowance(flat, model, edges)
    if rounding:  # it matters in a funnel's neck, and along the posterior's narrowest direction
        if model.terms:
            allowance += rounding
        allowance += rounding**2 * np.max(np.diag(covariance) * np.diag(np.linalg.pinv(covariance)))
    batches = [slice(*ends) for ends in pairwise(edges)]
    identity = np.eye(paired)

    def estimate(sums: list[Floats], weighted_squares: Floats, size: Floats | float) -> Estimate:
        found = estimate_from(np.stack(sums, axis=-1), edges)
        if_independent = (weighted_squares / len(x) - found.mean**2 * copies.mean()) / len(x)
        variance = 1.2 * np.maximum(found.variance, if_independent) + (allowance * size) ** 2
        return replace(found, variance=variance)

    steps, responses = _nonlinear_factors(x[:, :_NONLINEAR], g[:, :_NONLINEAR], kept)
    others = 1 - np.eye(steps.shape[2])

    def with_total(sums: Floats) -> Floats:
        """No identity holds on the diagonal, so its first cell is used for the mean of the rest."""
        sums = sums * others
        sums[:, 0, 0] = sums.sum(axis=(1, 2)) / others.size
        return sums

    return SteinSummary(
        estimate([g[b].sum(axis=0) for b in batches], copies @ g**2, g.std(axis=0)),
        estimate(
            [x[b].T @ g[b] + identity * kept[b].sum() for b in batches],
            (x.T**2 * copies) @ g**2 - identity * copies.sum(),
            np.maximum(np.outer(x.std(axis=0), g.std(axis=0)), identity),
        ),
        estimate(
            [pooled[b].sum(axis=0) for b in batches],
            np.tensordot(copies, pooled**2, 1),
            np.maximum(pooled.std(axis=0), 3 if rounding > 0 else 0),
        ),
        estimate(
            [with_total(steps[:, b].mT @ responses[:, b]) for b in batches],
            others * (copies @ responses**2)[:, None],
            np.maximum(responses.std(axis=1), 1.0)[:, None],
        ),
        blocks,
        covariance,
        g.std(axis=0),
    )


def _unconstrained(values: Floats, model: Model) -> Floats:
    scaled = values.copy()
    model.from_data_units(scaled)
    return model.unconstrain(scaled)


def _by_block(x: Floats, g: Floats, blocks: list[Block]) -> Floats:
    """The second identity, averaged over a block's members, and along their common direction."""
    result = np.empty((len(x), 2, len(blocks)))
    for index, block in enumerate(blocks):
        own_x, own_g = x[:, block.members], g[:, block.members]
        result[:, 0, index] = np.mean(own_x * own_g, axis=1) + 1
        result[:, 1, index] = own_x.mean(axis=1) * own_g.sum(axis=1) + 1
    return result


def _nonlinear_factors(x: Floats, g: Floats, kept: Any) -> tuple[Floats, Floats]:
    """Two (statistic, draw, parameter) arrays, whose products show a wrong copula.

    In whitened coordinates z, both identities still hold for z[j] when they are multiplied by a
    function of another z[i]. The functions here are steps, in the size and the sign of z[i].
    """
    own = np.atleast_2d(np.cov(x.T))
    root = np.linalg.cholesky(own + 1e-9 * np.diag(np.diag(own)))
    z, gradient = np.linalg.solve(root, (x - x.mean(axis=0)).T).T, g @ root
    size, spread = np.sign(np.abs(z) - 0.674), (z * gradient + 1) * kept[:, None]
    return np.stack([size, size, np.sign(z)]), np.stack([gradient, spread, spread])


def _allowance(values: Floats, model: Model, edges: Integers) -> float:
    """What a few unseen draws could add to a standardized mean.

    Where a row's log-odds range over hundreds, as under separation, its gradient is all but 0
    except on a thin wall. A correct sampler may never touch the wall, whose rare, large
    gradients balance all the others.
    """
    some = values[:: max(len(values) // 32, 1)].copy()
    model.from_data_units(some)
    widest = float(model.logodds(some)[:, model.trials > 0].std(axis=0).max(initial=0.0))
    return _UNSEEN_DRAWS * widest / min(len(values), 25 * (len(edges) - 1))
