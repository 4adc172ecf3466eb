"""A table and the user's formula or choice of columns, to a model in the data's own units."""

from dataclasses import replace

import numpy as np

from backends.model import GroupTerm, Model
from compare.errors import InputError
from compare.inputs.model.counts import read_counts
from compare.inputs.model.formula.design import build_design, build_offset
from compare.inputs.model.formula.expressions import (
    Expression,
    list_shadowed_columns,
    of_column,
    parse_expression,
)
from compare.inputs.model.formula.groups import build_terms, list_expressions, parse_groupings
from compare.inputs.model.formula.terms import Terms, parse_terms
from compare.inputs.model.formula.variables import Variables
from compare.inputs.model.missing import complete_rows
from compare.inputs.model.outcome_choice import evident_outcome, size_notes
from compare.inputs.model.problem_record import Problem
from compare.inputs.model.request import Request
from compare.inputs.tables import DataTable
from compare.inputs.tables.table import sums_by
from compare.records.data import DataSummary


def read_observations(table: DataTable, request: Request) -> Problem:
    fixed, groupings = parse_terms(request.predictors, table), parse_groupings(request, table)
    if not (fixed.has_intercept or fixed.terms or groupings):
        raise InputError("the formula has no coefficient; drop the 0 or -1, or add a predictor")
    if fixed.is_intercept_a_slope and request.priors_like == "rstanarm":
        raise InputError("'0 + Intercept' is brms's, and rstanarm has no such term; write 1")
    expressions = list_expressions(fixed, groupings)
    right_side = [column for expression in expressions for column in expression.columns.values()]
    response, notes = _response(table, request, right_side)
    roles = {c: role for role, part in reversed(response.items()) for c in part.columns.values()}
    complete = complete_rows(table, [*response.values(), *expressions], request)

    variables = Variables(complete.columns, request, complete)
    counts = read_counts(response, variables, table)
    design, terms = build_design(fixed, variables), build_terms(groupings, variables)
    design = design.drop_coefficients(request.fit_coding.dropped_coefficients)
    model = Model(
        counts.successes,
        counts.trials,
        design.matrix,
        request.priors,
        tuple(coefficient.name for coefficient in design.coefficients),
        tuple(terms),
        build_offset(fixed, variables),
        fixed.has_intercept,
    )
    notes += _numbered_levels(fixed, model)
    notes += [
        f"{name} is evaluated from other columns. For the column of that name, write `{name}`."
        for name in list_shadowed_columns(request.formula or request.predictors, table)
    ]
    summary = DataSummary(
        source=table.source,
        event=counts.event,
        successes=int(counts.successes.sum()),
        trials=int(counts.trials.sum()),
        rows=variables.rows,
        rows_dropped=complete.dropped,
        formula=_formula(response, request),
        columns={
            name: roles.get(name) or variables.readings.get(name, "labels")
            for name in complete.columns
        },
        notes=list(dict.fromkeys([*table.notes, *complete.notes, *notes, *variables.notes])),
    )
    return Problem(
        _with_float_counts(model),
        summary,
        coefficients=design.coefficients,
        term_columns=tuple(terms.values()),
        first_seen=variables.first_seen,
        is_intercept_a_slope=fixed.is_intercept_a_slope,
    )


def _numbered_levels(fixed: Terms, model: Model) -> list[str]:
    """In `0 + item`, or beside `(treat | study)`, a column of numbers was likely a factor in R."""
    suspects = {term.name for term in model.terms}
    if fixed.terms and not fixed.has_intercept:
        suspects.add(fixed.terms[0][0].column or "")
    return [
        f"{name} has one slope, as it holds numbers. For one to each level write factor({name})."
        for name, column in zip(model.predictor_names, model.predictors.T, strict=True)
        if name in suspects and (column % 1 == 0).all() and len(np.unique(column)) > 2
    ]


def _response(
    table: DataTable, request: Request, right_side: list[str]
) -> tuple[dict[str, Expression], list[str]]:
    """The outcome and any trials, failures and weights; and notes on sizes that go unused."""
    texts = {role: text for role, text in vars(request.response).items() if text}
    sizes = {role: parse_expression(text, table) for role, text in texts.items()}
    outcome = sizes.pop("outcome", None)
    taken = right_side + [part.column for part in sizes.values() if part.column]
    if outcome is None:
        name = table.default_outcome or evident_outcome(table, request, taken)
        outcome = of_column(table.find(name))
    if not outcome.columns:
        raise InputError(f"the outcome {outcome.text} names no column; write it as 'y ~ x'")
    if outcome.column in taken:
        raise InputError(
            f"{outcome.text!r} is the outcome, so it cannot play another part too; drop one"
        )
    is_plain = outcome.column and not sizes
    return {"outcome": outcome} | sizes, size_notes(table, outcome.text, taken) if is_plain else []


def _with_float_counts(model: Model) -> Model:
    """With no predictors the rows are summed here, in far less time and memory than by merging."""
    if model.n_predictors or model.is_mixed or model.offset is not None:
        terms = tuple(replace(term, level=term.level.astype(np.intp)) for term in model.terms)
        successes, trials = model.successes * 1.0, model.trials * 1.0
        return replace(model, successes=successes, trials=trials, terms=terms)
    if not model.terms:
        return Model.from_counts(model.successes.sum(), model.trials.sum(), model.priors)
    (term,) = model.terms
    size = len(term.labels)
    return replace(
        model,
        successes=sums_by(term.level, model.successes, size),
        trials=sums_by(term.level, model.trials, size),
        predictors=np.empty((size, 0)),
        terms=(GroupTerm.random_intercept(term.name, term.labels, np.arange(size)),),
    )


def _formula(response: dict[str, Expression], request: Request) -> str:
    """The model as `--formula` would take it, however it was given."""
    left = response["outcome"].text
    if "failures" in response:
        left = f"cbind({left}, {response['failures'].text})"
    if roles := [role for role in ("trials", "weights") if role in response]:
        left += " | " + " + ".join(f"{role}({response[role].text})" for role in roles)
    right = [request.predictors, *map(str, request.bar_terms)]
    if request.group is not None or request.group_by_row:
        right.append(f"(1 | {request.group or 'row'})")
    return f"{left} ~ {' + '.join(right)}"
