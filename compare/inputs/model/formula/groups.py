"""The terms such as `(1 + x | g)`, to the model's group terms."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from backends.model import GroupTerm
from compare.errors import InputError
from compare.inputs import limits
from compare.inputs.model.coefficients import Coefficient
from compare.inputs.model.formula.design import build_design
from compare.inputs.model.formula.expressions import Expression, of_column
from compare.inputs.model.formula.factors import Factor, crossed
from compare.inputs.model.formula.terms import Term, Terms, parse_terms
from compare.inputs.model.formula.variables import Variables
from compare.inputs.model.request import Request
from compare.inputs.tables import DataTable

_BY_ROW = "row"


@dataclass(frozen=True, eq=False)
class Grouping:
    """Effects that vary over the combinations of some variables, or with none, over the rows."""

    by: Term = ()
    effects: Terms = Terms(has_intercept=True)
    is_correlated: bool = True

    @property
    def name(self) -> str:
        return ":".join(_name(variable) for variable in self.by) or _BY_ROW


def _name(variable: Expression) -> str:
    """A grouping is a factor whether or not it says so."""
    names = list(variable.columns)
    is_declared = len(names) == 1 and variable.text == f"C({names[0]})"
    return variable.columns[names[0]] if is_declared else variable.text


def parse_groupings(request: Request, table: DataTable) -> list[Grouping]:
    """`(1 | a/b)` is `(1 | a) + (1 | a:b)`."""
    groupings = []
    for bar in request.bar_terms:
        effects, by = parse_terms(bar.effects, table), parse_terms(bar.grouping, table)
        if effects.is_intercept_a_slope:  # here brms would give a factor's baseline a column too
            raise InputError(f"{bar} has 0 + Intercept; in a group term write 1 in its place")
        has_effects = effects.has_intercept or effects.terms
        if effects.offsets or by.offsets or not (by.terms and has_effects):
            raise InputError(f"{bar} is not a group term; write it as (1 + x | g)")
        groupings += [Grouping(term, effects, bar.is_correlated) for term in by.terms]
        limits.enforce(len(groupings), limits.GROUP_TERMS, "group terms or more", "use fewer")
    if request.group is not None:
        groupings.append(Grouping((of_column(table.find(request.group)),)))
    if request.group_by_row:
        groupings.append(Grouping())
    return groupings


def list_expressions(fixed: Terms, groupings: list[Grouping]) -> list[Expression]:
    """List every variable of the right-hand side."""
    in_groups = (part for term in groupings for part in (*term.by, *term.effects.mentioned))
    return [*fixed.mentioned, *in_groups]


def build_terms(
    groupings: list[Grouping], variables: Variables
) -> dict[GroupTerm, tuple[Coefficient, ...]]:
    """Each term, unscaled, with what its columns are made of."""
    terms: dict[GroupTerm, tuple[Coefficient, ...]] = {}
    for grouping in groupings:
        factor, design = _factor(grouping, variables), build_design(grouping.effects, variables)
        _check_preset(grouping, design.coefficients, variables.request.priors_like)
        # Views, so that one random intercept on millions of rows takes no memory.
        columns = dict(zip(design.coefficients, design.matrix.T, strict=True))
        if grouping.effects.has_intercept:
            columns = {Coefficient(()): np.broadcast_to(1.0, variables.rows)} | columns
        blocks = [tuple(columns)] if grouping.is_correlated else [(each,) for each in columns]
        shapes = [term.shape for term in terms] + [(len(factor.levels), len(b)) for b in blocks]
        limits.enforce_group_terms(variables.rows, shapes)
        for block in blocks:
            parts = [columns[each] for each in block]
            matrix = np.column_stack(parts) if len(parts) > 1 else parts[0][:, None]
            names, scales = tuple(each.name for each in block), np.ones(len(block))
            term = GroupTerm(grouping.name, factor.levels, factor.codes, names, matrix, scales)
            terms[term] = block
    _refuse_repeats(list(terms))
    return terms


def _factor(grouping: Grouping, variables: Variables) -> Factor:
    if grouping.by:
        factor = crossed([variables.grouping(variable) for variable in grouping.by], grouping.name)
    else:
        limits.enforce(variables.rows, limits.GROUP_EFFECTS, "groups", "use --group with a column")
        rows = np.arange(variables.rows)
        factor = Factor(tuple(str(row + 1) for row in rows), rows)
    for column in (c for variable in grouping.by for c in variable.columns.values()):
        variables.readings.setdefault(column, "group")
    variables.first_seen[grouping.name] = factor.first_seen()
    return factor


def _check_preset(grouping: Grouping, slopes: tuple[Coefficient, ...], preset: str | None) -> None:
    """rstanarm shares one variance among correlated effects, and splits `||` only by term."""
    if preset != "rstanarm":
        return
    per_term = Counter(slope.term for slope in slopes)
    is_correlated = grouping.is_correlated and grouping.effects.has_intercept + len(slopes) > 1
    has_factor = any(part.levels for slope in slopes for part in slope.parts)
    if is_correlated or has_factor or max(per_term.values(), default=1) > 1:
        raise InputError(
            f"rstanarm correlates the effects of {grouping.name} under its decov prior, which is "
            "not among ours; write the priors out, with --group-prior and --correlation-prior"
        )


def _refuse_repeats(terms: list[GroupTerm]) -> None:
    effects = Counter(
        (":".join(sorted(term.name.split(":"))), column)
        for term in terms
        for column in term.columns
    )
    for (name, column), count in effects.items():
        if count > 1:
            raise InputError(
                f"{column} varies by {name} in two terms, and no data can tell their sds apart; "
                f"keep one. A slope alone is (0 + x | {name})"
            )
