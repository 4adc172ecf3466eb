"""`check`: judge draws that were made elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import compare
from backends.cache import digest
from compare.errors import listed
from compare.inputs.draws.options import CheckOptions, parse_draws_options
from compare.inputs.model.request import ModelOptions, Request, parse_request
from compare.inputs.options import DEFAULT_SEED, parse_seed, parse_tolerance
from compare.judge import Criteria
from compare.records.comparison import Case
from compare.records.data import DataSummary
from compare.records.run import RunRecord
from compare.verbs.command import command_line

if TYPE_CHECKING:
    from compare.inputs.draws.external import ExternalDraws
    from compare.inputs.draws.reading import Reading
    from compare.verbs.judging import References

_LABEL = "draws"


@dataclass(frozen=True, eq=False)
class Fit:
    """Another program's draws, and the reading of them that was asked for."""

    external: ExternalDraws
    reading: Reading
    request_with: Callable[[ModelOptions], Request]


def read_fit(source: Any, data: Any, seed: int, given: CheckOptions) -> Fit:
    how, options = parse_draws_options(given)
    request = parse_request(data, options, parse_seed(seed))

    # Only now, so that a mistake in the options is told at once.
    from compare.inputs.draws.files import read_draws
    from compare.inputs.draws.reading import read_as
    from compare.inputs.tables import open_table
    from compare.verbs.judging import build_problem

    # The model may be built more than once, and a pipe can be read only once.
    table = None if data is None else open_table(data, request.header, request.sheet)

    def request_with(changes: ModelOptions) -> Request:
        return replace(parse_request(data, options | changes, seed), data=table)

    external = read_draws(source, seed)
    return Fit(external, read_as(external, request_with({}), how, build_problem), request_with)


def _judge(
    fit: Fit, tolerance: float | None, progress: Callable[[str], None] | None = None
) -> tuple[References, Case]:
    from compare.verbs.judging import judge_case, references_for

    def judge(reading: Reading, references: References) -> Case:
        draws, failure = reading.draws, None
        if reading.not_finite:
            failure = f"the draws hold {reading.not_finite} NaN or infinite values"
        runs = {_LABEL: [(RunRecord(failure=failure), None if failure else draws)]}
        settings = {"chains": draws.values.shape[0], "draws": draws.values.shape[1]}
        criteria = Criteria(
            tolerance=tolerance, only=reading.match.only, has_independent_chains=True
        )
        return judge_case(references, runs, settings, criteria)

    asked = fit.reading
    references = references_for(asked.problem, sum(asked.draws.lengths), progress)
    case = judge(asked, references)
    if (result := case.backends[_LABEL]).verdict not in ("disagrees", "inconclusive"):
        return references, case

    from compare.verbs.other_readings import find_other_reading

    if progress:
        progress("Trying other readings of the draws")
    advice = find_other_reading(
        fit.external,
        asked,
        result.verdict,
        references,
        fit.request_with,
        lambda *other: judge(*other).backends[_LABEL].verdict,
    )
    is_unexplained = advice is None and result.verdict == "disagrees"
    if is_unexplained and asked.match.unread and not asked.problem.model.is_one_rate:
        advice = f"they also hold {listed(asked.match.unread, 3)}, so their model may be another"
    if advice is not None:
        result = replace(result, reason=f"{result.reason}; {advice}")
    return references, replace(case, backends={_LABEL: result})


def check(
    draws: Any,
    data: Any = None,
    *,
    tolerance: float | None = None,
    seed: int = DEFAULT_SEED,
    out: str | Path | None = None,
    progress: Callable[[str], None] | None = None,
    ready: Callable[[DataSummary], None] | None = None,
    **options: Unpack[CheckOptions],
) -> compare.Results:
    """Judge draws against the exact posterior of the model that the other arguments describe.

    `draws` is one or more paths, a fit from cmdstanpy, PyMC, bambi, Pyro or NumPyro, a data frame,
    a (chain, draw) array, or a dict of them. `rename` maps its names to ours, and `only` names the
    parameters or blocks to judge. `ready` is told how all was read, before the judging starts.
    """
    tolerance = parse_tolerance(tolerance)
    fit = read_fit(draws, data, seed, options)

    from compare.harness.folder import claim, require_usable
    from compare.harness.store import save_draws
    from compare.inputs.draws.files import paths_of
    from compare.inputs.draws.reading import describe_reading
    from compare.verbs.comparison import publish_comparison

    model, judged, paths = fit.reading.problem.model, fit.reading.draws, paths_of(draws)
    arrays = [judged.values, judged.statistics.get("log_weights", judged.values[:0])]
    key = digest(model.fingerprint, repr(judged.names), *(sha256(x.data).digest() for x in arrays))
    require_usable(out, "check", key)
    if ready:
        ready(describe_reading(fit.reading))
    references, case = _judge(fit, tolerance, progress)

    how = fit.reading.options
    flags = {
        "data": data,
        **options,
        "rename": [f"{theirs}={ours}" for theirs, ours in how.rename.items()],
        "only": list(how.only),
        "warmup": how.warmup or None,
        "tolerance": tolerance,
        "seed": seed if options.get("simulate") else None,
    }
    command = command_line("check", paths or [draws], flags)
    label, result = Path(paths[0]).name if len(paths) == 1 else _LABEL, case.backends[_LABEL]
    with claim(out, "check", key) as folder:
        run = replace(result.runs[0], key=key, draws=save_draws(folder, label, judged, model))
        case = replace(case, backends={label: replace(result, runs=[run])})
        return publish_comparison(folder, "check", command, references, case, lambda _: [judged])


def assert_agrees(
    draws: Any,
    data: Any = None,
    *,
    tolerance: float | None = None,
    seed: int = DEFAULT_SEED,
    **options: Unpack[CheckOptions],
) -> None:
    """As `check`, for a test: it writes nothing, and raises AssertionError unless they agree."""
    __tracebackhide__ = True
    tolerance = parse_tolerance(tolerance)
    result = _judge(read_fit(draws, data, seed, options), tolerance)[1].backends[_LABEL]
    if result.verdict != "agrees":
        raise AssertionError(f"{result.verdict}: {result.reason}")
