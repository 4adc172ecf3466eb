"""One rate, every way but MCMC."""

from dataclasses import dataclass

from compare.records.data import DataSummary
from compare.records.origin import Origin


@dataclass(frozen=True, kw_only=True)
class SamplingDistribution:
    """The estimates from new samples of `trials`: `shares` of them lie between the `edges`."""

    trials: int
    mean: float
    sd: float
    exact_sd: float
    edges: list[float]
    shares: list[float]


@dataclass(frozen=True, kw_only=True)
class EstimatorError:
    """Simulated, but for `exact_mean_squared_error`. `error` is the mean absolute error."""

    rate: float
    trials: int
    error: float
    bias: float
    bias_standard_error: float | None = None
    mean_squared_error: float
    exact_mean_squared_error: float


@dataclass(frozen=True, kw_only=True)
class Frequentist:
    maximum_likelihood: float | None
    sampling_distributions: list[SamplingDistribution]
    errors: list[EstimatorError]


@dataclass(frozen=True, kw_only=True)
class Posterior:
    """Of the rate. A predictive holds the chances of 0, 1, 2... successes in the future trials."""

    mean: float
    sd: float
    median: float
    mode: float
    prior_mean: float
    prior_predictive: list[float]
    posterior_predictive: list[float]


@dataclass(frozen=True, kw_only=True)
class BetaShapes:
    a: float
    b: float


@dataclass(frozen=True, kw_only=True)
class ConjugatePosterior(Posterior, BetaShapes):
    prior: BetaShapes


@dataclass(frozen=True)
class WeightedEstimate:
    """When a few weights carry everything, `standard_error` is wrong too: it is not `usable`."""

    value: float
    standard_error: float
    ess: float
    usable: bool


@dataclass(frozen=True, kw_only=True)
class ImportanceEstimates:
    """One number: its exact value, and its estimate from each of three proposals."""

    exact: float
    prior: WeightedEstimate
    uniform: WeightedEstimate
    fitted: WeightedEstimate


@dataclass(frozen=True, kw_only=True)
class LogEvidence(ImportanceEstimates):
    draws: int


@dataclass(frozen=True, kw_only=True)
class Predictive(ImportanceEstimates):
    """The chance that the next trial succeeds. `future` trials are in each Posterior."""

    future: int


@dataclass(frozen=True, kw_only=True)
class PriorCell:
    """The log evidence, and the rate's posterior mean and sd, under Normal(mu, sigma)."""

    mu: float
    sigma: float
    log_evidence: float
    monte_carlo: WeightedEstimate
    mean: float
    sd: float


@dataclass(frozen=True, kw_only=True)
class Estimates(Origin):
    """The results of `estimate`. Only a normal prior has a `prior_grid`."""

    data: DataSummary
    level: float
    frequentist: Frequentist
    intervals: dict[str, tuple[float, float]]
    conjugate: ConjugatePosterior
    posterior: Posterior
    evidence: LogEvidence
    predictive: Predictive
    prior_grid: list[PriorCell]

    @property
    def is_conjugate(self) -> bool:
        """Whether the model's own prior is the Beta, so that the two posteriors are one."""
        exact, beta = self.posterior, self.conjugate
        return "pi" in self.data.priors and (exact.mean, exact.sd) == (beta.mean, beta.sd)
