"""The evidence and the predictive by importance sampling, each knowing when it has collapsed."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special, stats

from backends.model import Floats
from backends.priors import Prior
from compare.errors import unknown
from compare.estimates.arguments import require_model
from compare.estimates.posterior import log_likelihood
from compare.records.estimates import WeightedEstimate
from compare.reference.rate import Quadrature, quadrature
from compare.reference.weights import effective_size, pareto_k

Proposal = Literal["prior", "uniform", "fitted"]
PROPOSALS: tuple[Proposal, ...] = ("prior", "uniform", "fitted")

_USABLE_ESS = 30
_FINITE_VARIANCE = 0.5  # of Pareto k; above it there is no standard error
_DIED_AWAY = 10.0  # of log density, below an integrand's peak
_LEVEL_WEIGHTS = 2.5  # the largest weight times the ESS: 1.4 under a bell, 2 under an exponential


def exact_log_evidence(successes: int, trials: int, prior: Prior) -> float:
    """Of the ordered observations, with no binomial coefficient."""
    require_model(successes, trials, prior)
    return quadrature(successes, trials, prior).log_evidence


@dataclass(frozen=True, eq=False)
class _Sample:
    """`usable` says whether the weights support a standard error."""

    logodds: Floats
    log_weights: Floats
    ess: float
    usable: bool


def _importance_sample(
    successes: int,
    trials: int,
    prior: Prior,
    proposal: Proposal,
    rng: np.random.Generator,
    size: int,
) -> _Sample:
    require_model(successes, trials, prior)
    if proposal not in PROPOSALS:
        raise unknown("proposal", proposal, PROPOSALS)
    rule = quadrature(successes, trials, prior)
    if proposal == "prior":
        logodds, log_proposal = prior.draw(rng, size), prior.log_density
    else:
        # The log-odds of a uniform rate are logistic.
        source = stats.logistic() if proposal == "uniform" else _fitted_student_t(rule)
        logodds, log_proposal = source.rvs(size, random_state=rng), source.logpdf

    def log_weight(z: Floats) -> Floats:
        ratio = prior.log_density(z) - log_proposal(z)
        return np.asarray(log_likelihood(successes, trials, z) + ratio)

    log_weights = log_weight(logodds)
    ess, exact_ess = effective_size(log_weights), size * _efficiency(rule, log_weight(rule.logodds))
    usable = min(ess, exact_ess) >= _USABLE_ESS and _has_a_light_tail(log_weights, ess)
    return _Sample(logodds, log_weights, ess, usable)


def _fitted_student_t(rule: Quadrature) -> Any:
    low, middle, high = rule.logodds[np.searchsorted(np.cumsum(rule.weights), [0.16, 0.5, 0.84])]
    return stats.t(4, middle, (high - low) / 2)


def _efficiency(rule: Quadrature, log_weights: Floats) -> float:
    """E[w]^2 / E[w^2], from the weights at the nodes. It is 0 if their variance is infinite.

    A sample cannot tell, as it misses the rare huge weights. But under the proposal E[w] is the
    evidence, and E[w^2] is the evidence times the posterior mean of w. That integral diverges
    where its integrand has not died away by the last nodes, as the posterior itself has.
    """
    integrand = rule.log_density + log_weights
    if max(integrand[0], integrand[-1]) > integrand.max() - _DIED_AWAY:
        return 0.0
    return float(np.exp(rule.log_evidence - special.logsumexp(log_weights, b=rule.weights)))


def _has_a_light_tail(log_weights: Floats, ess: float) -> bool:
    # Pareto k takes a narrow, level plateau of weights for a heavy tail.
    level = special.softmax(log_weights).max() * ess < _LEVEL_WEIGHTS or ess > len(log_weights) / 2
    return bool(level or pareto_k(log_weights) < _FINITE_VARIANCE)


def log_evidence_by_sampling(
    successes: int,
    trials: int,
    prior: Prior,
    proposal: Proposal,
    rng: np.random.Generator,
    size: int = 10_000,
) -> WeightedEstimate:
    """With the prior as the proposal this is plain Monte Carlo."""
    sample = _importance_sample(successes, trials, prior, proposal, rng, size)
    log_mean = float(special.logsumexp(sample.log_weights)) - math.log(size)
    # The error of a log is the relative error of the mean weight.
    error = math.sqrt(max(1 / sample.ess - 1 / size, 0.0))
    return WeightedEstimate(log_mean, error, sample.ess, sample.usable)


def predictive_by_sampling(
    successes: int,
    trials: int,
    prior: Prior,
    proposal: Proposal,
    rng: np.random.Generator,
    size: int = 10_000,
) -> WeightedEstimate:
    """The chance that the next trial succeeds."""
    sample = _importance_sample(successes, trials, prior, proposal, rng, size)
    weights, rates = special.softmax(sample.log_weights), special.expit(sample.logodds)
    mean = float(weights @ rates)
    error = float(np.linalg.norm(weights * (rates - mean)))  # by the delta method
    return WeightedEstimate(mean, error, sample.ess, sample.usable)
