"""Has the sample missed a peak? Its weights cannot tell, since no point of it lies there.

A heavy-tailed prior that conflicts with the data can leave a coefficient with two peaks, one near
each. The prior times a normal fit of what the data say shows them both.
"""

import numpy as np
from scipy import special

from backends.model import Floats, Model
from backends.priors import Prior
from compare.reference.fit import Fit

_LEAST_MASS = 2e-4
_MOST_ERROR = 10.0  # the factor by which the normal fit may be wrong about a peak's mass


def missed_peak(model: Model, fit: Fit, coefficients: Floats, weights: Floats) -> str | None:
    """The name of a coefficient whose other peak the weighted (point, coefficient) draws lack."""
    for j, prior in enumerate(model.coefficient_priors):
        precision, own = 1 / fit.moments.covariance[j, j], fit.sites.prior_precision[j]
        if prior.is_log_concave or not precision > own:
            continue
        # Dividing the fit by the normal that stood in for the prior leaves the data's part.
        distance = (fit.moments.coefficients[j] - prior.location) * precision / (precision - own)
        for valley, mass_below in _valleys(prior, distance, (precision - own) ** -0.5):
            is_below = coefficients[:, j] < valley
            expected = np.array([mass_below, 1 - mass_below])
            found = np.array([weights[is_below].sum(), weights[~is_below].sum()])
            if np.any((expected > _LEAST_MASS) & (found < expected / _MOST_ERROR)):
                return model.parameter_names[j]
    return None


def _valleys(prior: Prior, distance: float, sd: float) -> list[tuple[float, float]]:
    """Each local minimum of the prior times a normal this far from it, and the mass below it."""
    spread = np.sinh(np.linspace(-12, 12, 1201))
    offsets = np.union1d(prior.scale * spread, distance + sd * spread)
    offsets = offsets[np.diff(offsets, prepend=-np.inf) > 1e-3 * min(prior.scale, sd)]
    x = prior.location + offsets
    log_density = prior.log_density(x) - ((offsets - distance) / sd) ** 2 / 2
    cdf = np.cumsum(special.softmax(log_density + np.log(np.gradient(offsets))))
    is_rising = np.diff(log_density) > 0
    return [(x[i], cdf[i]) for i in 1 + np.flatnonzero(~is_rising[:-1] & is_rising[1:])]
