"""The posterior given `theta`, when a Gaussian site stands in for each row's likelihood.

Write x for the outer unknowns and z[j] for inner level j's standard-normal effects. The log density
is quadratic, and no two levels meet in it:

    h'x - x'A x / 2  +  the sum over j of  (b[j] - C[j] x)'z[j] - z[j]'M[j] z[j] / 2

So z[j] given x is Normal(M[j]^-1 (b[j] - C[j] x), M[j]^-1). Integrating it out leaves x with the
precision A - sum C'M^-1 C (the Schur complement) and the shift h - sum C'M^-1 b.
"""

from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.reference import hyperparameters
from compare.reference.design import Design, Factor

_ROUNDING = 1e-13  # of the diagonal, which keeps a Schur complement positive definite


@dataclass(frozen=True, eq=False)
class Sites:
    """Each row's log likelihood as a parabola in its log-odds, with this `gradient` at `logodds`.

    Each coefficient's prior is a normal about its own location, of `prior_precision`.
    """

    logodds: Floats
    gradient: Floats
    precision: Floats
    prior_precision: Floats

    def gradient_at(self, logodds: Floats) -> Floats:
        return self.gradient - self.precision * (logodds - self.logodds)


@dataclass(frozen=True, eq=False)
class Moments:
    """Means and (co)variances. `z` and `z_covariances` go by factor, and then by level."""

    coefficients: Floats
    covariance: Floats
    z: list[Floats]
    z_covariances: list[Floats]
    logodds: Floats
    logodds_variances: Floats


@dataclass(frozen=True, eq=False)
class Elimination:
    """z[j] given x is Normal(means[j] - gains[j] x, covariances[j]), and x is left with
    `precision` and `shift`. These lack the prior of the outer effects, which are not yet scaled."""

    means: Floats
    gains: Floats
    covariances: Floats
    precision: Floats
    shift: Floats


def level_roots(factor: Factor, sites: Sites, root: Floats) -> Floats:
    """Each level's W with W'W = M^-1, the covariance of its z given everything else.

    M^-1 itself would lose the digits that the Schur complement of a billion trials needs.
    """
    information = factor.matrix.T @ (sites.precision[:, None] * factor.columns)
    information = root.T @ information.reshape(len(factor.effects), *root.shape) @ root
    identity = np.eye(len(root))
    return np.linalg.inv(np.linalg.cholesky(information * (1 + _ROUNDING * identity) + identity))


def eliminate_inner(design: Design, sites: Sites, theta: Floats) -> Elimination:
    inner, outer, predictors = design.inner, design.outer_matrix, design.predictors
    root = hyperparameters.root(design.model, inner, theta)
    weighted_outer = outer * sites.precision[:, None]
    weighted_predictors = predictors * sites.precision[:, None]
    residuals = sites.gradient_at(design.offset)

    between = outer.T @ weighted_predictors
    a = np.block(
        [
            [(outer.T @ weighted_outer).toarray(), between],
            [between.T, predictors.T @ weighted_predictors + np.diag(sites.prior_precision)],
        ]
    )
    locations = np.array([prior.location for prior in design.model.coefficient_priors])
    h = np.append(outer.T @ residuals, residuals @ predictors + sites.prior_precision * locations)
    b = (inner.matrix.T @ residuals).reshape(inner.effects.shape) @ root
    c = np.hstack(
        [(inner.matrix.T @ weighted_outer).toarray(), inner.matrix.T @ weighted_predictors]
    )
    c = root.T @ c.reshape(*inner.effects.shape, design.n_outer)

    w = level_roots(inner, sites, root)
    b, c = np.vecdot(w, b[:, None]), w @ c
    stacked = c.reshape(inner.effects.size, design.n_outer)
    return Elimination(
        means=np.vecdot(w.mT, b[:, None]),
        gains=w.mT @ c,
        covariances=w.mT @ w,
        precision=a - stacked.T @ stacked + _ROUNDING * np.diag(np.diag(a)),
        shift=h - b.ravel() @ stacked,
    )


def exact_moments(design: Design, sites: Sites, theta: Floats) -> Moments:
    inner, effects = eliminate_inner(design, sites, theta), design.n_outer_effects
    roots = [hyperparameters.root(design.model, factor, theta) for factor in design.factors]
    outer = list(zip(design.outer, design.outer_blocks, roots[1:], strict=True))

    def scaled(array: Floats, transpose: bool = False) -> Floats:
        """`array @ R`, where x = R (each outer factor's z, the coefficients)."""
        result = array.copy()
        for factor, block, root in outer:
            part = array[..., block]
            by_level = part.reshape(-1, factor.effects.shape[1]) @ (root.T if transpose else root)
            result[..., block] = by_level.reshape(part.shape)
        return result

    precision = scaled(scaled(inner.precision).T)
    precision[np.diag_indices(effects)] += 1
    covariance = _inverse(precision)
    mean = covariance @ scaled(inner.shift)
    x, x_covariance = scaled(mean, True), scaled(scaled(covariance, True).T, True)

    # By the law of total covariance, from z[j] given x.
    inner_z = inner.means - inner.gains @ x
    z_with_x = -np.tensordot(inner.gains, x_covariance, axes=1)
    inner_covariances = inner.covariances - z_with_x @ inner.gains.mT
    columns, level = design.inner.columns @ roots[0], design.inner.level
    logodds = design.offset + design.outer_matrix @ x[:effects] + design.predictors @ x[effects:]

    places = [np.arange(effects)[block].reshape(f.effects.shape) for f, block, _ in outer]
    return Moments(
        coefficients=x[effects:],
        covariance=x_covariance[effects:, effects:],
        z=[inner_z, *(mean[each] for each in places)],
        z_covariances=[inner_covariances, *(covariance[p[..., None], p[:, None]] for p in places)],
        logodds=logodds + np.vecdot(columns, inner_z[level]),
        logodds_variances=_variances(design, columns, x_covariance, z_with_x, inner_covariances),
    )


def _inverse(precision: Floats) -> Floats:
    """In units of the diagonal, since predictors may differ in scale by any amount."""
    scales = np.outer(*[np.abs(np.diag(precision)) ** -0.5] * 2)
    return np.asarray(np.linalg.inv(precision * scales + _ROUNDING * np.eye(len(scales))) * scales)


def _variances(
    design: Design, columns: Floats, of_x: Floats, z_with_x: Floats, of_z: Floats
) -> Floats:
    """Of each row's log-odds, which sum three parts: its coefficients, outer effects and z."""
    effects, level = design.n_outer_effects, design.inner.level
    outer, places, predictors = design.outer_columns, design.outer_places, design.predictors

    with_coefficients = predictors @ of_x[effects:, effects:]
    if effects:
        with_coefficients += 2 * (design.outer_matrix @ of_x[:effects, effects:])
    with_outer = np.zeros(outer.shape)
    for column, place in zip(outer.T, places.T, strict=True):
        with_outer += column[:, None] * of_x[place[:, None], places]
    for index, column in enumerate(columns.T):
        with_coefficients += 2 * column[:, None] * z_with_x[level, index, effects:]
        with_outer += 2 * column[:, None] * z_with_x[level[:, None], index, places]
    total = np.vecdot(with_coefficients, predictors) + np.vecdot(with_outer, outer)
    total += np.einsum("rc,rcd,rd->r", columns, of_z[level], columns)
    return np.asarray(np.maximum(total, 0.0))
