"""The order of groups and of a factor's levels, on which programs differ."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from compare.errors import InputError, listed
from compare.inputs.draws.names import match_names
from compare.inputs.draws.parameters import Parameter, parameters_of
from compare.inputs.model.coefficients import Coefficient
from compare.inputs.model.formula.collation import sort_as_r
from compare.inputs.model.formula.factors import are_numbers
from compare.inputs.model.formula.r_text import list_r_spellings
from compare.inputs.model.problem import Problem
from compare.inputs.tables import values


@dataclass(frozen=True)
class Levels:
    """In the model's order, and in that of their first rows. A formula may `declare` the order."""

    labels: tuple[str, ...]
    first_seen: tuple[str, ...]
    is_declared: bool = False

    def in_order(self, order: str) -> tuple[str, ...]:
        if order == "appearance":
            return self.first_seen
        if order == "natural" or are_numbers(self.labels):
            return tuple(sorted(self.labels, key=values.natural))
        if order == "alphabetical":
            return tuple(sort_as_r(self.labels))
        return tuple(sorted(self.labels))

    def are_dummies_positions(self, baseline: str) -> bool:
        """Whether the levels but `baseline` are 1, 2, ..., as R names sum contrasts too."""
        spellings = {list_r_spellings(label)[-1] for label in self.labels if label != baseline}
        return spellings == {str(position) for position in range(1, len(self.labels))}


def factors_of(problem: Problem) -> dict[str, Levels]:
    """By the name of its column, each factor that has coefficients."""
    columns = [*problem.coefficients, *(each for term in problem.term_columns for each in term)]
    return {
        name: Levels(part.levels, problem.first_seen[name], is_declared="," in part.expression)
        for part in (part for column in columns for part in column.parts if part.levels)
        for name in part.columns
        if set(problem.first_seen.get(name, ())) == set(part.levels)
    }


def doubt_of_order(factors: Mapping[str, Levels], what: str) -> str | None:
    """Why positions would not say which level is which, if the usual ways of sorting differ."""
    for name, levels in factors.items():
        orders = {levels.in_order(each): each for each in ("unicode", "alphabetical", "natural")}
        # Levels that are sorted in no way were put in order by the data's own type.
        if len(orders) > 1 and levels.labels in orders and not levels.is_declared:
            choices = [f"{order} ({listed(labels, 3)})" for labels, order in orders.items()]
            return (
                f"programs differ on the {what} of {name}; add --level-order "
                f"{', '.join(choices)} or appearance (as in the data's rows)"
            )
    return None


def baselines_in_names(theirs: Collection[str], problem: Problem) -> dict[str, str]:
    """Each factor whose baseline here has a coefficient there, with the level that has none."""
    parameters = [each for each in parameters_of(problem) if each.kind in ("coefficient", "sd")]
    found = match_names(theirs, parameters)
    unread = set(theirs) - set(found.values())
    baselines = {}
    for (factor, baseline), dummies in _dummies(parameters).items():
        if factor in baselines or not (match := match_names(unread, [baseline])):
            continue
        absent = [level for level, name in dummies.items() if name not in found]
        if len(absent) != 1 or factor not in factors_of(problem):
            raise InputError(
                f"the draws have {listed(match.values())}, which here is the baseline of {factor}; "
                f"code it as their formula did, as relevel({factor}, ref='LEVEL') or 0 + {factor}"
            )
        _validate_not_positions(
            match[baseline.name], factor, factors_of(problem)[factor], absent[0]
        )
        baselines[factor] = absent[0]
    return baselines


def _validate_not_positions(variable: str, factor: str, levels: Levels, baseline: str) -> None:
    """Refuse R's names if they could number contrasts. Other programs put a level in brackets."""
    has_brackets = re.search(rf"[\[,] ?(T\.)?{re.escape(levels.labels[0])}[\],]", variable)
    if levels.are_dummies_positions(baseline) and not has_brackets:
        raise InputError(
            f"names such as {variable!r} fit both treatment contrasts with the baseline "
            f"{baseline!r} and sum contrasts, so the coding of {factor} cannot be told; write "
            f"relevel({factor}, ref={baseline!r}), or C({factor}, contr.sum) or its like"
        )


def _dummies(parameters: list[Parameter]) -> dict[tuple[str, Parameter], dict[str, str]]:
    """The parameter that a factor's baseline would have, and those of its other levels."""
    families: dict[tuple[str, Parameter], dict[str, str]] = {}
    for parameter in parameters:
        parts = parameter.columns[0].parts
        for i, part in enumerate(parts):
            if part.level is not None:
                level = part.levels[0]
                first = replace(part, level=level, index=None, suffix=f"[T.{level}]")
                column = Coefficient((*parts[:i], first, *parts[i + 1 :]))
                baseline = replace(parameter, name=column.name, columns=(column,))
                dummies = families.setdefault((part.columns[0], baseline), {})
                dummies[part.level] = parameter.name
    return families
