"""Group terms, and where their parameters lie."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

INTERCEPT = "intercept"


@dataclass(frozen=True, eq=False)
class GroupTerm:
    """`(columns | name)` in a formula. The effects of its columns are correlated.

    `level` numbers each row's label from 0. `design` is (rows, columns): the data's own columns
    over `scales`, never centred.
    """

    name: str
    labels: tuple[str, ...]
    level: Integers
    columns: tuple[str, ...]
    design: Floats
    scales: Floats

    @classmethod
    def random_intercept(cls, name: str, labels: tuple[str, ...], level: Integers) -> GroupTerm:
        return cls(name, labels, level, (INTERCEPT,), np.ones((len(level), 1)), np.ones(1))

    @cached_property
    def is_random_intercept(self) -> bool:
        return self.columns == (INTERCEPT,)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Of its effects: (levels, columns)."""
        return len(self.labels), len(self.columns)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The columns of each correlation, in row order of the upper triangle."""
        return list(combinations(range(len(self.columns)), 2))

    def sd_names(self) -> list[str]:
        return [f"group_sd[{_index(self.name, column)}]" for column in self.columns]

    def correlation_names(self) -> list[str]:
        columns = self.columns
        return [f"group_cor[{self.name}, {columns[i]}, {columns[j]}]" for i, j in self.pairs]

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{_index(label, c)}]" for label in self.labels for c in self.columns]


def _index(first: str, column: str) -> str:
    return first if column == INTERCEPT else f"{first}, {column}"


class TermBlocks(NamedTuple):
    """One term's parts of a vector of all the parameters. The effects go level by level."""

    sds: slice
    correlations: slice
    effects: slice


def term_blocks(terms: tuple[GroupTerm, ...], start: int) -> tuple[TermBlocks, ...]:
    """From `start` come every term's sds, then every term's correlations, then the effects."""

    def consecutive(sizes: list[int]) -> list[slice]:
        nonlocal start
        return [slice(start, start := start + size) for size in sizes]

    sds = consecutive([len(term.columns) for term in terms])
    correlations = consecutive([len(term.pairs) for term in terms])
    effects = consecutive([len(term.labels) * len(term.columns) for term in terms])
    return tuple(map(TermBlocks, sds, correlations, effects, strict=True))
