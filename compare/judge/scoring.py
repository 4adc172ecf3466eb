"""From a backend's runs to its row in the results: the verdict, the diagnostics and the speed."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from backends.contract import STATISTICS, Draws
from backends.model import Model
from compare.judge import Criteria
from compare.judge.beta import gap_of_draws
from compare.judge.chains import equally_weighted, stride_for
from compare.judge.diagnostics import diagnose
from compare.judge.features import ESS_PER_DEGREE
from compare.judge.ordering import is_ensemble
from compare.judge.parameters import finite
from compare.judge.pooling import estimate_ess_loss
from compare.judge.run_summary import RunSummary, summarize_run
from compare.judge.verdict import judge
from compare.records.comparison import BackendResult, BetaGap
from compare.records.run import RunRecord
from compare.reference import Reference

_ESS_FIELDS = ("ess_bulk", "ess_tail", "ess_per_second", "ess_per_evaluation", "ess_per_gradient")
_MEDIANS = (*_ESS_FIELDS, "r_hat", "acceptance_rate", "peak_memory_mb")


@dataclass(frozen=True, eq=False)
class MeasuredRun:
    """All that is kept of a run once its draws are let go. A failed one has no `summary`."""

    record: RunRecord
    summary: RunSummary | None = None
    beta_gap: BetaGap | None = None


def measure(
    run: tuple[RunRecord, Draws | None],
    model: Model,
    reference: Reference,
    beta: Reference | None = None,
) -> MeasuredRun:
    record, draws = run
    if draws is None:
        return MeasuredRun(record)
    summary = summarize_run(draws, model, reference)
    gap = gap_of_draws(beta, equally_weighted(draws).values) if beta else None
    return MeasuredRun(_with_diagnostics(record, draws, summary, reference), summary, gap)


def score(runs: Iterable[MeasuredRun], reference: Reference, criteria: Criteria) -> BackendResult:
    records: list[RunRecord] = []
    summaries, gaps = [], []
    for run in runs:
        records.append(run.record)
        if run.summary is None:
            return BackendResult(
                verdict="inconclusive" if run.record.declined else "failed",
                reason=run.record.failure or "",
                declined=run.record.declined,
                runs=records,
            )
        summaries.append(run.summary)
        if run.beta_gap:
            gaps.append(astuple(run.beta_gap))

    if (loss := estimate_ess_loss(summaries)) > 1:
        records = [_divide_ess(record, loss) for record in records]
    speeds = [record.ess_per_second for record in records if record.ess_per_second is not None]
    divergences = [record.divergences for record in records if record.divergences is not None]
    medians: dict[str, Any] = {
        name: median([getattr(record, name) for record in records]) for name in _MEDIANS
    }
    gap = (
        dict(zip(BetaGap.__annotations__, np.median(gaps, 0).tolist(), strict=True)) if gaps else {}
    )
    return replace(
        judge(summaries, reference, criteria),
        ess_per_second_range=(min(speeds), max(speeds)) if speeds else None,
        divergences=sum(divergences) if divergences else None,
        seconds={
            phase: statistics.median(record.seconds[phase] for record in records)
            for phase in records[0].seconds
        },
        beta=BetaGap(**gap) if gap else None,
        runs=records,
        **medians,
    )


def _divide_ess(record: RunRecord, loss: float) -> RunRecord:
    values = {name: getattr(record, name) for name in _ESS_FIELDS}
    return replace(record, **{name: value and value / loss for name, value in values.items()})


def median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def _with_diagnostics(
    record: RunRecord, draws: Draws, run: RunSummary, reference: Reference
) -> RunRecord:
    ess, tail = float(run.diagnostics.ess_bulk.min()), float(run.diagnostics.ess_tail.min())
    count = sum(draws.lengths)
    # Repeated values are not new draws. ArviZ sees only those that follow each other.
    stride = stride_for(draws)
    if run.distinct < 0.75 * count / stride:
        ess, tail = min(ess, run.distinct), min(tail, run.distinct)
    is_weighted = "log_weights" in draws.statistics
    if stride > 1 and ess > count / stride / 4 and not is_weighted:  # untested draws add to it
        first_draws = draws.values[:, : min(draws.lengths) // stride]
        start, has_dependent_chains = np.moveaxis(first_draws, 2, 0), is_ensemble(first_draws)
        parts = [diagnose(each[None], is_ensemble=has_dependent_chains) for each in start]
        per_draw = (
            np.min([(part.ess_bulk, part.ess_tail) for part in parts], axis=0) / start[0].size
        )
        ess, tail = (count * per_draw.ravel()).tolist()
    # Batches show dependence that ArviZ misses, as in an ensemble's draws laid out step by step.
    if (fraction := float(np.median(run.scores.tested_ess[0] / run.scores.ess[0]))) < 0.4:
        ess, tail = fraction * ess, fraction * tail
    if run.constant_chains:  # ArviZ gives them a perfect ESS, which must not win on speed
        ess = tail = math.nan
    useful = math.nan if run.approximate else ess  # its draws are not the posterior's
    totals = {
        name: float(draws.statistics[name].sum(dtype=np.float64))
        for name in STATISTICS
        if name in draws.statistics
    }
    exact = np.array([(reference.marginals[n].mean, reference.marginals[n].sd) for n in run.names])
    error = np.sqrt(np.mean(((run.moments.mean - exact[:, 0]) / exact[:, 1]) ** 2))
    return replace(
        record,
        ess_bulk=finite(ess),
        ess_tail=finite(tail),
        r_hat=finite(run.diagnostics.r_hat.max()),
        ess_per_second=finite(useful / record.seconds.get("sample", math.nan)),
        ess_per_evaluation=finite(useful / (totals.get("n_steps") or math.nan)),
        gradient_evaluations=draws.gradient_evaluations,
        ess_per_gradient=finite(useful / (draws.gradient_evaluations or math.nan)),
        ess_per_gradient_error=finite(math.sqrt(2 * ESS_PER_DEGREE / ess)),
        acceptance_rate=finite(totals.get("acceptance_rate", math.nan) / count),
        divergences=int(totals["diverging"]) if "diverging" in totals else None,
        error_sds=finite(error) if reference.doubt is None else None,
    )


def compare_with_peers(results: dict[str, BackendResult]) -> dict[str, BackendResult]:
    """With no reference, say how far each backend's means lie from the other backends'."""
    sampled = {
        label: r for label, r in results.items() if r.verdict == "inconclusive" and r.parameters
    }
    compared = dict(results)
    for label, result in sampled.items():
        gaps = [
            (abs(mine.mean - theirs.mean) / math.hypot(mine.mcse, theirs.mcse), name, other)
            for other, peer in sampled.items()
            for name, mine in result.parameters.items()
            if other != label
            and (theirs := peer.parameters.get(name))
            and mine.mcse
            and theirs.mcse
        ]
        if gaps:
            errors, name, other = max(gaps)
            gap = f"its widest gap from a peer is {errors:.1f} Monte Carlo errors ({name}, {other})"
            compared[label] = replace(result, reason=f"{result.reason}; {gap}")
    return compared
