"""Some backends on one model, and the verdict on each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from compare.records.data import DataSummary
from compare.records.origin import Origin
from compare.records.run import RunRecord

Verdict = Literal["agrees", "disagrees", "inconclusive", "failed"]


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    order: list[Verdict] = ["disagrees", "failed", "inconclusive", "agrees"]
    return min(verdicts, key=order.index, default="inconclusive")


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One parameter's posterior. `lower` and `upper` are its 5% and 95% quantiles."""

    mean: float
    sd: float
    lower: float
    upper: float
    mcse: float | None


@dataclass(frozen=True, kw_only=True)
class SampledSummary(Summary):
    ess_bulk: float | None
    ess_tail: float | None
    r_hat: float | None
    gap_sds: float | None
    p_value: float | None


@dataclass(frozen=True, kw_only=True)
class ReferenceSummary:
    """`doubt` says why the reference is not accurate enough, if it is not."""

    method: str
    log_evidence: float | None
    ess: float | None
    pareto_k: float | None
    doubt: str | None
    parameters: dict[str, Summary]


@dataclass(frozen=True, kw_only=True)
class BetaGap:
    """The distance from the Beta reference, on the scale of the rate."""

    mean: float
    sd: float
    ks: float
    wasserstein: float


@dataclass(frozen=True, kw_only=True)
class BetaReference:
    a: float
    b: float
    mean: float
    sd: float
    exact: BetaGap


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The feature of the draws that is furthest from the posterior's.

    `feature` is location, spread, shape, one of the four tails, or dependence. `sds` is its size
    in posterior sds, and `errors` in Monte Carlo errors. If it was `pooled` over a block, then
    `parameter` names the block, and a disagreement lists its `members`. Dependence is between
    `parameter` and `partner`, with the draws' correlation `observed` and the posterior's
    `expected`. For shape and the tails, those two are shares of the draws. A disagreement found
    by the gradients keeps some `batch_means` of its statistic, which should be 0.
    """

    parameter: str
    feature: str
    sds: float
    errors: float
    p_value: float
    pooled: bool = False
    members: list[str] = field(default_factory=list)
    partner: str | None = None
    observed: float | None = None
    expected: float | None = None
    batch_means: list[float] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Error:
    """The worst gap in a mean, an sd or a 5% or 95% quantile, signed, in posterior sds.

    With a `partner`, it is that of a linear combination, whose largest terms are those two.
    """

    parameter: str
    statistic: str
    sds: float
    mcse: float
    partner: str | None = None


@dataclass(frozen=True, kw_only=True)
class BackendResult:
    """The verdict pools the runs. Divergences are their sum; other figures are their median."""

    verdict: Verdict
    reason: str
    declined: bool = False
    finding: Finding | None = None
    error: Error | None = None
    approximate: bool = False
    detectable_sds: float | None = None
    draws_needed: int | None = None
    ess_bulk: float | None = None
    ess_tail: float | None = None
    r_hat: float | None = None
    ess_per_second: float | None = None
    ess_per_second_range: tuple[float, float] | None = None
    ess_per_evaluation: float | None = None
    ess_per_gradient: float | None = None
    acceptance_rate: float | None = None
    divergences: int | None = None
    peak_memory_mb: float | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    beta: BetaGap | None = None
    unchecked: list[str] = field(default_factory=list)
    parameters: dict[str, SampledSummary] = field(default_factory=dict)
    runs: list[RunRecord] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Case:
    """Some backends on one model. A sweep keeps no per-parameter tables."""

    data: DataSummary
    settings: dict[str, int]
    reference: ReferenceSummary
    beta_reference: BetaReference | None
    backends: dict[str, BackendResult]
    tolerance: float | None = None


@dataclass(frozen=True, kw_only=True)
class Comparison(Case, Origin):
    """The results of `run` and of `check`."""
