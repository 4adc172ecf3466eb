"""Carry out a `run`: list its jobs, run those that are missing, judge them and report."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from backends.cache import digest
from backends.registry import Backend
from backends.settings import Settings
from compare.harness.folder import claim, require_usable
from compare.harness.jobs import Progress
from compare.harness.local import LocalRunner
from compare.harness.store import Store
from compare.inputs import limits
from compare.inputs.model.request import Request
from compare.inputs.options import Seeds, check_stored_draws
from compare.judge import Criteria
from compare.records.comparison import Case
from compare.records.data import DataSummary
from compare.verbs.baseline import open_baseline
from compare.verbs.case_jobs import CaseJobs
from compare.verbs.judging import References, build_problem, import_judge
from compare.verbs.publish import History
from compare.verbs.results import Results


@dataclass(frozen=True, eq=False)
class OneCase:
    command: str
    request: Request
    backends: list[Backend]
    settings: Settings
    seeds: Seeds
    tolerance: float | None
    baseline: str | Path | None


def _import_judge_and_report() -> None:
    import_judge()
    import_module("compare.verbs.comparison")


def carry_out(
    task: OneCase,
    timeout: float,
    out: str | Path | None,
    progress: Progress,
    ready: Callable[[DataSummary], None],
) -> Results:
    settings, labels = task.settings, [backend.label for backend in task.backends]
    runs = len(labels) * (task.seeds.count or 1)
    limits.enforce(runs, limits.JOBS, "jobs", "use fewer --repeats")
    problem = build_problem(task.request)
    check_stored_draws(settings, problem.model.dimension)
    baseline = open_baseline(task.baseline, "run", labels, {None: (problem.data, settings)})
    asked = labels, settings, task.seeds, problem.beta_reference
    identity = digest(problem.model.fingerprint, ascii(asked))
    require_usable(out, "run", identity)
    ready(problem.data)

    jobs = CaseJobs("the draws", problem, settings, task.backends, task.seeds)
    criteria = Criteria(tolerance=task.tolerance)

    def publish(references: References, case: Case) -> Results:
        from compare.verbs.comparison import publish_comparison

        progress("Writing the report")
        draws_of, history = partial(jobs.draws_of, store), History(baseline, store.reused)
        return publish_comparison(folder, "run", task.command, references, case, draws_of, history)

    with claim(out, "run", identity) as folder, closing(LocalRunner(timeout)) as runner:
        store = Store(folder, runner, progress, _import_judge_and_report)
        try:
            store.complete(jobs.first_look())
            references, case = jobs.judge(store, criteria, progress)
        except KeyboardInterrupt:
            runner.close()
            if store.is_sampling and store.has_draws:
                publish(*jobs.judge_finished(store, criteria, progress))
            raise
        runner.close()
        results = publish(references, case)
        store.mark_finished()
        return results
