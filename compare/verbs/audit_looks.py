"""The audit's looks: a doubtful or coarse result is run again with longer chains."""

from dataclasses import dataclass, field, replace

from backends.registry import Backend
from compare.harness.jobs import Progress
from compare.harness.store import Store
from compare.inputs import limits
from compare.judge import FALSE_ALARM_RATE, Criteria
from compare.judge.looks import is_doubtful, is_too_coarse
from compare.records.comparison import Case
from compare.records.run import RunRecord
from compare.verbs.case_jobs import CaseJobs

LOOKS = 3
_GROWTH = 4  # times the draws, at each further look
_MOST_SECONDS = 20.0  # of sampling on one case, for a look that would only sharpen an agreement


@dataclass(frozen=True, eq=False)
class Judged:
    """A case, and by backend the jobs that its verdict is from and any shorter runs before."""

    case: Case
    jobs: dict[str, CaseJobs]
    first_runs: dict[str, list[RunRecord]] = field(default_factory=dict)


def judge_each(
    cases: dict[str, CaseJobs], store: Store, criteria: Criteria, progress: Progress
) -> dict[str, Judged]:
    """Run the jobs that are missing, then judge case by case."""
    store.complete([job for jobs in cases.values() for job in jobs.first_look()])
    return {name: _judged(jobs, store, criteria, progress) for name, jobs in cases.items()}


def _judged(jobs: CaseJobs, store: Store, criteria: Criteria, progress: Progress) -> Judged:
    """Per-parameter tables are let go, or memory would grow with the cases."""
    _, case = jobs.judge(store, criteria, progress)
    backends = {label: replace(result, parameters={}) for label, result in case.backends.items()}
    case = replace(case, backends=backends, reference=replace(case.reference, parameters={}))
    return Judged(case, dict.fromkeys(backends, jobs))


def judge_with_longer_chains(
    cases: dict[str, CaseJobs], store: Store, tolerance: float | None, progress: Progress
) -> dict[str, Judged]:
    """One false-alarm rate is shared out over every look that any case and backend could take."""
    most_looks = LOOKS * sum(len(jobs.backends) for jobs in cases.values())
    criteria = Criteria(FALSE_ALARM_RATE / most_looks, tolerance)
    judged: dict[str, Judged] = {}
    for _ in range(LOOKS):
        pending = {}
        for name, latest in judge_each(cases, store, criteria, progress).items():
            judged[name] = _merged(judged[name], latest) if name in judged else latest
            if longer := _next_look(cases[name], latest.case):
                pending[name] = longer
        cases = pending
    return judged


def _next_look(jobs: CaseJobs, case: Case) -> CaseJobs | None:
    def goes_on(backend: Backend) -> bool:
        result = case.backends[backend.label]
        if not backend.is_built_in and is_too_coarse(result, case.tolerance):
            return is_doubtful(result) or _GROWTH * result.seconds["sample"] < _MOST_SECONDS
        return is_doubtful(result)

    doubtful = list(filter(goes_on, jobs.backends))
    settings = replace(jobs.settings, draws=jobs.settings.draws * _GROWTH)
    values = settings.chains * settings.draws * jobs.problem.model.dimension
    is_allowed = values <= limits.STORED_DRAWS and settings.draws <= limits.ITERATIONS
    return replace(jobs, settings=settings, backends=doubtful) if doubtful and is_allowed else None


def _merged(earlier: Judged, latest: Judged) -> Judged:
    """The latest look stands, unless the longer run ran out of time."""
    results = {n: r for n, r in latest.case.backends.items() if not r.runs[-1].timed_out}
    case = replace(earlier.case, backends=earlier.case.backends | results)
    jobs = earlier.jobs | {label: latest.jobs[label] for label in results}
    first_runs = {label: earlier.case.backends[label].runs for label in results}
    return Judged(case, jobs, first_runs | earlier.first_runs)
