"""The exact posterior of one rate: quadrature on the log-odds, and closed forms for a Beta."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from backends.model import Floats
from backends.priors import Prior
from compare.reference.marginal import Marginal, Reference, finite_moments, moments

_NODES = 4001  # for each place where the posterior may peak
_TICKS = 2**46  # to a unit of log-odds, in the search for the mode
_DEPTH = 100.0  # of log density: the rate's own moments lie far out in the tail of the log-odds
_NEVER = 1e-17  # of the posterior lies beyond the bounds


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Nodes on the log-odds, their log density less the mode's, and their posterior weights."""

    logodds: Floats
    log_density: Floats
    weights: Floats
    log_evidence: float


def quadrature(successes: float, trials: float, prior: Prior) -> Quadrature:
    """The trapezoid rule, which on a smooth density that dies away is exact to rounding."""
    failures, mode = trials - successes, _mode(successes, trials, prior)
    p, q = special.expit(mode), special.expit(-mode)
    log_p, log_q = special.log_expit(mode), special.log_expit(-mode)
    prior_at_mode = prior.log_density(np.asarray(mode))

    def log_density(offset: Floats) -> Floats:
        # Near the mode, the plain difference would cancel away the digits of a billion trials.
        near, logodds = np.clip(offset, -1.0, 1.0), mode + offset
        close = -successes * np.log1p(q * np.expm1(-near)) - failures * np.log1p(p * np.expm1(near))
        distant = successes * (special.log_expit(logodds) - log_p)
        distant += failures * (special.log_expit(-logodds) - log_q)
        from_prior = prior.log_density(logodds) - prior_at_mode
        return np.asarray(np.where(near == offset, close, distant) + from_prior)

    curvature = trials * p * q + prior.curvature(np.asarray(mode))
    peaks = [(0.0, float(max(curvature, 1.0)) ** -0.5)]
    if not prior.is_log_concave:  # the prior and the likelihood may each keep a peak of their own
        observed = math.log((successes + 0.5) / (failures + 0.5))
        width = math.sqrt(1 / (successes + 1) + 1 / (failures + 1))
        peaks += [(prior.location - mode, prior.scale), (observed - mode, width)]
    offsets, spacings = _nodes(peaks, log_density)

    log_densities = log_density(offsets)
    log_masses = log_densities + np.log(spacings)
    at_mode = successes * log_p + failures * log_q + prior_at_mode
    log_evidence = float(at_mode + special.logsumexp(log_masses))
    return Quadrature(mode + offsets, log_densities, special.softmax(log_masses), log_evidence)


def _mode(successes: float, trials: float, prior: Prior) -> float:
    """By bisection: importing scipy.optimize takes as long as reading a million rows."""

    def minus_gradient(tick: int) -> float:
        z = np.asarray(tick / _TICKS)
        from_data = successes * special.expit(-z) - (trials - successes) * special.expit(z)
        return -float(from_data + prior.gradient(z))

    ticks = range(-200 * _TICKS, 200 * _TICKS)
    return (ticks.start + bisect.bisect(ticks, 0.0, key=minus_gradient)) / _TICKS


def _nodes(
    peaks: list[tuple[float, float]], log_density: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Nodes x and their spacings, even in t = the sum over peaks of asinh((x - center) / width).

    They are dense at each peak, and spread out geometrically to reach any tail.
    """
    centers, widths = np.array(peaks).T[..., None]
    unit, reaches = peaks[0][1], np.arange(1.0, 100.0, 0.25)

    def end(side: float) -> float:
        matters = log_density(side * unit * np.sinh(reaches)) + reaches > -_DEPTH
        matters |= unit * np.sinh(reaches) < np.max(side * centers)
        return float(side * (reaches[matters].max(initial=1.0) + 0.25))

    def t_of(x: Floats) -> Floats:
        return np.asarray(np.arcsinh((x - centers) / widths).sum(axis=0))

    ends = np.array([end(-1.0), end(1.0)])
    first, last = t_of(unit * np.sinh(ends))
    t, step = np.linspace(first, last, len(peaks) * _NODES, retstep=True)
    low = t  # x = unit * sinh(low): at once for one peak, and by bisection for several
    if len(peaks) > 1:
        low = np.full(len(t), ends[0])
        for half in np.ptp(ends) / 2.0 ** np.arange(1, 60):
            low = np.where(t_of(unit * np.sinh(low + half)) <= t, low + half, low)
    x = unit * np.sinh(low)
    return x, step / np.sum(1 / np.hypot(x - centers, widths), axis=0)


def rate_reference(successes: float, trials: float, prior: Prior) -> Reference:
    rule = quadrature(successes, trials, prior)
    cdf = np.cumsum(rule.weights) - rule.weights / 2
    if prior.family == "beta":
        method = "closed form"
        log_evidence, pi, logodds = _conjugate(successes, trials, *prior.arguments)
    else:
        method, log_evidence = "quadrature", rule.log_evidence
        pi = moments(special.expit(rule.logodds), rule.weights)
        if pi[0] > 0.5:  # rates near 1 have lost their digits, but their complements have not
            pi = pi[0], moments(special.expit(-rule.logodds), rule.weights)[1]
        logodds = finite_moments(rule.logodds, rule.weights)

    tails = np.minimum(np.cumsum(rule.weights), np.cumsum(rule.weights[::-1])[::-1])
    low, high = rule.logodds[tails > _NEVER][[0, -1]].tolist()
    marginals = {
        "pi": Marginal(*pi, special.expit(rule.logodds), cdf, (0.0, 1.0)),
        "logodds": Marginal(*logodds, rule.logodds, cdf, (low, high)),
    }
    return Reference(method, log_evidence, marginals)


def _conjugate(
    successes: float, trials: float, prior_a: float, prior_b: float
) -> tuple[float, tuple[float, float], tuple[float, float]]:
    """The log evidence, and the mean and sd of the rate and of its log-odds."""
    a, b = successes + prior_a, trials - successes + prior_b
    log_evidence = float(special.betaln(a, b) - special.betaln(prior_a, prior_b))
    pi = float(a / (a + b)), math.sqrt(a * b / (a + b + 1)) / float(a + b)
    logodds_sd = math.sqrt(special.polygamma(1, a) + special.polygamma(1, b))
    return log_evidence, pi, (float(special.digamma(a) - special.digamma(b)), logodds_sd)
