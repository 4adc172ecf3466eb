"""Another program's draws, under its own names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs import limits

UNNAMED = "draws"
_BRACKETS = re.compile(r"([^\[]+)\[(.+)\]", re.DOTALL)
_DOTS = re.compile(r"(.+?)\.(\d+(?:\.\d+)*)\.?")


@dataclass(frozen=True, eq=False)
class Variable:
    """One scalar's draws, with its chains end to end.

    JAGS monitors each variable over its own `iterations`: the first and the last.
    `is_trimmed` if NaN was cut from a chain's end, in a layout that pads short chains with it.
    """

    values: Floats
    lengths: tuple[int, ...]
    iterations: tuple[int, int] | None = None
    is_trimmed: bool = False

    def is_aligned_with(self, other: Variable) -> bool:
        return (self.lengths, self.iterations) == (other.lengths, other.iterations)


@dataclass(frozen=True, eq=False)
class ExternalDraws:
    """Each element of a vector is a variable of its own. A bare array is called UNNAMED."""

    variables: dict[str, Variable]
    notes: list[str] = field(default_factory=list)
    approximate: bool = False


def split_element(name: str) -> tuple[str, str | None]:
    """A vector's name and an index, from u[1,2], Stan's u.1.2, or the u.1.2. that R makes of it."""
    if element := _BRACKETS.fullmatch(name):
        return element[1], element[2]
    if element := _DOTS.fullmatch(name):
        return element[1], element[2].replace(".", ",")
    return name, None


def enforce_size(values: int) -> None:
    limits.enforce(values, limits.STORED_DRAWS, "values or more", "thin them, or save fewer")


def from_columns(names: Iterable[str], matrix: Floats, lengths: Sequence[int]) -> ExternalDraws:
    """`matrix` has a row for each draw, chain after chain."""
    columns, shared = zip(names, matrix.T, strict=True), tuple(lengths)
    return ExternalDraws({name: Variable(values, shared) for name, values in columns})


def join_chains(sources: Iterable[ExternalDraws]) -> ExternalDraws:
    """Several files of one run."""
    parts, size = [], 0
    for part in sources:
        parts.append(part)
        enforce_size(size := size + sum(each.values.size for each in part.variables.values()))
    if not parts or not all(part.variables for part in parts):
        raise InputError("there are no draws to check; give a sampler's output")
    if len(parts) == 1:
        return parts[0]

    if odd := set().union(*(part.variables.keys() ^ parts[0].variables.keys() for part in parts)):
        raise InputError(f"only some chains have {listed(sorted(odd))}; give the files of one run")
    variables = {}
    for name, first in parts[0].variables.items():
        pieces = [part.variables[name] for part in parts]
        values = np.concatenate([piece.values for piece in pieces])
        lengths = tuple(length for piece in pieces for length in piece.lengths)
        is_trimmed = any(piece.is_trimmed for piece in pieces)
        variables[name] = Variable(values, lengths, first.iterations, is_trimmed)
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return ExternalDraws(variables, notes, any(part.approximate for part in parts))
