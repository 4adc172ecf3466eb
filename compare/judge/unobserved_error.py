"""Monte Carlo error that the draws cannot show. A fault that it would explain is inconclusive."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from compare.judge import Criteria
from compare.judge.pooling import Pooled, ReplicateSpread

_MIN_ESS_LOSS = 4.0  # beyond the loss that exact repeats show
# A correct chain enters a region where it sticks so rarely that all its seeds can miss 1% to 2%
# of the posterior. A test at this ESS cannot detect that.
_MAX_STICKING_ESS = 1000
# The tail probabilities at which Student's t is matched. More seeds are cheap, so theirs is strict.
_SEED_LEVEL, _CHAIN_LEVEL = 1e-4, 1e-2


@dataclass(frozen=True)
class UnobservedError:
    """The variances may be `variance_factor` times the estimates, for the reason `explanation`."""

    variance_factor: float
    explanation: str


def find_unobserved_error(pooled: Pooled, criteria: Criteria) -> UnobservedError | None:
    """Return the largest plausible understatement of the Monte Carlo variances, if there is any."""
    if pooled.runs[0].approximate:  # its draws are independent
        return None
    candidates = []
    if any(run.is_unordered for run in pooled.runs):
        explanation = (
            "the draws may be shuffled particles, whose Monte Carlo error their order does not "
            "show; keep their order, or give more independent runs"
        )
        candidates.append(UnobservedError(_bound_ess_loss(pooled, criteria), explanation))
    if pooled.sticking_length:
        explanation = (
            "a chain that sticks can be correct and still miss a tail; use a smaller step size or "
            "another parameterization"
        )
        factor = float(np.median(pooled.tested_ess[:4])) / _MAX_STICKING_ESS
        candidates.append(UnobservedError(factor, explanation))
    largest = max(candidates, key=lambda error: error.variance_factor, default=None)
    return largest if largest and largest.variance_factor > 1 else None


def _bound_ess_loss(pooled: Pooled, criteria: Criteria) -> float:
    """Return `criteria.max_ess_loss`, or less if independent replicates rule that out."""
    run = pooled.runs[0]
    distinct_fraction = run.distinct / (run.chains * run.draws)
    loss = max(criteria.max_ess_loss * distinct_fraction, _MIN_ESS_LOSS)
    if pooled.seed_spread:
        loss = min(loss, _bound_variance_ratio(pooled.seed_spread, _SEED_LEVEL))
    if criteria.has_independent_chains and run.chains > 1 and not run.scattered_repeats:
        loss = min(loss, _bound_variance_ratio(pooled.chain_spread, _CHAIN_LEVEL))
    return loss / pooled.overdispersion


def _bound_variance_ratio(spread: ReplicateSpread, level: float) -> float:
    """Return the factor on the variance that turns a z-test at `level` into a t-test."""
    widening = special.stdtrit(spread.degrees, level / 2) / special.ndtri(level / 2)
    return float(spread.variance_ratio * widening**2)
