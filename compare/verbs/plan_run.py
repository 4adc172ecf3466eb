"""Carry out a plan: list its jobs, run those that are missing, then judge case by case."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path

from backends.cache import digest
from backends.registry import Backend
from compare.errors import InputError
from compare.harness.cluster import ClusterRunner
from compare.harness.folder import claim, require_usable, write_atomically
from compare.harness.jobs import Progress
from compare.harness.local import LocalRunner
from compare.harness.store import Store
from compare.inputs import limits
from compare.inputs.model.problem import Problem
from compare.inputs.options import check_stored_draws
from compare.inputs.plan import CasePlan, Plan
from compare.judge import Criteria
from compare.judge.ranking import rank
from compare.records.comparison import worst_verdict
from compare.records.data import DataSummary
from compare.records.plan import PlannedCase, PlanResults
from compare.report import sweep as words
from compare.verbs.audit_looks import Judged, judge_each, judge_with_longer_chains
from compare.verbs.baseline import open_baseline
from compare.verbs.case_jobs import CaseJobs
from compare.verbs.command import backend_text, command_line, seed_flags
from compare.verbs.judging import (
    build_problem,
    import_judge,
)
from compare.verbs.publish import History, dated_as_before, origin, publish
from compare.verbs.results import Results


@dataclass(frozen=True, eq=False)
class PlanRun:
    """A folder resumes only the same `identity`."""

    verb: str
    command: str
    identity: str
    plan: Plan
    backends: list[Backend]
    baseline: str | Path | None = None
    tolerance: float | None = None


def carry_out(
    plan_run: PlanRun,
    timeout: float,
    scheduler: str | None,
    out: str | Path | None,
    progress: Progress,
    ready: Callable[[dict[str, DataSummary]], None],
) -> Results:
    plan, backends = plan_run.plan, plan_run.backends
    runs = len(plan.cases) * len(backends) * (plan.seeds.count or 1)
    limits.enforce(runs, limits.JOBS, "jobs", "split the plan")
    cases = {
        c.name: CaseJobs(c.name, _problem_of(c), c.settings, backends, plan.seeds)
        for c in plan.cases
    }
    planned = {name: (jobs.problem.data, jobs.settings) for name, jobs in cases.items()}
    labels, identity = [backend.label for backend in backends], digest(plan_run.identity)
    baseline = open_baseline(plan_run.baseline, plan_run.verb, labels, planned)
    require_usable(out, plan_run.verb, identity)
    runner = ClusterRunner(scheduler, timeout) if scheduler else LocalRunner(timeout)
    with closing(runner), ExitStack() as claimed:
        ready({name: data for name, (data, _) in planned.items()})
        folder = claimed.enter_context(claim(out, plan_run.verb, identity))
        store = Store(folder, runner, progress, import_judge)
        if plan_run.verb == "audit":
            judged = judge_with_longer_chains(cases, store, plan_run.tolerance, progress)
        else:
            judged = judge_each(cases, store, Criteria(tolerance=plan_run.tolerance), progress)
        records = [_planned_case(plan_run, case, judged[case.name], folder) for case in plan.cases]
        results = _publish(plan_run, records, folder, History(baseline, store.reused))
        store.mark_finished()
        return results


def _problem_of(case: CasePlan) -> Problem:
    try:
        problem = build_problem(case.request)
        check_stored_draws(case.settings, problem.model.dimension)
    except InputError as error:
        raise InputError(f"case {case.name!r}: {error}") from None
    return problem


def _planned_case(plan_run: PlanRun, plan: CasePlan, judged: Judged, folder: Path) -> PlannedCase:
    """With the `run` commands that make the same draws. An audit's files are copied out."""
    file, commands = plan.request.data, {}
    if file is not None and plan_run.verb == "audit":
        write_atomically(folder / "data" / file.name, file.read_bytes())
        file = folder / "data" / file.name
    for backend in plan_run.backends:
        jobs = judged.jobs[backend.label]
        flags = {**plan.options, "backend": backend_text(backend), **asdict(jobs.settings)}
        flags |= {"cores": None, **seed_flags(jobs.seeds), "tolerance": plan_run.tolerance}
        commands[backend.label] = command_line("run", [file], flags)
    return PlannedCase(
        **vars(judged.case),
        name=plan.name,
        commands=commands,
        ranking=rank(judged.case.backends),
        first_runs=judged.first_runs,
    )


def _publish(
    plan_run: PlanRun, cases: list[PlannedCase], folder: Path, history: History
) -> Results:
    verdicts = {
        backend.label: worst_verdict(
            result.verdict
            for case in cases
            if not (result := case.backends[backend.label]).declined
        )
        for backend in plan_run.backends
    }
    judged = [result for case in cases for result in case.backends.values()]
    record = PlanResults(
        **origin(plan_run.verb, plan_run.command, judged),
        verdict=worst_verdict(verdicts.values()),
        verdicts=verdicts,
        cases=cases,
    )
    record, figures = dated_as_before(folder, record), {}
    if plan_run.verb == "sweep":
        from compare.report.sweep_figures import draw_all

        figures = draw_all(record)
    tables = {"runs.csv": words.runs_csv(record)}
    return publish(folder, record, words.report(record, list(figures)), figures, tables, history)
