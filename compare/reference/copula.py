"""A distribution that can learn skew and heavy tails: correlated scores, each through its own map.

The scores are a defensive mixture (Hesterberg, 1995): most are normal, some are wider, which evens
out the largest importance weights, and a few are Student-t, which bounds them. Each map is
piecewise linear.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import interpolate, special, stats

from backends.model import Floats

_SPACING = 0.125
SCORES = np.arange(-8, 8 + _SPACING, _SPACING)
# A logistic likelihood and a log sd both have exponential tails, which a normal's would not cover.
_BEYOND = np.maximum(np.abs(SCORES) - 2.5, 0)
LONG_TAILED = SCORES + np.sign(SCORES) * (np.sinh(_BEYOND) - _BEYOND)

_WIDE_SHARE, _STUDENT_SHARE, _DEGREES = 3 / 16, 1 / 32, 3.0
_MOST_SOBOL = 10  # later coordinates of a short Sobol sequence are strongly correlated in pairs
_KNOTS = np.array([-2.4, -1.6, -0.8, 0.0, 0.8, 1.6, 2.4])


@dataclass(frozen=True, eq=False)
class Copula:
    """`maps[j]` holds coordinate j's value at each of SCORES."""

    maps: Floats
    correlation: Floats

    @property
    def wide_variance(self) -> float:
        """It puts the squared radius about two of its usual sds further out."""
        return 1 + 3 / math.sqrt(len(self.maps))

    def draw_scores(self, count: int, rng: np.random.Generator) -> Floats:
        """The first coordinates are scrambled Sobol points, whose error is below that of the
        random ones that ESS assumes. The Student-t scores come last."""
        even = min(len(self.maps), _MOST_SOBOL)
        uniforms = stats.qmc.Sobol(even + 1, rng=rng).random(count) + 2.0**-31  # never 0
        uniforms = uniforms[np.argsort(-uniforms[:, 0])]
        normals = special.ndtri(uniforms[:, 1:]), rng.normal(size=(count, len(self.maps) - even))
        scores = np.hstack(normals) @ np.linalg.cholesky(self.correlation).T
        choice = uniforms[:, 0]
        student = choice < _STUDENT_SHARE
        chi_squared = special.chdtri(_DEGREES, choice[student, None] / _STUDENT_SHARE)
        scores[student] *= np.sqrt(_DEGREES / chi_squared)
        scores[~student & (choice < _STUDENT_SHARE + _WIDE_SHARE)] *= math.sqrt(self.wide_variance)
        return np.asarray(scores)

    def transform(self, scores: Floats) -> tuple[Floats, Floats]:
        """The values, and their log density."""
        places = (scores - SCORES[0]) / _SPACING
        piece = np.clip(places.astype(np.intp), 0, len(SCORES) - 2)
        flat = piece + len(SCORES) * np.arange(len(self.maps))
        start = self.maps.take(flat)
        rise = self.maps.take(flat + 1) - start

        root = np.linalg.cholesky(self.correlation)
        size, independent = len(root), scores @ np.linalg.inv(root).T
        squares = np.vecdot(independent, independent)
        usual, wide = (
            math.log(share) - (size * math.log(math.tau * variance) + squares / variance) / 2
            for share, variance in (
                (1 - _WIDE_SHARE - _STUDENT_SHARE, 1.0),
                (_WIDE_SHARE, self.wide_variance),
            )
        )
        student = stats.multivariate_t.logpdf(independent, np.zeros(size), df=_DEGREES)
        mixture = np.logaddexp(np.logaddexp(usual, wide), math.log(_STUDENT_SHARE) + student)
        log_jacobian = np.log(rise / _SPACING).sum(axis=1) + np.log(np.diag(root)).sum()
        return start + (places - piece) * rise, mixture - log_jacobian


def extended(x: Floats, knots: Floats, values: Floats) -> Floats:
    """Linear interpolation that carries on past the ends."""
    slopes = np.diff(values)[[0, -1]] / np.diff(knots)[[0, -1]]
    beyond = slopes[0] * np.minimum(x - knots[0], 0) + slopes[1] * np.maximum(x - knots[-1], 0)
    return np.asarray(np.interp(x, knots, values) + beyond)


def adapted(copula: Copula, scores: Floats, weights: Floats) -> Copula:
    """Move each map, and then the correlations, towards a weighted sample of the copula's scores.

    Among hundreds of coordinates, fitted noise would cost more than the fit gains. So each change
    is shrunk by how far it stands out from noise, in the manner of James and Stein.
    """
    size, ess = len(copula.maps), 1 / np.sum(weights**2)
    quantiles, chi_squared = np.empty((size, len(_KNOTS))), np.empty(size)
    expected = np.diff(special.ndtr(_KNOTS), prepend=0, append=1)
    for j, column in enumerate(scores.T):
        order = np.argsort(column)
        cdf = np.cumsum(weights[order]) - weights[order] / 2
        quantiles[j] = np.interp(special.ndtr(_KNOTS), cdf, column[order])
        found = np.bincount(np.searchsorted(_KNOTS, column), weights, len(expected))
        chi_squared[j] = ess * np.sum((found - expected) ** 2 / expected) + 1e-9
    stands_out = 1 - (len(_KNOTS) + 3 * math.log(size)) / chi_squared
    all_stand_out = 1 - len(_KNOTS) / np.median(chi_squared)
    trust = np.clip(np.maximum(stands_out, all_stand_out), 0, 0.97)

    maps, scores = copula.maps.copy(), scores.copy()
    for j in np.flatnonzero(trust).tolist():
        old_scores = _through_knots(_KNOTS + trust[j] * (quantiles[j] - _KNOTS))
        maps[j] = extended(old_scores, SCORES, maps[j])
        scores[:, j] = extended(scores[:, j], old_scores, SCORES)
    # A map stays strictly increasing, whatever the rounding.
    maps = np.maximum.accumulate(maps, axis=1) + 1e-14 * np.abs(maps).max(axis=1)[:, None] * SCORES
    return Copula(maps, _correlation(copula.correlation, np.clip(scores, -4, 4), weights, ess))


def _through_knots(values: Floats) -> Floats:
    """A smooth increasing curve at SCORES. A sample says little of the tails, so they never shrink
    by more than a little."""
    inside = np.clip(SCORES, _KNOTS[0], _KNOTS[-1])
    slopes = np.maximum(np.diff(values)[[0, -1]] / np.diff(_KNOTS)[[0, -1]], 0.9)
    curve = interpolate.pchip_interpolate(_KNOTS, values, inside)
    return np.asarray(curve + (SCORES - inside) * np.where(SCORES < 0, *slopes))


def _correlation(old: Floats, scores: Floats, weights: Floats, ess: float) -> Floats:
    centered = scores - weights @ scores
    covariance = (centered.T * weights) @ centered + 1e-9 * np.eye(len(old))
    found = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    noise = (1 - old**2) * math.sqrt((2 + 4 * math.log(len(old))) / ess)
    values, vectors = np.linalg.eigh(np.where(np.abs(found - old) > noise, found, old))
    return np.asarray((vectors * np.maximum(values, 0.03)) @ vectors.T)
