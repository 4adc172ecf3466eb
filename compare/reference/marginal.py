"""What the judge knows of the posterior: each parameter's own distribution."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backends.model import Floats
from compare.records.comparison import ReferenceSummary, Summary
from compare.reference.joint_moments import JointMoments

_TRIMMED = 5e-4  # of each tail


@dataclass(frozen=True, eq=False)
class Marginal:
    """`probabilities` holds the CDF at each of `points`.

    No correct sampler ever leaves `bounds`. The table is as good as `ess` independent draws.
    """

    mean: float
    sd: float
    points: Floats
    probabilities: Floats
    bounds: tuple[float, float]
    ess: float = math.inf

    def cdf(self, values: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(values), self.points, self.probabilities))

    def quantile(self, probabilities: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(probabilities), self.probabilities, self.points))

    @property
    def has_light_tails(self) -> bool:
        """Whether the sd is a stable statistic. A normal's interquartile range is 1.35 sds."""
        return bool(np.ptp(self.quantile([0.25, 0.75])) > 1.1 * self.sd)

    def summary(self) -> Summary:
        lower, upper = self.quantile([0.05, 0.95]).tolist()
        mcse = self.sd / math.sqrt(self.ess)
        return Summary(mean=self.mean, sd=self.sd, lower=lower, upper=upper, mcse=mcse)


@dataclass(frozen=True, eq=False)
class Reference:
    """The evidence is that of the ordered observations, with no binomial coefficient.

    A flat prior has none. `doubt` says why the marginals are not accurate enough for a verdict.
    `correlation` and `joint_moments` are among the first few dozen parameters only.
    """

    method: str
    log_evidence: float | None
    marginals: dict[str, Marginal]
    ess: float | None = None
    pareto_k: float | None = None
    doubt: str | None = None
    correlation: Floats | None = None
    joint_moments: JointMoments | None = None

    def summary(self) -> ReferenceSummary:
        return ReferenceSummary(
            method=self.method,
            log_evidence=self.log_evidence,
            ess=self.ess,
            pareto_k=self.pareto_k,
            doubt=self.doubt,
            parameters={name: marginal.summary() for name, marginal in self.marginals.items()},
        )


def moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and sd, from weights that sum to 1."""
    mean = float(np.sum(weights * values))
    return mean, math.sqrt(np.sum(weights * (values - mean) ** 2))


def finite_moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """The moments, unless the farthest tails hold most of the variance, as a Cauchy's do. It may
    then not exist at all, and those of the central 99.9% stand in."""
    mean, sd = moments(values, weights)
    if np.sum(weights * (values - mean) ** 4) < 30 * sd**4:
        return mean, sd
    order = np.argsort(values, axis=None)
    values, weights = values.ravel()[order], weights.ravel()[order]
    central = np.diff(np.clip(np.cumsum(weights), _TRIMMED, 1 - _TRIMMED), prepend=_TRIMMED)
    trimmed = moments(values, central / central.sum())
    return trimmed if sd > 2 * trimmed[1] else (mean, sd)
