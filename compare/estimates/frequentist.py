"""The maximum-likelihood estimate, and how it varies from sample to sample."""

import numpy as np
from scipy import stats

from backends.model import Floats
from compare.estimates.arguments import require_counts, require_rate
from compare.records.estimates import EstimatorError


def maximum_likelihood(successes: int, trials: int) -> float:
    require_counts(successes, trials, fewest=1)
    return successes / trials


def sampling_distribution(
    rate: float, trials: int, rng: np.random.Generator, size: int = 2000
) -> Floats:
    """The estimates from `size` new samples: uniform numbers through the inverse binomial CDF."""
    require_rate(rate)
    require_counts(0, trials, fewest=1)
    if rate in (0, 1):
        return np.full(size, float(rate))
    return np.asarray(stats.binom.ppf(1 - rng.random(size), trials, rate) / trials)


def estimator_error(
    rate: float, trials: int, rng: np.random.Generator, size: int = 2000
) -> EstimatorError:
    errors = sampling_distribution(rate, trials, rng, size) - rate
    return EstimatorError(
        rate=rate,
        trials=trials,
        error=float(np.abs(errors).mean()),
        bias=float(errors.mean()),
        bias_standard_error=float(errors.std() / np.sqrt(size)),
        mean_squared_error=float(np.mean(errors**2)),
        exact_mean_squared_error=rate * (1 - rate) / trials,
    )
