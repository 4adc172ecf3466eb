"""Gaussian moments for a model too large for a dense matrix over its outer unknowns.

The means are exact, by conjugate gradients. The covariances treat the factors one at a time.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from backends.model import Floats
from compare.reference import hyperparameters
from compare.reference.design import Design
from compare.reference.gaussian import Moments, Sites, exact_moments, level_roots


def factorized_moments(design: Design, sites: Sites, theta: Floats) -> Moments:
    factors, predictors = design.factors, design.predictors
    roots = [hyperparameters.root(design.model, factor, theta) for factor in factors]
    whitenings = (level_roots(f, sites, root) for f, root in zip(factors, roots, strict=True))
    given_others = [w.mT @ w for w in whitenings]
    information = (predictors.T * sites.precision) @ predictors + np.diag(sites.prior_precision)
    given_effects = np.linalg.pinv(information, hermitian=True)
    ends = np.cumsum([factor.effects.size for factor in factors])

    def split(vector: Floats) -> tuple[list[Floats], Floats]:
        *z, coefficients = np.split(vector, ends)
        return [a.reshape(f.effects.shape) for a, f in zip(z, factors, strict=True)], coefficients

    def logodds_of(vector: Floats) -> Floats:
        z, coefficients = split(vector)
        parts = (f.matrix @ (a @ r.T).ravel() for f, a, r in zip(factors, z, roots, strict=True))
        return np.asarray(sum(parts, predictors @ coefficients))

    def transposed(by_row: Floats) -> Floats:
        sums = ((factor.matrix.T @ by_row).reshape(factor.effects.shape) for factor in factors)
        return np.concatenate(
            [*map(np.matmul, sums, roots, strict=True), by_row @ predictors], axis=None
        )

    prior = np.append(np.ones(ends[-1]), sites.prior_precision)
    locations = np.append(np.zeros(ends[-1]), [p.location for p in design.model.coefficient_priors])

    def times_precision(vector: Floats) -> Floats:
        return transposed(sites.precision * logodds_of(vector)) + prior * vector

    def precondition(vector: Floats) -> Floats:
        z, coefficients = split(vector)
        parts = (np.vecdot(v, a[:, None]) for v, a in zip(given_others, z, strict=True))
        return np.concatenate([*parts, given_effects @ coefficients], axis=None)

    shape = len(prior), len(prior)
    mean, _ = cg(
        LinearOperator(shape, times_precision, dtype=float),
        transposed(sites.gradient_at(design.offset)) + prior * locations,
        M=LinearOperator(shape, precondition, dtype=float),
        rtol=1e-4,
        maxiter=100,
    )

    # In a balanced crossing, what each factor adds to the coefficients' covariance just adds up.
    alone = [exact_moments(replace(design, inner=f, outer=()), sites, theta) for f in factors]
    covariance = given_effects + sum(each.covariance - given_effects for each in alone)
    shared = np.vecdot(predictors @ given_effects, predictors)
    variances = shared + sum(each.logodds_variances - shared for each in alone)
    z, coefficients = split(mean)
    z_covariances = [each.z_covariances[0] for each in alone]
    logodds = design.offset + logodds_of(mean)
    return Moments(coefficients, covariance, z, z_covariances, logodds, np.maximum(variances, 0))
