"""The model's vectors, and which of their parameters the elements of another program's are."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from compare.errors import InputError, listed
from compare.inputs.draws.levels import Levels, doubt_of_order, factors_of
from compare.inputs.draws.parameters import Parameter
from compare.inputs.model.problem import Problem


@dataclass(frozen=True)
class Vector:
    """`parameters` are in the order of their positions, in rows of `width`.

    `doubt` says why a position does not settle which one is meant, if it does not.
    """

    parameters: tuple[str, ...]
    by_label: dict[str, str] = field(default_factory=dict)
    width: int = 1
    doubt: str | None = None


def vectors_of(
    problem: Problem, parameters: list[Parameter], order: str | None
) -> dict[str, Vector]:
    """The blocks; a grouping's effects, as `subject`; and one column's, as `x|subject`."""
    model, vectors = problem.model, {}
    for name, block in model.blocks.items():
        if isinstance(block, slice):
            vectors[name] = Vector(model.parameter_names[block])
    if slopes := vectors.get("slopes"):
        used = {name for c in problem.coefficients for part in c.parts for name in part.columns}
        factors = {name: levels for name, levels in factors_of(problem).items() if name in used}
        labels = dict(zip(model.predictor_names, slopes.parameters, strict=True))
        doubt = None if order else doubt_of_order(factors, "baseline and the order")
        vectors["slopes"] = Vector(slopes.parameters, labels, doubt=doubt)

    effects = [each for each in parameters if each.kind == "effect"]
    groups = dict.fromkeys(term.name for term in model.terms)
    for group in groups:
        own = [each for each in effects if each.group == group]
        vectors.setdefault(group, _effects(own, problem, order))
        for column in dict.fromkeys(each.columns[0] for each in own):
            of_column = [each for each in own if each.columns[0] == column]
            name = f"{column.name if column.parts else 1}|{group}"
            vectors[name] = _effects(of_column, problem, order)
    if model.terms:
        terms = [_effects(parameters[each.effects], problem, order) for each in model.term_blocks]
        joined = tuple(name for term in terms for name in term.parameters)
        doubt = next((term.doubt for term in terms if term.doubt), None)
        vectors["group_effects"] = terms[0] if len(terms) == 1 else Vector(joined, doubt=doubt)
    return vectors


def _effects(effects: list[Parameter], problem: Problem, order: str | None) -> Vector:
    """Of one grouping, a row for each level."""
    group, rows = effects[0].group, dict[str, list[Parameter]]()
    for each in effects:
        rows.setdefault(each.level, []).append(each)
    levels, doubt = tuple(rows), None
    if all(map(str.isdecimal, levels)):  # so that u[2] is group 2 both by label and by position
        levels = tuple(sorted(levels, key=int))
    if first_seen := problem.first_seen.get(group):
        known = Levels(levels, first_seen)
        levels = known.in_order(order) if order else levels
        doubt = None if order else doubt_of_order({group: known}, "order")
    width = len(effects) // len(rows)
    if width == 1:
        by_label = {each.level: each.name for each in effects}
    else:
        by_label = {f"{each.level},{each.columns[0].name}": each.name for each in effects}
        by_label |= {f"{each.columns[0].name},{each.level}": each.name for each in effects}
    return Vector(
        tuple(each.name for level in levels for each in rows[level]), by_label, width, doubt
    )


def match_elements(
    theirs: str, elements: dict[str, str], ours: str, vector: Vector, may_lack_some: bool
) -> tuple[dict[str, str], bool]:
    """From their variables by index, those by parameter; and whether positions decided."""
    labels = {name: name for name in vector.parameters} | vector.by_label
    positions = _positions(elements, vector)
    is_whole = positions is not None and sorted(positions) == list(range(len(vector.parameters)))
    if not is_whole and elements.keys() <= labels.keys():
        return {labels[index]: name for index, name in elements.items()}, False
    if not is_whole and _is_indexed_by_id(elements, vector):
        return {parameter: elements[label] for label, parameter in vector.by_label.items()}, False

    size = len(vector.parameters)
    if positions is None and len(elements) <= size:
        stray = listed(index for index in elements if index not in labels)
        raise InputError(f"{theirs} has {stray}, and the model's {ours} do not; check the data")
    if positions is None or max(positions) >= size or not (is_whole or may_lack_some):
        fix = "give the data and formula that it was fitted to"
        if ours == "slopes" and len(elements) == size + 1:
            fix = (
                f"if one is the intercept, add --rename '{next(iter(elements.values()))}=intercept'"
            )
        raise InputError(f"the model has {size} {ours} and {theirs} has {len(elements)}; {fix}")
    if vector.doubt:
        raise InputError(f"{theirs} has no labels, and {vector.doubt}")
    pairs = zip(positions, elements.values(), strict=True)
    return {vector.parameters[position]: name for position, name in pairs}, True


def _positions(indices: Iterable[str], vector: Vector) -> list[int] | None:
    """From 0. Theirs count from 0 or from 1, and a matrix may have its levels down or across."""
    cells = [index.split(",") for index in indices]
    if not all(part.strip().isdecimal() for cell in cells for part in cell):
        return None
    first = min(1, *(int(part) for cell in cells for part in cell))
    numbers = [[int(part) - first for part in cell] for cell in cells]
    if all(len(cell) == 1 for cell in numbers):
        return [cell[0] for cell in numbers]
    if all(len(cell) == 2 for cell in numbers):
        shape = tuple(max(axis) + 1 for axis in zip(*numbers, strict=True))
        wanted = len(vector.parameters) // vector.width, vector.width
        if shape == wanted:
            return [row * vector.width + column for row, column in numbers]
        if shape == wanted[::-1]:
            return [row * vector.width + column for column, row in numbers]
    return None


def _is_indexed_by_id(elements: dict[str, str], vector: Vector) -> bool:
    """As in u[district], which also has elements for the numbers that no district has."""
    labels = vector.by_label.keys()
    if not (labels and labels < elements.keys() and all(map(str.isdecimal, elements))):
        return False
    return max(map(int, labels)) == max(map(int, elements))
