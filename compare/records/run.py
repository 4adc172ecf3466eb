"""One backend on one model with one seed."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """One job. Draws that were made elsewhere have no seed, host or timings.

    `ess_per_evaluation` counts the integration steps after warm-up. `ess_per_gradient` counts
    warm-up too, and `ess_per_gradient_error` is its relative Monte Carlo error.
    """

    key: str = ""
    seed: int | None = None
    host: str | None = None
    hardware: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    first_compile_seconds: float | None = None
    peak_memory_mb: float | None = None
    failure: str | None = None
    declined: bool = False
    timed_out: bool = False
    draws: str | None = None
    log: str | None = None
    ess_bulk: float | None = None
    ess_tail: float | None = None
    r_hat: float | None = None
    ess_per_second: float | None = None
    ess_per_evaluation: float | None = None
    gradient_evaluations: float | None = None
    ess_per_gradient: float | None = None
    ess_per_gradient_error: float | None = None
    acceptance_rate: float | None = None
    divergences: int | None = None
    error_sds: float | None = None

    @property
    def startup_seconds(self) -> float:
        """Import and compilation for a first run, which cannot reuse what its worker loaded."""
        compile_seconds = max(self.seconds["compile"], self.first_compile_seconds or 0.0)
        return self.seconds["import"] + compile_seconds
