"""Which backend should I use? A sweep's recommendation and its ranking."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from compare.records.comparison import BackendResult
from compare.records.plan import PlannedCase, PlanResults, Rank
from compare.report.answer import describe_tolerance, joined, seconds_to_tolerance
from compare.report.blocks import Block, Bullets, Heading, TextTable
from compare.report.numbers import rough, seconds


@dataclass(frozen=True)
class _ToleranceTiming:
    """As Rank, but with the times to reach the tolerance, which an approximation has too."""

    backend: str
    hardware: str
    first_run_seconds: float
    repeat_run_seconds: float


type _Timing = Rank | _ToleranceTiming


def count_of_cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count} cases"


def _list_timings(case: PlannedCase) -> Sequence[_Timing]:
    """Return the times by which the backends that agree on `case` are compared."""
    if case.tolerance is None:
        return case.ranking
    return [
        _build_tolerance_timing(label, result, case.tolerance)
        for label, result in case.backends.items()
        if result.verdict == "agrees"
    ]


def _build_tolerance_timing(
    label: str, result: BackendResult, tolerance: float
) -> _ToleranceTiming:
    hardware = " and ".join(sorted({run.hardware or "" for run in result.runs}))
    startup_seconds = statistics.median(run.startup_seconds for run in result.runs)
    sample_seconds = seconds_to_tolerance(result, tolerance)
    return _ToleranceTiming(label, hardware, startup_seconds + sample_seconds, sample_seconds)


def _by_hardware[T: _Timing](timings: Sequence[T]) -> list[list[T]]:
    kinds = dict.fromkeys(timing.hardware for timing in timings)
    return [[timing for timing in timings if timing.hardware == kind] for kind in kinds]


def _winners(timings: Sequence[_Timing]) -> tuple[_Timing, _Timing]:
    return (
        min(timings, key=lambda timing: timing.first_run_seconds),
        min(timings, key=lambda timing: timing.repeat_run_seconds),
    )


def _recommendation(firsts: Counter[str], repeats: Counter[str]) -> str:
    def tally(wins: Counter[str]) -> str:
        if len(wins) == 1:
            return f"{next(iter(wins))}{' in every case' if wins.total() > 1 else ''}"
        return joined([f"{label} in {count_of_cases(n)}" for label, n in wins.most_common()])

    opening = "Which should I use? Of the backends that agree, the quickest"
    if not firsts:
        return "No backend agrees on any case, so there is none to recommend."
    if len(firsts) == 1 and firsts == repeats:
        return f"{opening} is {tally(firsts)}."
    return f"{opening} for a first run is {tally(firsts)}. For a later run it is {tally(repeats)}."


def advice(results: PlanResults) -> list[Block]:
    timings = {case.name: _list_timings(case) for case in results.cases}
    kinds = list(dict.fromkeys(timing.hardware for timing in chain(*timings.values())))
    numbered = {kind: f"hardware {i}" for i, kind in enumerate(kinds, 1) if len(kinds) > 1}
    rows, firsts, repeats = [], Counter[str](), Counter[str]()
    for case in results.cases:
        for ranks in _by_hardware(timings[case.name]):
            first, again = _winners(ranks)
            firsts[first.backend] += 1
            repeats[again.backend] += 1
            rows.append(
                [
                    f"{case.name} ({numbered[first.hardware]})" if numbered else case.name,
                    f"{first.backend}, {seconds(first.first_run_seconds)}",
                    f"{again.backend}, {seconds(again.repeat_run_seconds)}",
                ]
            )
        if not timings[case.name]:
            rows.append([case.name, "none agrees", "none agrees"])
    has_tolerance = results.cases[0].tolerance is not None
    target = "to reach the tolerance" if has_tolerance else "for 1,000 effective draws (bulk ESS)"
    return [
        " ".join([_recommendation(firsts, repeats), *describe_tolerance(results.cases[0])]),
        TextTable(["case", "quickest first run", "quickest later run"], rows, 3),
        f"Times are {target}. A first run adds import and compilation, with the caches as they "
        "were.",
        Bullets([f"{name.capitalize()}: {kind}." for kind, name in numbered.items()]),
    ]


def rankings(results: PlanResults) -> list[Block]:
    rows = [
        [
            case.name,
            rank.backend,
            str(place),
            rough(rank.ess_per_second),
            seconds(rank.first_run_seconds),
            seconds(rank.repeat_run_seconds),
        ]
        for case in results.cases
        for ranks in _by_hardware(case.ranking)
        for place, rank in enumerate(ranks, 1)
    ]
    return [
        Heading("Ranking"),
        "Only backends that agree are ranked, and only against runs on the same hardware. "
        "Times are for 1,000 effective draws, so approximations are left out. "
        "runs.csv has every run. The built-in mh is specialised to this family of models.",
        TextTable(["case", "backend", "rank", "ESS/s", "first run", "later run"], rows, 2),
    ]
