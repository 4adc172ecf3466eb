"""`--rename`, and the vectors that already have the model's own names."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from compare.errors import InputError, listed, unknown
from compare.inputs.draws.external import UNNAMED, split_element
from compare.inputs.draws.options import DrawsOptions
from compare.inputs.draws.statistics import WEIGHTS
from compare.inputs.draws.vectors import Vector, match_elements

UNUSED = "unused"
_BLOCKS = ("slopes", "group_sd", "group_cor", "group_effects")


@dataclass(frozen=True)
class Renamed:
    """`found` gives the variable of each parameter, and of the weights."""

    found: dict[str, str] = field(default_factory=dict)
    unused: set[str] = field(default_factory=set)
    by_position: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def add(self, ours: str, theirs: str) -> None:
        if self.found.setdefault(ours, theirs) != theirs:
            raise InputError(f"--rename gives {ours} twice; keep one")


def apply_renames(
    theirs: Collection[str],
    scalars: Collection[str],
    vectors: dict[str, Vector],
    options: DrawsOptions,
) -> Renamed:
    """Single variables go first, so that a vector is renamed without the elements they took."""
    renamed, elements = Renamed(), defaultdict[str, dict[str, str]](dict)
    whole_vectors = []
    for given, ours in options.rename.items():
        called = _called(given, theirs)
        base, index = split_element(ours)
        if ours in scalars or ours in WEIGHTS:
            renamed.add(ours, _single(given, called, ours, theirs, renamed.notes))
        elif ours == UNUSED:
            renamed.unused.update(called)
        elif ours in vectors:
            whole_vectors.append((given, called, ours))
        elif base in vectors and index:
            elements[base][index] = _single(given, called, ours, theirs, renamed.notes)
        else:
            raise unknown("parameter", ours, [*vectors, *scalars, *WEIGHTS, UNUSED])
    for ours, own in elements.items():
        _add_vector(renamed, "--rename", own, ours, vectors[ours], may_lack_some=True)

    taken = {*renamed.found.values(), *renamed.unused}
    asked = {ours for _, _, ours in whole_vectors} | elements.keys()
    taken_whole = taken.union(*(called for _, called, _ in whole_vectors))
    for ours in (name for name in _BLOCKS if name in vectors and name not in asked):
        called = [n for n in theirs if split_element(n)[0].lower() == ours and n not in taken_whole]
        # A name such as group_sd[item] is a parameter's own, and is matched with the others.
        is_unnamed = not any(name in scalars for name in called)
        if called and is_unnamed and renamed.found.keys().isdisjoint(vectors[ours].parameters):
            whole_vectors.append((ours, called, ours))
    for given, called, ours in whole_vectors:
        own = _indexed(given, called, taken, ours, vectors[ours])
        _add_vector(renamed, given, own, ours, vectors[ours], may_lack_some=bool(options.only))
    return renamed


def _called(given: str, theirs: Collection[str]) -> list[str]:
    """The variable of this name, or the elements of the vector. A bare array answers to any."""
    if given in theirs:
        return [given]
    for spell in (str, str.lower):
        wanted = spell(given)
        split = {name: split_element(spell(name)) for name in theirs}
        found = [
            n for n, each in split.items() if each == split_element(wanted) or each[0] == wanted
        ]
        if found:
            return found
    if all(split_element(name)[0] == UNNAMED for name in theirs):
        return list(theirs)
    raise unknown("variable", given, theirs)


def _single(
    given: str, called: list[str], ours: str, theirs: Collection[str], notes: list[str]
) -> str:
    if len(called) > 1:
        raise InputError(f"{given} is a vector; rename one element, as {called[0]}={ours}")
    base, index = split_element(called[0])
    if index and f"{base}[0]" in theirs and f"{base}[1]" in theirs:
        notes.append(f"The elements of {base} count from 0, and {called[0]} is read as {ours}.")
    return called[0]


def _indexed(
    given: str, called: list[str], taken: set[str], ours: str, vector: Vector
) -> dict[str, str]:
    """The elements by their indices, numbered afresh if some were renamed singly."""
    size = len(vector.parameters)
    if len(called) == 1 and (called[0] == given or split_element(called[0])[1] is None):
        if size > 1:
            raise InputError(
                f"{given} is not a vector; give it as chain by draw by element, or rename it to "
                f"one of the {ours} by name"
            )
        return {"1": called[0]}
    elements = {split_element(name)[1] or "": name for name in called if name not in taken}
    if len(elements) == len(called) or not all(map(str.isdecimal, elements)):
        return elements
    if len(elements) != size:
        raise InputError(
            f"the model has {size} {ours} and {given} has {len(elements)} left; rename each by name"
        )
    return {str(i): elements[index] for i, index in enumerate(sorted(elements, key=int), 1)}


def _add_vector(
    renamed: Renamed,
    given: str,
    elements: dict[str, str],
    ours: str,
    vector: Vector,
    may_lack_some: bool,
) -> None:
    found, is_by_position = match_elements(given, elements, ours, vector, may_lack_some)
    for parameter, name in found.items():
        renamed.add(parameter, name)
    if is_by_position:
        renamed.by_position.update(found)
        renamed.notes.append(
            f"The {ours} are matched by position, in the order {listed(vector.parameters)}."
        )
