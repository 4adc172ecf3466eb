"""The Beta reference: exact under a Beta prior, and the textbook stand-in under a normal one."""

import math

import numpy as np

from backends.model import Floats, inv_logit
from backends.priors import Beta, Prior
from compare.records.comparison import BetaGap, BetaReference
from compare.reference import Reference

_FLAT_SHAPE = 1e-6  # stands in for 0, which would be no distribution


def matching_beta(prior: Prior) -> Beta:
    """The Beta whose log-odds have the prior's mode and curvature. A Beta matches itself."""
    curvature = float(prior.curvature(np.asarray(prior.location, np.float64)))
    shapes = ((1 + math.exp(side * prior.location)) * curvature for side in (1, -1))
    return Beta(*(float(f"{shape or _FLAT_SHAPE:.12g}") for shape in shapes))


def _gap(beta: Reference, mean: float, sd: float, logodds: Floats, cdf: Floats) -> BetaGap:
    """`cdf` is the other distribution's, at rising `logodds`."""
    gaps, rate = np.abs(cdf - beta.marginals["logodds"].cdf(logodds)), beta.marginals["pi"]
    wasserstein = float(np.trapezoid(gaps, inv_logit(logodds)))
    return BetaGap(
        mean=mean - rate.mean, sd=sd - rate.sd, ks=float(gaps.max()), wasserstein=wasserstein
    )


def gap_of_draws(beta: Reference, logodds: Floats) -> BetaGap:
    ordered, rates = np.sort(logodds, axis=None), inv_logit(logodds)
    # The empirical CDF jumps at each draw, so look at both sides of each.
    sides = [ordered, np.nextafter(ordered, -np.inf), beta.marginals["logodds"].points]
    points = np.sort(np.concatenate(sides))
    cdf = np.searchsorted(ordered, points, side="right") / len(ordered)
    return _gap(beta, float(rates.mean()), float(rates.std(ddof=1)), points, cdf)


def describe_beta(posterior: Beta, beta: Reference, exact: Reference) -> BetaReference:
    logodds, rate = exact.marginals["logodds"], exact.marginals["pi"]
    points = np.union1d(logodds.points, beta.marginals["logodds"].points)
    return BetaReference(
        a=posterior.a,
        b=posterior.b,
        mean=beta.marginals["pi"].mean,
        sd=beta.marginals["pi"].sd,
        exact=_gap(beta, rate.mean, rate.sd, points, logodds.cdf(points)),
    )
