"""What every verb returns, and `load`, which reads it back from a folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from compare.errors import InputError, unknown
from compare.harness.folder import home_of_draws
from compare.records.comparison import BackendResult, Comparison, Verdict, worst_verdict
from compare.records.estimates import Estimates
from compare.records.origin import FORMAT
from compare.records.plan import PlanResults
from compare.report import baseline, comparison, estimates, sweep
from compare.report.blocks import Block, markdown, plain_text

Record = Comparison | PlanResults | Estimates

_RECORD_TYPES: dict[str, type[Record]] = {
    "run": Comparison,
    "check": Comparison,
    "sweep": PlanResults,
    "audit": PlanResults,
    "estimate": Estimates,
}
_EXIT_STATUS = {"agrees": 0, "disagrees": 1, "failed": 1, "inconclusive": 3}
REUSE_OPENING = "Reused "


@dataclass(frozen=True, repr=False)
class Results:
    """`record` holds all of results.json. Prints as a table, and shows as one in a notebook.

    `reused_runs` counts, by backend, the runs that the folder already held.
    """

    record: Record
    folder: Path
    reused_runs: Mapping[str, int] = field(default_factory=dict)

    @property
    def reused(self) -> int:
        return sum(self.reused_runs.values())

    @property
    def reuse_note(self) -> str:
        if not self.reused:
            return ""
        parts = ", ".join(f"{count:,} of {label}" for label, count in self.reused_runs.items())
        return (
            f"{REUSE_OPENING}{self.reused:,} finished run(s), with their timings: {parts}. "
            "To sample afresh, give a new --out."
        )

    @property
    def backends(self) -> dict[str, BackendResult]:
        """For `run` and `check`. A sweep's and an audit's are in `record.cases`."""
        if not isinstance(self.record, Comparison):
            raise AttributeError(
                f"the results of {self.record.verb} have no single set of backends"
            )
        return self.record.backends

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the backends' verdicts. `estimate` judges nothing, and has None."""
        if isinstance(self.record, Comparison):
            return worst_verdict(result.verdict for result in self.backends.values())
        return self.record.verdict if isinstance(self.record, PlanResults) else None

    @property
    def exit_status(self) -> int:
        """With a baseline, a verdict that is no worse does not count, unless the run failed."""
        if not (since := self.record.baseline):
            return _EXIT_STATUS[self.verdict or "agrees"]
        new = {change.after.verdict for change in since.without_baseline}
        if since.regressions or since.failures or "disagrees" in new:
            return _EXIT_STATUS["disagrees"]
        # An audit or a sweep skips a declined case, unless it has no other.
        if isinstance(self.record, Comparison) or all(
            change.after.verdict == "declined" for change in since.changes
        ):
            new = {"inconclusive" if verdict == "declined" else verdict for verdict in new}
        return _EXIT_STATUS["inconclusive" if "inconclusive" in new else "agrees"]

    def draws(self, backend: str, repeat: int = 0) -> Any:
        """One run's draws, as ArviZ opens them."""
        import xarray as xr

        if backend not in self.backends:
            raise unknown("backend", backend, self.backends)
        files = [run.draws for run in self.backends[backend].runs if run.draws]
        if not 0 <= repeat < len(files):
            raise InputError(f"{backend} has draws for {len(files)} run(s), and none for {repeat}")
        return xr.open_datatree(home_of_draws(self.folder) / files[repeat])

    def json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.record), indent=1).decode() + "\n"

    def summary(self) -> list[Block]:
        if isinstance(self.record, Estimates):
            return estimates.summary(self.record)
        if isinstance(self.record, Comparison):
            own = comparison.summary(self.record)
        else:
            own = sweep.summary(self.record)
        since = baseline.blocks(self.record.baseline) if self.record.baseline else []
        return [*own, *since, self.reuse_note]

    def __repr__(self) -> str:
        return plain_text(self.summary())

    def _repr_markdown_(self) -> str:
        return markdown(self.summary())


def load(folder: str | Path) -> Results:
    """Open a results folder."""
    path = Path(folder).expanduser() / "results.json"
    try:
        content = msgspec.json.decode(path.read_bytes())
        if content["format"] > FORMAT:
            raise InputError(f"{path} has format {content['format']}; upgrade sampler-compare")
        return Results(msgspec.convert(content, _RECORD_TYPES[content["verb"]]), path.parent)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); give a results folder") from None
    except (msgspec.MsgspecError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); run its command again") from None
