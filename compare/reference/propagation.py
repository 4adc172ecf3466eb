"""Expectation propagation given `theta`: refit each row's Gaussian site to the current moments.

A site is right when swapping it for the row's true likelihood changes neither the mean nor the
variance of that row's log-odds (Minka, 2001). A Laplace fit would match the mode instead, and over
hundreds of skewed effects that difference ruins importance weights.
"""

import numpy as np
from scipy import special

from backends.model import Floats
from compare.reference.design import Design
from compare.reference.factorized import factorized_moments
from compare.reference.gaussian import Moments, Sites, exact_moments

_NODES, _WEIGHTS = special.roots_hermitenorm(11)
_NARROW = 0.2  # a variance of the log-odds below which a Taylor series does as well as the nodes
_LONGEST_MOVE = 2.0  # of the log-odds in one step, since Newton's method can overshoot


def first_sites(design: Design) -> Sites:
    """Expanded about the observed log-odds, where a GLM's fit starts."""
    logodds = np.log((design.successes + 0.5) / (design.trials - design.successes + 0.5))
    scales = np.array([prior.scale for prior in design.model.coefficient_priors])
    locations = np.array([prior.location for prior in design.model.coefficient_priors])
    return Sites(logodds, *_by_series(design, logodds, 0.0), _priors(design, locations, scales**2))


def propagate(
    design: Design, sites: Sites, theta: Floats, most_sweeps: int = 12, tolerance: float = 0.003
) -> tuple[Sites, Moments]:
    """Refit all the sites at once, until no row's log-odds move by `tolerance` of their sd."""
    moments_of = exact_moments
    if design.is_too_large:  # where the fit is rough anyway
        moments_of, tolerance = factorized_moments, 0.05
    moments, damping = moments_of(design, sites, theta), 1.0
    last_moves = np.zeros(len(design.trials))
    for _ in range(most_sweeps):
        sites = _updated(design, sites, moments, damping)
        moments = moments_of(design, sites, theta)
        moves = (moments.logodds - sites.logodds) / np.sqrt(moments.logodds_variances + 1e-20)
        if np.abs(moves).max() < tolerance * damping:
            break
        if moves @ last_moves < -0.5 * last_moves @ last_moves:  # the rows overshoot together
            damping = max(damping * 0.6, 0.05)
        last_moves = moves
    return sites, moments


def _updated(design: Design, sites: Sites, moments: Moments, damping: float) -> Sites:
    logodds, variances = _limited(design, sites.logodds, moments), moments.logodds_variances
    gradient, precision = _by_series(design, logodds, np.minimum(variances, _NARROW))

    wide = np.flatnonzero(variances > _NARROW)
    old_gradient, old_precision = sites.gradient_at(logodds)[wide], sites.precision[wide]
    successes, trials, sds = design.successes[wide], design.trials[wide], np.sqrt(variances[wide])
    offsets = _NODES[:, None] * sds
    nodes = logodds[wide] + offsets
    exact = trials * special.log_expit(nodes) - (trials - successes) * nodes
    site = (old_gradient - old_precision * offsets / 2) * offsets
    tilted = special.softmax(np.log(_WEIGHTS)[:, None] + exact - site, axis=0)
    shift = _NODES @ tilted
    shrinkage = np.maximum(_NODES**2 @ tilted - shift**2, 0.2)

    # The site's precision changes by as much as the marginal's must, within what a row can hold.
    change = np.clip(old_precision + (1 / shrinkage - 1) / sds**2, 0, trials / 4) - old_precision
    new_gradient = old_gradient + shift * (1 / sds + sds * change)
    new_gradient = np.clip(new_gradient, successes - trials, successes)
    precision[wide] = old_precision + damping * change
    gradient[wide] = old_gradient + damping * (new_gradient - old_gradient)
    prior_precision = _priors(design, moments.coefficients, np.diag(moments.covariance))
    return Sites(logodds, gradient, precision, prior_precision)


def _limited(design: Design, start: Floats, moments: Moments) -> Floats:
    """Towards the new means. Moves within the flat ends of a row's likelihood do not count."""
    flat = 8 + np.log1p(design.trials)
    moves = np.abs(np.clip(moments.logodds, -flat, flat) - np.clip(start, -flat, flat))
    longest = np.max(moves / np.sqrt(1 + np.minimum(moments.logodds_variances, 9)))
    return np.asarray(start + (moments.logodds - start) / max(longest / _LONGEST_MOVE, 1))


def _by_series(design: Design, logodds: Floats, variances: Floats | float) -> tuple[Floats, Floats]:
    """The log likelihood's gradient and curvature, averaged to first order in the variance."""
    p, q = special.expit(logodds), special.expit(-logodds)
    curvature = design.trials * p * q
    gradient = design.successes * q - (design.trials - design.successes) * p
    return (
        gradient - variances / 2 * curvature * (q - p),
        curvature * (1 + variances / 2 * (1 - 6 * p * q)),
    )


def _priors(design: Design, means: Floats, variances: Floats) -> Floats:
    """The precision of the normal that pulls as hard as each prior does, at a typical distance.

    That is exact for a normal prior, and the EM step for a Student-t.
    """
    result = np.empty(len(means))
    for prior, block in design.model.prior_blocks:
        distance = np.sqrt((means[block] - prior.location) ** 2 + np.abs(variances[block]))
        distance += 1e-3 * prior.scale
        result[block] = -prior.gradient(prior.location + distance) / distance
    return np.maximum(result, 1e-100)
