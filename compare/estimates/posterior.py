"""The exact posterior of the rate, by the reference's quadrature."""

import numpy as np
from scipy import optimize, special, stats

from backends.model import Floats
from backends.priors import Beta, Prior
from compare.estimates.arguments import require_model
from compare.estimates.conjugate import beta_posterior
from compare.estimates.intervals import Quantiles
from compare.reference.rate import quadrature, rate_reference


def posterior_quantiles(successes: int, trials: int, prior: Prior) -> Quantiles:
    """The rate's inverse CDF."""
    require_model(successes, trials, prior)
    if prior.family == "beta":
        quantiles: Quantiles = beta_posterior(successes, trials, Beta(*prior.arguments)).ppf
        return quantiles
    logodds = rate_reference(successes, trials, prior).marginals["logodds"]
    return lambda probabilities: special.expit(logodds.quantile(probabilities))


def posterior_mode(successes: int, trials: int, prior: Prior) -> float:
    """Where the density of the rate, not of its log-odds, is highest. Of two peaks, the taller."""
    require_model(successes, trials, prior)
    if prior.family == "beta":
        a, b = map(float, np.add(prior.arguments, (successes, trials - successes)))
        if a > 1 and b > 1:
            return (a - 1) / (a + b - 2)
        return 0.5 if a == b == 1 else float(a > b)
    # From the log-odds z to the rate, the Jacobian takes one success and one failure away.
    a, b = successes - 1.0, trials - successes - 1.0

    def gradient(z: float) -> float:
        return float(a * special.expit(-z) - b * special.expit(z) + prior.gradient(z))

    def log_density(z: float) -> float:
        return float(a * special.log_expit(z) + b * special.log_expit(-z) + prior.log_density(z))

    reach = abs(prior.location) + prior.scale**2 + 50
    points = np.sinh(np.linspace(-1, 1, 400) * np.arcsinh(reach))
    rising = np.array([gradient(z) > 0 for z in points])
    before_peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    peaks = [optimize.brentq(gradient, points[i], points[i + 1], xtol=1e-14) for i in before_peaks]
    return float(special.expit(max(peaks, key=log_density)))


def exact_predictive(successes: int, trials: int, prior: Prior, future: int = 1) -> Floats:
    """The chances of 0 to `future` successes in the next `future` trials."""
    require_model(successes, trials, prior)
    rule = quadrature(successes, trials, prior)
    return np.asarray(np.exp(log_binomial(rule.logodds, future)) @ rule.weights)


def log_binomial(logodds: Floats, trials: int) -> Floats:
    """The log chance of each count, as (count, log-odds)."""
    counts = np.arange(trials + 1, dtype=np.float64)[:, None]
    ways = stats.binom.logpmf(counts, trials, 0.5) + trials * np.log(2)
    return np.asarray(ways + log_likelihood(counts, trials, logodds))


def log_likelihood(successes: Floats | int, trials: int, logodds: Floats) -> Floats:
    """Of the ordered observations."""
    failures = trials - successes
    return np.asarray(
        successes * special.log_expit(logodds) + failures * special.log_expit(-logodds)
    )
