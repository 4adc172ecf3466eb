"""The steps that the verbs share: build the problem and its references, and judge runs on it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module

from backends.contract import Draws
from backends.priors import Beta
from compare.inputs.model.problem import Problem, load_problem
from compare.inputs.model.request import Request
from compare.judge import Criteria
from compare.judge.beta import describe_beta, matching_beta
from compare.records.comparison import BackendResult, BetaReference, Case
from compare.records.run import RunRecord
from compare.reference import Reference, reference_for
from compare.reference.prior_sensitivity import prior_pull
from compare.reference.rate import rate_reference

_MOST_REFERENCE_ESS = 100_000


@dataclass(frozen=True, eq=False)
class References:
    """What runs on a problem are held to. Only one rate has a Beta reference."""

    problem: Problem
    exact: Reference
    beta: Reference | None = None
    beta_summary: BetaReference | None = None


def build_problem(request: Request, unscaled: Problem | None = None) -> Problem:
    problem = load_problem(request, unscaled)
    return replace(
        problem, data=replace(problem.data, notes=problem.data.notes + prior_pull(problem.model))
    )


def beta_prior_of(problem: Problem) -> Beta:
    return problem.beta_reference or matching_beta(problem.model.priors.intercept)


def references_for(
    problem: Problem, draws: int = 0, progress: Callable[[str], None] | None = None
) -> References:
    """Accurate enough, where it can be, not to limit the tests of that many `draws`."""
    ess = min(2 * draws, _MOST_REFERENCE_ESS) or None
    exact, data = reference_for(problem.model, ess, progress), problem.data
    if not problem.model.is_one_rate:
        return References(problem, exact)
    prior = beta_prior_of(problem)
    beta = rate_reference(data.successes, data.trials, prior)
    posterior = Beta(prior.a + data.successes, prior.b + data.trials - data.successes)
    return References(problem, exact, beta, describe_beta(posterior, beta, exact))


def import_judge() -> None:
    """ArviZ takes seconds to import, so this is done while the backends import theirs."""
    import_module("compare.judge.scoring")


def judge_case(
    references: References,
    runs: Mapping[str, Iterable[tuple[RunRecord, Draws | None]]],
    settings: dict[str, int],
    criteria: Criteria,
) -> Case:
    """Each run's draws are let go before the next run's are asked for."""
    from compare.judge.scoring import measure, score

    against = references.problem.model, references.exact, references.beta
    backends = {
        label: score((measure(run, *against) for run in own), references.exact, criteria)
        for label, own in runs.items()
    }
    return case_of(references, backends, settings, criteria)


def case_of(
    references: References,
    backends: dict[str, BackendResult],
    settings: dict[str, int],
    criteria: Criteria,
) -> Case:
    from compare.judge.scoring import compare_with_peers

    return Case(
        data=references.problem.data,
        settings=settings,
        reference=references.exact.summary(),
        beta_reference=references.beta_summary,
        backends=compare_with_peers(backends) if references.exact.doubt else backends,
        tolerance=criteria.tolerance,
    )
