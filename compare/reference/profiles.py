"""A first guess at each hyperparameter's posterior, with its skew and any second peak."""

import math

import numpy as np
from scipy import special

from backends.model import Floats
from compare.reference import hyperparameters
from compare.reference.copula import LONG_TAILED, SCORES, extended
from compare.reference.design import Design
from compare.reference.fit import Fit, effect_moments

_REACH = 25.0  # of theta, on each side of its mode
_NORMAL_SHARE = 0.2


def theta_maps(design: Design, fit: Fit) -> Floats:
    """Each one's quantiles at the copula's SCORES: its profile mixed with a normal, widened."""
    widening = 1 + 0.3 / math.sqrt(max(len(fit.theta), 1))
    modes, spreads = fit.theta[:, None], widening * fit.theta_sds[:, None]
    edges = modes + spreads * np.sinh(np.linspace(-1, 1, 201) * np.arcsinh(_REACH / spreads))
    middles, log_widths = (edges[:, 1:] + edges[:, :-1]) / 2, np.log(np.diff(edges))
    profiles = np.empty(middles.shape)
    _fill_in_sds(design, fit, middles, profiles)
    _fill_in_correlations(design, fit, middles, profiles)
    normals = -(((middles - modes) / spreads) ** 2) / 2
    masses = (1 - _NORMAL_SHARE) * special.softmax(profiles / widening**2 + log_widths, axis=1)
    masses += _NORMAL_SHARE * special.softmax(normals + log_widths, axis=1)

    maps, knots = np.empty((len(modes), len(SCORES))), SCORES[np.abs(SCORES) <= 4]
    for j in range(len(maps)):
        quantiles = np.interp(special.ndtr(knots), np.append(0, np.cumsum(masses[j])), edges[j])
        maps[j] = extended(LONG_TAILED, knots, quantiles)
    return maps


def _fill_in_sds(design: Design, fit: Fit, log_sds: Floats, profiles: Floats) -> None:
    """An effect's posterior over its prior is a Gaussian likelihood exp(r t - P t^2 / 2) of
    t = effect / sd. With the prior's variance multiplied by v, its integral is
    exp(r^2 v / (1 + P v) / 2) / sqrt(1 + P v).
    """
    for factor, (means, sds) in zip(design.factors, effect_moments(design, fit), strict=True):
        for column, place in enumerate(hyperparameters.sd_places(design.model, factor)):
            sd = math.exp(fit.theta[place])
            precision = np.maximum((sd / sds[:, column]) ** 2 - 1, 1e-12)
            r_squared = (means[:, column] * sd / sds[:, column] ** 2) ** 2
            profile = hyperparameters.log_sd_prior(design.model, log_sds[place])
            for point, v in enumerate(np.exp(2 * log_sds[place]) / sd**2):
                widened = 1 + precision * v
                profile[point] += np.sum(r_squared * v / widened - np.log(widened)) / 2
            profiles[place] = fit.stiffness[place] * profile


def _fill_in_correlations(design: Design, fit: Fit, y: Floats, profiles: Floats) -> None:
    """The likelihood levels off as r = tanh(y) nears 1, which leaves the prior's own long tail.

    So it is taken as a parabola in r, with the gradient and curvature that it has at the mode.
    """
    prior = design.model.priors.correlation
    for term in range(len(design.model.terms)):
        here = hyperparameters.blocks(design.model, term)[1]
        mode, r = fit.theta[here], np.tanh(fit.theta[here])
        gradient = -prior.gradient(mode)
        curvature = fit.theta_sds[here] ** -2 - prior.curvature(mode) - 2 * r * gradient
        moves = (np.tanh(y[here].T) - r) * np.cosh(mode) ** 2
        log_likelihood = gradient * moves - np.maximum(curvature, 0) * moves**2 / 2
        profiles[here] = (prior.log_density(y[here].T) + log_likelihood).T
