"""The many cases of a sweep or an audit."""

from dataclasses import dataclass, field

from compare.records.comparison import Case, Verdict
from compare.records.origin import Origin
from compare.records.run import RunRecord


@dataclass(frozen=True, kw_only=True)
class Rank:
    """One backend on one kind of hardware. Times are those needed for a bulk ESS of 1,000."""

    backend: str
    hardware: str
    ess_per_second: float
    first_run_seconds: float
    repeat_run_seconds: float


@dataclass(frozen=True, kw_only=True)
class PlannedCase(Case):
    """`commands` repeat each backend's run; `ranking` holds those that agree, fastest first.

    Where an audit went on to longer chains, `first_runs` keeps those of the planned length.
    """

    name: str
    commands: dict[str, str]
    ranking: list[Rank]
    first_runs: dict[str, list[RunRecord]] = field(default_factory=dict)

    def runs_as_planned(self, backend: str) -> list[RunRecord]:
        return self.first_runs.get(backend) or self.backends[backend].runs


@dataclass(frozen=True, kw_only=True)
class PlanResults(Origin):
    """The results of `sweep` and of `audit`."""

    verdict: Verdict
    verdicts: dict[str, Verdict]
    cases: list[PlannedCase]
