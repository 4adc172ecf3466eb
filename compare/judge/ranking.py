"""Which backend is fastest, of those that agree."""

import statistics
from collections import defaultdict

from compare.records.comparison import BackendResult
from compare.records.plan import Rank
from compare.records.run import RunRecord

WANTED_ESS = 1000


def rank(results: dict[str, BackendResult]) -> list[Rank]:
    """Fastest first within each kind of hardware: speeds on different kinds are never mixed."""
    groups: dict[tuple[str, str], list[RunRecord]] = defaultdict(list)
    for label, result in results.items():
        for run in result.runs if result.verdict == "agrees" else []:
            if run.ess_per_second and run.hardware:
                groups[run.hardware, label].append(run)

    ranks = []
    for (hardware, label), runs in groups.items():
        speed = statistics.median(run.ess_per_second or 0.0 for run in runs)
        start_up = statistics.median(run.startup_seconds for run in runs)
        ranks.append(
            Rank(
                backend=label,
                hardware=hardware,
                ess_per_second=speed,
                first_run_seconds=start_up + WANTED_ESS / speed,
                repeat_run_seconds=WANTED_ESS / speed,
            )
        )
    return sorted(ranks, key=lambda each: (each.hardware, -each.ess_per_second))
