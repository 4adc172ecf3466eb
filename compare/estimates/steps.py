"""Every step for one data set, in the order that a course takes them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from backends.model import Floats
from backends.priors import Beta, Normal, Prior
from compare.estimates.conjugate import beta_posterior, beta_predictive
from compare.estimates.evidence import (
    exact_log_evidence,
    log_evidence_by_sampling,
    predictive_by_sampling,
)
from compare.estimates.frequentist import estimator_error, maximum_likelihood, sampling_distribution
from compare.estimates.intervals import (
    Interval,
    bootstrap_interval,
    clopper_pearson,
    equal_tailed_interval,
    highest_density_interval,
)
from compare.estimates.posterior import exact_predictive, posterior_mode, posterior_quantiles
from compare.records.estimates import (
    BetaShapes,
    ConjugatePosterior,
    Frequentist,
    LogEvidence,
    Posterior,
    Predictive,
    PriorCell,
    SamplingDistribution,
)
from compare.reference.rate import rate_reference

_RATES, _SIZES = (0.05, 0.2, 0.5), (1, 3, 10, 30, 100, 300, 1000)
_GRID_MUS, _GRID_SIGMAS, _GRID_DRAWS = range(-4, 5), [n / 10 for n in range(1, 11)], 1000
_DRAWS = 10_000


def every_step(
    k: int, n: int, prior: Prior, beta: Beta, level: float, future: int, seed: int
) -> dict[str, Any]:
    """For k successes in n trials: the fields of an Estimates record."""
    rng, exact = np.random.default_rng(seed), rate_reference(k, n, prior)
    evidence = partial(log_evidence_by_sampling, k, n, prior, rng=rng, size=_DRAWS)
    predictive = partial(predictive_by_sampling, k, n, prior, rng=rng, size=_DRAWS)
    return {
        "level": level,
        "frequentist": _frequentist(k, n, rng),
        "intervals": _intervals(k, n, prior, beta, level),
        "conjugate": ConjugatePosterior(
            prior=BetaShapes(a=beta.a, b=beta.b),
            a=beta.a + k,
            b=beta.b + (n - k),
            **vars(_posterior(k, n, beta, partial(beta_predictive, prior=beta, future=future))),
        ),
        "posterior": _posterior(k, n, prior, partial(exact_predictive, prior=prior, future=future)),
        "evidence": LogEvidence(
            exact=exact_log_evidence(k, n, prior),
            prior=evidence("prior"),
            uniform=evidence("uniform"),
            fitted=evidence("fitted"),
            draws=_DRAWS,
        ),
        "predictive": Predictive(
            exact=exact.marginals["pi"].mean,
            prior=predictive("prior"),
            uniform=predictive("uniform"),
            fitted=predictive("fitted"),
            future=future,
        ),
        "prior_grid": _other_normal_priors(k, n, rng) if prior.family == "normal" else [],
    }


def _frequentist(k: int, n: int, rng: np.random.Generator) -> Frequentist:
    estimate, distributions = None, []
    if n:
        estimate = maximum_likelihood(k, n)
        sizes = (10, n) if n >= 50 else (n, 10 * n)  # the data's own, and one far from it
        distributions = [_new_samples(estimate, trials, rng) for trials in sizes]
    return Frequentist(
        maximum_likelihood=estimate,
        sampling_distributions=distributions,
        errors=[estimator_error(rate, size, rng) for rate in _RATES for size in _SIZES],
    )


def _new_samples(rate: float, trials: int, rng: np.random.Generator) -> SamplingDistribution:
    estimates = sampling_distribution(rate, trials, rng)
    # Bins hold whole numbers of counts, so that none is fuller by an accident of rounding.
    counts = np.rint(estimates * trials)
    width = max(np.ceil(np.ptp(counts) / 30), 1)
    edges = np.arange(counts.min() - 0.5, counts.max() + width, width)
    return SamplingDistribution(
        trials=trials,
        mean=float(estimates.mean()),
        sd=float(estimates.std(ddof=1)),
        exact_sd=(rate * (1 - rate) / trials) ** 0.5,
        edges=(edges / trials).tolist(),
        shares=(np.histogram(counts, edges)[0] / len(counts)).tolist(),
    )


def _intervals(k: int, n: int, prior: Prior, beta: Beta, level: float) -> dict[str, Interval]:
    exact, conjugate = posterior_quantiles(k, n, prior), beta_posterior(k, n, beta).ppf
    intervals = {"clopper_pearson": clopper_pearson(k, n, level)}
    if n:
        intervals["bootstrap"] = bootstrap_interval(k, n, level)
    return intervals | {
        "equal_tailed": equal_tailed_interval(exact, level),
        "highest_density": highest_density_interval(exact, level),
        "beta_equal_tailed": equal_tailed_interval(conjugate, level),
        "beta_highest_density": highest_density_interval(conjugate, level),
    }


def _posterior(k: int, n: int, prior: Prior, predictive: Callable[[int, int], Floats]) -> Posterior:
    pi = rate_reference(k, n, prior).marginals["pi"]
    return Posterior(
        mean=pi.mean,
        sd=pi.sd,
        median=float(posterior_quantiles(k, n, prior)(0.5)),
        mode=posterior_mode(k, n, prior),
        prior_mean=rate_reference(0, 0, prior).marginals["pi"].mean,
        prior_predictive=predictive(0, 0).tolist(),
        posterior_predictive=predictive(k, n).tolist(),
    )


def _other_normal_priors(k: int, n: int, rng: np.random.Generator) -> list[PriorCell]:
    return [_cell(k, n, Normal(mu, sigma), rng) for mu in _GRID_MUS for sigma in _GRID_SIGMAS]


def _cell(k: int, n: int, prior: Normal, rng: np.random.Generator) -> PriorCell:
    exact = rate_reference(k, n, prior)
    return PriorCell(
        mu=float(prior.mu),
        sigma=prior.sigma,
        log_evidence=exact_log_evidence(k, n, prior),
        monte_carlo=log_evidence_by_sampling(k, n, prior, "prior", rng, _GRID_DRAWS),
        mean=exact.marginals["pi"].mean,
        sd=exact.marginals["pi"].sd,
    )
