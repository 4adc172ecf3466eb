"""How a result differs from an earlier one's."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Measured:
    """One side of a change. `verdict` may also be "declined"."""

    backend: str
    verdict: str
    ess_per_gradient: float | None
    seconds: float | None
    error_sds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """One backend on one case. There is no `before` if the baseline lacks either.

    `allowed_fall` is the factor by which ESS per gradient could fall through Monte Carlo error.
    It `counts_warmup` unless one side reported only the integration steps of its draws.
    A baseline that failed, or has no error to compare with, is not `usable` to excuse a verdict.
    """

    case: str | None
    before: Measured | None
    after: Measured
    counts_warmup: bool = True
    allowed_fall: float | None = None
    verdict_is_worse: bool = False
    efficiency_fell: bool = False
    error_grew: bool = False
    usable: bool = True

    @property
    def is_regression(self) -> bool:
        return self.verdict_is_worse or self.efficiency_fell or self.error_grew


@dataclass(frozen=True, kw_only=True)
class Baseline:
    folder: str
    changes: list[Change]

    @property
    def regressions(self) -> list[Change]:
        return [each for each in self.changes if each.is_regression]

    @property
    def without_baseline(self) -> list[Change]:
        """The results that stand on their own verdict."""
        return [each for each in self.changes if each.before is None or not each.usable]

    @property
    def failures(self) -> list[Change]:
        """A sampler that crashes on both sides has shown nothing."""
        return [each for each in self.changes if each.after.verdict == "failed"]
