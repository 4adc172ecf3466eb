"""Where the posterior lies: the mode of `theta`, and a Gaussian fit of everything else there.

A fit shapes the importance proposal, so no verdict rests on it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from backends.model import Floats
from compare.reference import hyperparameters
from compare.reference.design import Design
from compare.reference.gaussian import Moments, Sites
from compare.reference.propagation import first_sites, propagate

_MOST_STEPS, _LONGEST_STEP = 30, 1.0  # of theta
_TOLERANCE = 0.05  # posterior sds, for the last step
_DIFFERENCE = 1e-4  # of theta, for numerical derivatives
_MOST_DIFFERENCES = 40


@dataclass(frozen=True, eq=False)
class Fit:
    """`stiffness` is how much of theta's precision remains once the sites may follow it."""

    theta: Floats
    theta_covariance: Floats
    stiffness: Floats
    sites: Sites
    moments: Moments

    @property
    def theta_sds(self) -> Floats:
        return np.sqrt(np.diag(self.theta_covariance))


def fit_posterior(design: Design, start: Fit | None = None) -> Fit:
    """Quasi-Newton steps on `theta`, with expectation propagation at each.

    They start from the Fisher information under fixed sites. For small groups that overstates the
    curvature several times over, and the BFGS updates correct it.
    """
    model = design.model
    theta = np.zeros(hyperparameters.count(model))
    theta[: hyperparameters.n_sds(model)] = min(0.0, math.log(30 * model.priors.group_sd.scale))
    theta, sites = (start.theta, start.sites) if start else (theta, first_sites(design))
    sites, moments = propagate(design, sites, theta, most_sweeps=60)
    gradient, fisher = _score(design, theta, moments)
    curvature = fisher

    for _ in range(_MOST_STEPS if len(theta) else 0):
        step = np.asarray(np.linalg.solve(curvature, gradient), np.float64)
        if step @ gradient < _TOLERANCE**2:
            break
        excess = np.abs(step).max() / _LONGEST_STEP
        step /= max(excess, 1)
        theta, before = theta + step, gradient
        sites, moments = propagate(design, sites, theta)
        gradient, fisher = _score(design, theta, moments)
        curvature = fisher if excess > 1 else _bfgs(curvature, step, before - gradient)

    if not design.is_too_large:
        curvature = _curvature(design, sites, theta, gradient, fisher)
    covariance = np.asarray(np.linalg.inv(curvature), np.float64)
    stiffness = np.minimum(np.diag(np.linalg.inv(fisher)) / np.diag(covariance), 1)
    return Fit(theta, covariance, stiffness, sites, moments)


def _bfgs(curvature: Floats, step: Floats, fall: Floats) -> Floats:
    """With Powell's damping, which keeps it positive definite."""
    expected = curvature @ step
    ratio = (fall @ step) / (expected @ step)
    if ratio < 0.2:
        fall = expected + 0.8 / (1 - ratio) * (fall - expected)
    lost = np.outer(expected, expected) / (expected @ step)
    return np.asarray(curvature - lost + np.outer(fall, fall) / (fall @ step))


def _curvature(
    design: Design, sites: Sites, theta: Floats, gradient: Floats, fisher: Floats
) -> Floats:
    """By differences of the gradient over about an sd, kept within reason of `fisher`."""
    if not 0 < len(theta) <= _MOST_DIFFERENCES:
        return fisher
    steps, columns = np.minimum(2 / np.sqrt(np.diag(fisher)), 0.25), []
    for step in np.diag(steps):
        _, moments = propagate(design, sites, theta + step)
        columns.append((gradient - _score(design, theta + step, moments)[0]) / step.max())
    found = np.array(columns)
    ratios, vectors = linalg.eigh((found + found.T) / 2, fisher)
    least = np.maximum(0.03, 0.7 * np.sum(vectors**2, axis=0))  # no sd much over 1
    directions = fisher @ vectors
    return np.asarray((directions * np.clip(ratios, least, 1.5)) @ directions.T)


def _score(design: Design, theta: Floats, moments: Moments) -> tuple[Floats, Floats]:
    """The gradient and the Fisher information of theta's log posterior.

    Let a change in theta[k] change a level's covariance by `root @ E[k] @ root.T`, and let its z
    have posterior mean m and covariance V. By Fisher's identity the level adds
    tr(E[k] (m m' + V - I)) / 2 to the gradient, and tr(E[k] (I - V) E[l] (I - V)) / 2 to the
    information.
    """
    model, nudges = design.model, _DIFFERENCE * np.eye(len(theta))
    above, at, below = (hyperparameters.log_prior(model, theta + s * nudges) for s in (1, 0, -1))
    gradient = (above - below) / (2 * _DIFFERENCE)
    # Where an sd may be 0, its Jacobian curves the posterior though the information vanishes.
    information = np.diag(np.maximum((2 * at - above - below) / _DIFFERENCE**2, 0.0) + 1.5)

    for factor, z, covariances in zip(
        design.factors, moments.z, moments.z_covariances, strict=True
    ):
        root, identity = hyperparameters.root(model, factor, theta), np.eye(z.shape[1])
        nudged = np.linalg.solve(root, hyperparameters.root(model, factor, theta + nudges))
        changes = (nudged + nudged.mT - 2 * identity) / _DIFFERENCE
        learned = identity - covariances
        gradient += np.tensordot(changes, z.T @ z - learned.sum(axis=0)) / 2
        pairs = np.tensordot(learned, learned, axes=(0, 0))
        information += np.einsum("kab,bcda,lcd->kl", changes, pairs, changes, optimize=True) / 2
    return gradient, information


def effect_moments(design: Design, fit: Fit) -> list[tuple[Floats, Floats]]:
    """For each factor, the means and sds of its effects, as (levels, columns)."""
    result = []
    for factor, z, covariances in zip(
        design.factors, fit.moments.z, fit.moments.z_covariances, strict=True
    ):
        root = hyperparameters.root(design.model, factor, fit.theta)
        variances = np.einsum("ca,lab,cb->lc", root, covariances, root)
        result.append((z @ root.T, np.sqrt(np.maximum(variances, 1e-300))))
    return result
