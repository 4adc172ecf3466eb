"""The features of one parameter that are tested, and their laws for a correct sampler.

Each draw is first turned into a normal score through the reference's CDF. For a correct sampler
the scores are standard normal whatever the posterior's shape, so one set of tests serves all.
"""

import numpy as np
from scipy import special

from backends.model import Floats

FEATURES = ("location", "spread", "lower tail", "upper tail", "far lower tail", "far upper tail")
TAIL_PROBABILITIES = np.array([0.05, 0.95, 0.005, 0.995])  # where the four tails start
_TAIL_MASSES = np.minimum(TAIL_PROBABILITIES, 1 - TAIL_PROBABILITIES)[:, None]

# Scores stop here, so that neither one wild draw nor the reference's last digits weigh much.
_CLIP = 3.5
_CLIPPED_MASS = float(special.ndtr(-_CLIP))
_SQUARE = float(special.gammainc(1.5, _CLIP**2 / 2)) + 2 * _CLIPPED_MASS * _CLIP**2

EXPECTED = np.vstack([[0.0], [_SQUARE], _TAIL_MASSES])
VARIANCE = np.vstack([[1.0], [2.0], _TAIL_MASSES * (1 - _TAIL_MASSES)])

# Shape is the share of the draws in each of these many cells of equal posterior mass.
CELL_COUNTS = (10, 100)

# An estimated ESS is about as uncertain as a variance from a sixth as many draws.
ESS_PER_DEGREE = 6.0


def feature_values(cdf: Floats) -> list[Floats]:
    """Each feature, draw by draw, from the reference's CDF at each draw."""
    scores = special.ndtri(np.clip(cdf, _CLIPPED_MASS, 1 - _CLIPPED_MASS))
    tails = [cdf < start if start < 0.5 else cdf > start for start in TAIL_PROBABILITIES]
    return [scores, scores**2, *tails]


def p_values(means: Floats, size: Floats, degrees: Floats) -> Floats:
    """Two-sided, for (feature, parameter) means worth `size` independent draws.

    Spread and tails use their own skewed laws: at the levels that 500 parameters call for, the
    normal approximation is far off. Student's t on `degrees` allows for `size` being an estimate.
    """
    one_sided = np.empty_like(means)
    one_sided[0] = special.ndtr(-np.abs(means[0]) * np.sqrt(size[0]))
    shape, observed = size[1] / 2, size[1] / 2 * means[1] / _SQUARE
    one_sided[1] = np.minimum(special.gammainc(shape, observed), special.gammaincc(shape, observed))
    one_sided[2:] = _binomial_tail(means[2:], _TAIL_MASSES, size[2:])
    return _two_sided(one_sided, degrees)


def share_p_values(shares: Floats, mass: float, size: Floats, degrees: Floats) -> Floats:
    """The same for the shares of the draws in cells that each hold this `mass`."""
    return _two_sided(_binomial_tail(shares, mass, size), degrees)


def _binomial_tail(shares: Floats, mass: Floats | float, size: Floats) -> Floats:
    inside, outside = size * shares, size * (1 - shares)
    fewer = special.betainc(outside + 1e-9, inside + 1, 1 - mass)
    return np.asarray(np.minimum(fewer, special.betainc(inside + 1e-9, outside + 1, mass)))


def _two_sided(one_sided: Floats, degrees: Floats) -> Floats:
    deviates = special.ndtri(np.clip(one_sided, 1e-300, 0.5))
    return np.asarray(2 * special.stdtr(degrees, deviates))


def smallest_shift(level: float, size: Floats, degrees: Floats) -> Floats:
    """The shift in location, in posterior sds, whose p-value would be `level`."""
    return np.asarray(-special.stdtrit(degrees, level / 2) / np.sqrt(size))
