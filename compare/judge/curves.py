"""The statistics that figures draw, from plain arrays and the reference's marginals."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from backends.model import Floats
from compare.reference import Marginal

BAND_LEVEL = 0.99
_BINS, _RANK_BINS = 30, 20
_FEWEST_LAGS, _MOST_LAGS = 20, 500
_CDF_SCORES = np.linspace(-2.8, 2.8, 113)  # normal scores: the 0.26% to the 99.74% quantile


@dataclass(frozen=True, eq=False)
class Curve:
    """For a histogram, `x` holds the edges. `y` may have a row for each chain."""

    x: Floats
    y: Floats


def plotting_range(marginal: Marginal) -> tuple[float, float]:
    """Nearly all of the mass, less any tail so long that the bulk would shrink to a line."""
    low, lower, upper, high = marginal.quantile([0.0005, 0.25, 0.75, 0.9995]).tolist()
    reach = 6 * (upper - lower)
    low, high = max(low, lower - reach), min(high, upper + reach)
    return low, max(high, low + 1e-12 * abs(low), low + 1e-300)


def exact_density(marginal: Marginal, low: float, high: float, points: int = 200) -> Curve:
    """The derivative of a CDF that has no Monte Carlo error."""
    edges = np.linspace(low, high, points + 1)
    return Curve((edges[1:] + edges[:-1]) / 2, np.diff(marginal.cdf(edges)) / np.diff(edges))


def smooth_density(marginal: Marginal) -> Curve:
    """The density of a CDF that is only as good as a sample.

    With x(z) the quantile at normal score z, the density at x(z) is phi(z) / x'(z). It is
    log x'(z) that is smoothed, by local quadratic regression. That is constant for a normal and
    linear for a log-normal, so unlike a kernel this neither lowers a peak nor blurs an edge.
    """
    edges = np.linspace(-3.3, 3.3, 67)
    scores, quantiles = (edges[1:] + edges[:-1]) / 2, marginal.quantile(special.ndtr(edges))
    spacings = np.diff(quantiles)
    log_spacings = np.log(np.maximum(spacings, max(1e-6 * spacings.mean(), 1e-300)))

    # A spacing is known as well as the mass that it holds.
    masses, offsets = np.diff(special.ndtr(edges)), scores - scores[:, None]
    bandwidth = 0.8 * (1000 / min(max(marginal.ess, 1000), 1e6)) ** (1 / 9)
    roots = np.sqrt(masses * np.exp(-0.5 * (offsets / bandwidth) ** 2))
    design = roots[..., None] * offsets[..., None] ** np.arange(3)
    smoothed = np.exp(np.sum(np.linalg.pinv(design)[:, 0] * roots * log_spacings, axis=1))

    x = np.cumsum(smoothed) - smoothed / 2
    x += np.average((quantiles[1:] + quantiles[:-1]) / 2 - x, weights=masses / smoothed**2)
    low, high = plotting_range(marginal)
    # At a bound, as an sd's 0, the last scores crowd onto one point and would draw a hook.
    start, end = x[0] + (high - low) / 200, x[-1] - (high - low) / 200
    inside = (max(low, start) <= x) & (x <= min(high, end))
    return Curve(x[inside], (masses / smoothed)[inside])


def histogram(values: Floats, marginal: Marginal) -> Curve:
    """A density, over the posterior and over the draws, if they lie elsewhere."""
    low, high = plotting_range(marginal)
    width = (high - low) / _BINS
    lowest, highest = np.quantile(values, [0.02, 0.98])
    if lowest < marginal.quantile(0.0005):
        low = max(lowest - width / 2, values.min())
    if highest > marginal.quantile(0.9995):
        high = min(highest + width / 2, values.max())
    edges = np.linspace(low, high, 1 + round(min((high - low) / width, 5 * _BINS)))
    return Curve(edges, np.histogram(values, edges)[0] / (values.size * np.diff(edges)))


def cdf_gap(values: Floats, marginal: Marginal, ess: float) -> Curve:
    """The draws' CDF less the posterior's, in Monte Carlo errors, against the normal score.

    The count under a quantile is binomial. Its signed root deviance is close to standard normal
    even in the tails, so one band serves every quantile and every ESS.
    """
    expected = special.ndtr(_CDF_SCORES)
    counts = np.searchsorted(np.sort(values, axis=None), marginal.quantile(expected), side="right")
    observed, size = counts / values.size, 1 / (1 / ess + 1 / marginal.ess)
    divergence = special.kl_div(observed, expected) + special.kl_div(1 - observed, 1 - expected)
    return Curve(_CDF_SCORES, np.sign(observed - expected) * np.sqrt(2 * size * np.abs(divergence)))


def simultaneous_band() -> float:
    """The c for which a correct sampler's whole `cdf_gap` stays within +-c, at BAND_LEVEL.

    The gap is a standardised Brownian bridge. Between the quantiles e and 1 - e it passes c with
    probability phi(c) (4 / c + (c - 1 / c) 2 log((1 - e) / e)): Miller and Siegmund (1982).
    """
    span = 2 * special.logit(special.ndtr(_CDF_SCORES[-1]))
    c = np.linspace(2, 6, 401)
    crossing = np.exp(-(c**2) / 2) / math.sqrt(2 * math.pi) * (4 / c + (c - 1 / c) * span)
    return float(c[np.argmax(crossing < 1 - BAND_LEVEL)])


def autocorrelation(chains: Floats) -> Curve:
    """Of (chain, draw) values, until it has died away. Chains that lie apart keep it high."""
    length = chains.shape[1]
    values = np.ones(min(length // 2, _MOST_LAGS) + 1)  # for chains that never move
    if span := np.ptp(chains):
        size = fft.next_fast_len(2 * length, real=True)
        power = np.sum(np.abs(fft.rfft((chains - chains.mean()) / span, size)) ** 2, axis=0)
        covariance = fft.irfft(power, size)[: len(values)]
        values = covariance / covariance[0]
    died = np.flatnonzero(values < 0.05)
    lags = min(max(2 * died[0], _FEWEST_LAGS) + 1, len(values)) if len(died) else len(values)
    return Curve(np.arange(float(lags)), values[:lags])


def rank_histograms(chains: Floats) -> Curve:
    """Each chain's share of each range of ranks, over an even share (Vehtari et al. 2021)."""
    edges = np.linspace(0, 1, _RANK_BINS + 1)
    bins = np.searchsorted(np.quantile(chains, edges[1:-1]), chains)
    counts = np.array([np.bincount(chain, minlength=_RANK_BINS) for chain in bins])
    return Curve(edges, counts * _RANK_BINS / chains.shape[1])


def burn_in(chains: Floats, marginal: Marginal) -> int:
    """The iterations until every chain has once reached the posterior's 90% interval."""
    low, high = marginal.quantile([0.05, 0.95])
    inside = (low <= chains) & (chains <= high)
    return int(np.where(inside.any(axis=1), inside.argmax(axis=1), chains.shape[1]).max())
