"""One rate, every way but MCMC. No function's cost grows with the number of trials."""

from backends.priors import Beta, Normal
from compare.estimates.conjugate import beta_posterior, beta_predictive
from compare.estimates.evidence import (
    exact_log_evidence,
    log_evidence_by_sampling,
    predictive_by_sampling,
)
from compare.estimates.frequentist import (
    estimator_error,
    maximum_likelihood,
    sampling_distribution,
)
from compare.estimates.intervals import (
    bootstrap_interval,
    clopper_pearson,
    equal_tailed_interval,
    highest_density_interval,
)
from compare.estimates.logit_normal import logit_normal
from compare.estimates.posterior import exact_predictive, posterior_mode, posterior_quantiles
from compare.records.estimates import EstimatorError, WeightedEstimate

__all__ = [
    "Beta",
    "EstimatorError",
    "Normal",
    "WeightedEstimate",
    "beta_posterior",
    "beta_predictive",
    "bootstrap_interval",
    "clopper_pearson",
    "equal_tailed_interval",
    "estimator_error",
    "exact_log_evidence",
    "exact_predictive",
    "highest_density_interval",
    "log_evidence_by_sampling",
    "logit_normal",
    "maximum_likelihood",
    "posterior_mode",
    "posterior_quantiles",
    "predictive_by_sampling",
    "sampling_distribution",
]
