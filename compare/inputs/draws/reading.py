"""One way to read another program's draws: as those of one model, under one set of options."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from backends.contract import Draws
from backends.model import inv_logit
from compare.errors import listed
from compare.inputs.draws.assembly import assemble
from compare.inputs.draws.coding import infer_coding
from compare.inputs.draws.external import ExternalDraws
from compare.inputs.draws.matching import Match, match_variables
from compare.inputs.draws.options import DrawsOptions
from compare.inputs.model.problem import Problem, load_problem
from compare.inputs.model.request import Request
from compare.records.data import DataSummary


@dataclass(frozen=True, eq=False)
class Reading:
    """`not_finite` counts the NaN and infinite values in the draws."""

    request: Request
    options: DrawsOptions
    problem: Problem
    match: Match
    draws: Draws
    not_finite: int


def read_as(
    external: ExternalDraws,
    request: Request,
    options: DrawsOptions,
    load: Callable[[Request, Problem | None], Problem] = load_problem,
) -> Reading:
    coded_request, unscaled, notes = infer_coding(external.variables, request, options)
    return map_draws(external, request, options, load(coded_request, unscaled), notes)


def map_draws(
    external: ExternalDraws,
    request: Request,
    options: DrawsOptions,
    problem: Problem,
    notes: list[str],
) -> Reading:
    """Match `external` to the parameters of a loaded `problem`, whose data gain `notes`."""
    match = match_variables(external, problem, options)
    draws, not_finite = assemble(external, match, problem.model, options)
    if request.data is None and not (request.counts or request.simulation):
        notes = [*notes, "No --data or --counts was given, so the built-in data stand in."]
    data = replace(problem.data, notes=[*problem.data.notes, *notes, *match.notes])
    return Reading(request, options, replace(problem, data=data), match, draws, not_finite)


def describe_reading(reading: Reading) -> DataSummary:
    """For a dry run: the data and model, and which variable became which parameter."""
    draws, model, data = reading.draws, reading.problem.model, reading.problem.data
    name, first = draws.names[0], draws.values[..., 0]
    first = first[np.isfinite(first)]
    if model.is_one_rate:
        name, first = "pi", inv_logit(first)
    size = f"{min(draws.lengths):,}"
    if min(draws.lengths) < max(draws.lengths):
        size += f" to {max(draws.lengths):,}"
    source = ", from an approximation" if draws.approximate else ""
    notes = [f"Draws: {len(draws.values)} chain(s) of {size}{source}."]
    if reading.not_finite:
        notes = [f"The draws hold {reading.not_finite} NaN or infinite values, and would fail."]
    else:
        weights = "unweighted " if reading.match.weights else ""
        notes[0] += f" The {weights}mean of {name} is {first.mean():.5g}."
    lacking = [each for each in model.parameter_names if each not in reading.match.variables]
    if lacking and not (reading.match.only or model.is_one_rate):
        notes.append(f"There are no draws of {listed(lacking)}; see --rename and --only.")
    variables = reading.match.variables
    if not model.is_one_rate:
        variables = {name: variables[name] for name in draws.names}
    return replace(data, variables=variables, notes=[*data.notes, *notes])
