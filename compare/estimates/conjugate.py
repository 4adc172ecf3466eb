"""The Beta-Bernoulli model, where everything has a closed form."""

from typing import Any

import numpy as np
from scipy import special, stats

from backends.model import Floats
from backends.priors import Beta
from compare.estimates.arguments import require_counts


def beta_posterior(successes: int, trials: int, prior: Beta) -> Any:
    """A frozen SciPy distribution. With no trials it is the prior."""
    require_counts(successes, trials)
    return stats.beta(prior.a + successes, prior.b + (trials - successes))


def beta_predictive(successes: int, trials: int, prior: Beta, future: int = 1) -> Floats:
    """The chances of 0 to `future` successes in the next `future` trials: a beta-binomial.

    As rising factorials, because SciPy's difference of log-Betas cancels at a billion trials.
    """
    require_counts(successes, trials)
    a, b, counts = prior.a + successes, prior.b + (trials - successes), np.arange(future + 1)

    def log_rising(start: float) -> Floats:
        return np.append(0.0, np.cumsum(np.log(start + counts[:-1])))

    ways = np.log(special.comb(future, counts))
    return np.asarray(np.exp(ways + log_rising(a) + log_rising(b)[::-1] - log_rising(a + b)[-1]))
