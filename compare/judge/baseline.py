"""Has a verdict got worse, an error grown, or ESS per gradient fallen, since an earlier result?"""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from scipy import special

from compare.judge.features import ESS_PER_DEGREE
from compare.records.baseline import Change, Measured
from compare.records.comparison import BackendResult
from compare.records.run import RunRecord

# For all of a command's comparisons together: of ESS per gradient, and of the error.
FALSE_FAILURE_RATE, FALSE_GROWTH_RATE = 0.002, 0.001
_STATISTICS_PER_PARAMETER = 4  # of which the error is the largest
_MAX_EXCUSED_GROWTH = 1.0  # posterior sds, in a result that disagrees, whatever its MCSE
# The sd of log ESS per gradient that one run cannot show: each adapts to its own step size.
# Across seeds of Stan and mh on the audit's cases it is up to 0.15, or 0.35 among divergences.
_ADAPTATION_SD, _WITH_DIVERGENCES, _MANY_DIVERGENCES = 0.15, 0.35, 5
_SEVERITY = {"agrees": 0, "inconclusive": 1, "declined": 2, "disagrees": 3, "failed": 4}


@dataclass(frozen=True)
class Row:
    """A backend's result, and its runs of the size that was asked for."""

    label: str
    result: BackendResult
    runs: Sequence[RunRecord]
    parameter_count: int = 1


def pair_labels(before: Collection[str], after: Collection[str]) -> dict[str, str]:
    """Each new label's old one: the same text, else the same sampler, else the only one left."""
    pairs: dict[str, str] = {}
    for name_of in (str, _file_and_options, _sampler, lambda _: ""):
        old = [label for label in before if label not in pairs.values()]
        new = [label for label in after if label not in pairs]
        for label in new:
            mine, theirs = (
                [n for n in side if name_of(n) == name_of(label)] for side in (new, old)
            )
            if len(mine) == len(theirs) == 1:
                pairs[label] = theirs[0]
    return pairs


def _file_and_options(label: str) -> str:
    name, _, options = label.partition(":")
    return f"{PurePath(name).name}:{options}"


def _sampler(label: str) -> str:
    return PurePath(label.partition(":")[0]).name


def _log_efficiency(runs: Sequence[RunRecord], counts_warmup: bool) -> tuple[float, float] | None:
    """The mean over seeds of log ESS per gradient, and its standard error."""
    values = [run.ess_per_gradient if counts_warmup else run.ess_per_evaluation for run in runs]
    if not (logs := [math.log(value) for value in values if value]):
        return None
    within = statistics.fmean(map(_variance, runs))
    between = statistics.variance(logs) if len(logs) > 1 else 0.0
    return statistics.fmean(logs), math.sqrt(max(within, between) / len(logs))


def _variance(run: RunRecord) -> float:
    """Of one run's log ESS per gradient. With no count of warm-up, no error was stored."""
    estimation = run.ess_per_gradient_error or math.sqrt(12 / (run.ess_bulk or 1))
    if (run.divergences or 0) < _MANY_DIVERGENCES:
        return estimation**2 + _ADAPTATION_SD**2
    return (2 * estimation) ** 2 + _WITH_DIVERGENCES**2  # its ESS rests on a few sticky spells


def _measured(row: Row, efficiency: tuple[float, float] | None) -> Measured:
    times = [run.seconds["sample"] for run in row.runs if "sample" in run.seconds]
    return Measured(
        backend=row.label,
        verdict="declined" if row.result.declined else row.result.verdict,
        ess_per_gradient=math.exp(efficiency[0]) if efficiency else None,
        seconds=statistics.median(times) if times else None,
        error_sds=abs(row.result.error.sds) if row.result.error else None,
    )


def _has_error_grown(before: Row, after: Row, comparisons: int) -> bool:
    """A one-sided t-test, Bonferroni-corrected for `comparisons` and for taking a maximum."""
    old, new = before.result.error, after.result.error
    if old is None or new is None:
        return False
    level = FALSE_GROWTH_RATE / (comparisons * _STATISTICS_PER_PARAMETER * after.parameter_count)
    ess = min(
        len(result.runs) * min(result.ess_bulk or 1.0, result.ess_tail or 1.0)
        for result in (before.result, after.result)
    )
    margin = -special.stdtrit(max(ess / ESS_PER_DEGREE, 1), level) * math.hypot(old.mcse, new.mcse)
    if after.result.verdict == "disagrees":
        margin = min(margin, _MAX_EXCUSED_GROWTH)
    return bool(abs(new.sds) - abs(old.sds) > margin)


def _is_usable(before: Measured, after: Measured) -> bool:
    """Return whether `before` holds enough to show that `after` is no worse."""
    if before.verdict in ("failed", "declined"):
        return before.verdict == after.verdict
    return after.verdict != "disagrees" or None not in (before.error_sds, after.error_sds)


def change_between(case: str | None, before: Row | None, after: Row, comparisons: int) -> Change:
    """A one-sided z-test on the log scale, Bonferroni-corrected for all the `comparisons`."""
    rows = [after] if before is None else [before, after]
    counts_warmup = all(_log_efficiency(row.runs, True) for row in rows) or not all(
        _log_efficiency(row.runs, False) for row in rows
    )
    new = _log_efficiency(after.runs, counts_warmup)
    now = _measured(after, new)
    if before is None:
        return Change(case=case, before=None, after=now, counts_warmup=counts_warmup)

    old = _log_efficiency(before.runs, counts_warmup)
    then, allowed_fall, fell = _measured(before, old), None, False
    if old and new:
        z = statistics.NormalDist().inv_cdf(1 - FALSE_FAILURE_RATE / comparisons)
        margin = z * math.hypot(old[1], new[1])
        is_fixed = (then.verdict, now.verdict) == (
            "disagrees",
            "agrees",
        )  # which may cost gradients
        fell = old[0] - new[0] > margin and not is_fixed
        allowed_fall = math.exp(margin)
    return Change(
        case=case,
        before=then,
        after=now,
        counts_warmup=counts_warmup,
        allowed_fall=allowed_fall,
        verdict_is_worse=_SEVERITY[now.verdict] > _SEVERITY[then.verdict],
        efficiency_fell=fell,
        error_grew=_has_error_grown(before, after, comparisons),
        usable=_is_usable(then, now),
    )
