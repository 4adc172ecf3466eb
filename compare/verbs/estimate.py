"""`estimate`: one rate, every way but MCMC."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

import compare
from backends.cache import digest
from compare.errors import InputError
from compare.inputs.model.request import ModelOptions, parse_request
from compare.inputs.options import DEFAULT_SEED, parse_level, parse_seed, whole_number
from compare.records.data import DataSummary
from compare.records.estimates import Estimates
from compare.verbs.command import command_line
from compare.verbs.run import silent

DEFAULT_LEVEL, DEFAULT_FUTURE = 0.95, 10


def estimate(
    data: Any = None,
    *,
    level: float = DEFAULT_LEVEL,
    future: int = DEFAULT_FUTURE,
    seed: int = DEFAULT_SEED,
    out: str | Path | None = None,
    progress: Callable[[str], None] = silent,
    ready: Callable[[DataSummary], None] = silent,
    **options: Unpack[ModelOptions],
) -> compare.Results:
    """Write the path from counting to the exact posterior, for `run`'s data and prior options.

    `level` is the intervals' coverage, and `future` the number of trials to predict.
    """
    request = parse_request(data, options | {"collapse": True}, parse_seed(seed))
    level, future = parse_level(level), whole_number("future", future, 1, 1000)
    if not request.is_one_rate:
        raise InputError("estimate is for one rate; drop the predictors and groups, or use run")
    if (prior := request.priors.intercept).family not in ("normal", "beta"):
        raise InputError(f"estimate takes a normal or beta --prior, not {prior}; or use run")

    # Only now, so that a mistake in the options is told at once.
    from compare.estimates.densities import densities
    from compare.estimates.steps import every_step
    from compare.harness.folder import claim, require_usable
    from compare.report.estimate_figures import draw_all
    from compare.report.estimates import report
    from compare.verbs.judging import beta_prior_of, build_problem
    from compare.verbs.publish import dated_as_before, origin, publish

    problem = build_problem(request)
    model = problem.data.successes, problem.data.trials, prior, beta_prior_of(problem)
    given = *model, level, future, seed
    command = command_line(
        "estimate", [data], {**options, "level": level, "future": future, "seed": seed}
    )
    identity = digest(repr(given))
    require_usable(out, "estimate", identity)
    ready(problem.data)
    with claim(out, "estimate", identity) as folder:
        progress("Estimating, and writing the report")
        record = Estimates(**origin("estimate", command), data=problem.data, **every_step(*given))
        record = dated_as_before(folder, record)
        figures = draw_all(record, densities(*model))
        return publish(folder, record, report(record, seed), figures, {})
