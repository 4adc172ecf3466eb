"""Categorical variables: their levels, and the order of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs import limits
from compare.inputs.model.formula.collation import sort_as_r
from compare.inputs.model.formula.columns import EXACT_INTEGERS
from compare.inputs.model.formula.r_text import (
    BLANK_LEVEL,
    SIGNIFICANT_DIGITS,
    format_r_number,
    is_logical_level,
    list_r_spellings,
)
from compare.inputs.tables import Column, values

MISSING_CODE = -1


@dataclass(frozen=True, eq=False)
class Factor:
    """Row i is at `levels[codes[i]]`, unless its code is MISSING_CODE.

    `is_declared` if the formula or the data chose the order. `column` names the table's column, if
    the levels are its values. `contrasts` has each contrast's value at every level, by its suffix.
    None means treatment contrasts against `baseline`, by default the first level; `is_numbered` if
    R may name those dummies by position. `is_logical` and `is_text` mark R's other vector types.
    """

    levels: tuple[str, ...]
    codes: Any
    is_declared: bool = False
    column: str | None = None
    contrasts: dict[str, Floats] | None = None
    baseline: str | None = None
    is_numbered: bool = False
    is_ordered: bool = False
    is_logical: bool = False
    is_text: bool = False

    @property
    def numeric_codes(self) -> Floats:
        """The codes, with NaN for a missing value."""
        return np.where(self.codes == MISSING_CODE, np.nan, self.codes)

    def first_seen(self) -> tuple[str, ...]:
        """The levels in the order of their first rows."""
        return tuple(self.levels[code] for code in pd.unique(self.codes))

    def find(self, value: object) -> str:
        """The level that a formula means by a text, a number, TRUE or FALSE."""
        if isinstance(value, str) and (value or BLANK_LEVEL) in self.levels:
            return value or BLANK_LEVEL
        spelled = pd.Series(self.levels, dtype="str")
        if isinstance(value, bool):
            alike = spelled[values.truths(spelled) == value]
        elif isinstance(value, str):
            alike = spelled[spelled.str.lower() == value.lower()]
        else:
            alike = spelled[pd.to_numeric(spelled, errors="coerce") == value]
        if len(alike) == 1:
            return str(alike.iloc[0])
        raise InputError(f"the formula names a level {value!r}; choose from {listed(self.levels)}")

    def ordered(self, first: Sequence[str]) -> Factor:
        """These levels first, and then the rest as they were."""
        return self.recode(tuple(dict.fromkeys([*first, *self.levels])))

    def recode(self, levels: tuple[str, ...]) -> Factor:
        """Return the same values under `levels`. A level that is not among them becomes missing."""
        if levels == self.levels:
            return self
        indices = {level: index for index, level in enumerate(levels)}
        new_codes = [indices.get(level, MISSING_CODE) for level in self.levels]
        lookup = np.array([*new_codes, MISSING_CODE], np.min_scalar_type(-len(levels) - 1))
        return replace(self, levels=levels, codes=lookup[self.codes])

    def drop_unused_levels(self) -> Factor:
        used_codes = np.sort(pd.unique(self.codes)).tolist()
        return self.recode(tuple(self.levels[code] for code in used_codes if code != MISSING_CODE))


def are_numbers(labels: Sequence[str]) -> bool:
    return bool(pd.to_numeric(pd.Series(labels), errors="coerce").notna().all())


def build_literal_factor(column: Column) -> Factor:
    """Make each distinct text a level, in R's order, without merging letter cases."""
    validate_level_count(len(column.values), column.name)
    codes, labels = pd.factorize(column.values)
    factor = Factor(tuple(labels), codes[column.codes], column.factor)
    return _name_blank_level(factor if column.factor else factor.ordered(sort_as_r(labels)))


def _name_blank_level(factor: Factor) -> Factor:
    return replace(factor, levels=tuple(level or BLANK_LEVEL for level in factor.levels))


def factor_of_labels(column: Column, notes: list[str]) -> Factor:
    validate_level_count(len(column.values), column.name)
    labels, codes, merged = values.levels(column)
    notes += merged
    return Factor(tuple(labels), codes, column.factor)


def factor_of_column(column: Column, notes: list[str]) -> Factor:
    """1 and 1.0 are one level. But 07 and 7 are two, as are identifiers too long for a float."""
    numbers = values.numbers(column, whole=True)
    is_whole = (numbers == np.round(numbers)) & (np.abs(numbers) < EXACT_INTEGERS)
    is_padded = column.values.str.match(r"0\d").to_numpy(bool)
    is_merged = pd.Series(numbers).duplicated(keep=False).to_numpy()
    if column.factor or not is_whole.all() or (is_padded & is_merged).any():
        return factor_of_labels(column, notes)
    distinct = factor_of_numbers(numbers, column.name)
    return replace(distinct, codes=distinct.codes[column.codes])


def factor_of_numbers(numbers: Floats, name: str) -> Factor:
    """NaN is missing. As in R, fractions that agree to 15 significant digits are one level."""
    if np.isinf(numbers).any():
        raise InputError(f"{name} has no finite value in some row; change the transform")
    codes, distinct = pd.factorize(numbers + 0.0, sort=True)  # -0.0 is 0.0
    validate_level_count(len(distinct), name)
    rounded = (
        x if x.is_integer() else float(f"{x:.{SIGNIFICANT_DIGITS}g}") for x in distinct.tolist()
    )
    labels = tuple(repr(number).removesuffix(".0") for number in rounded)
    return Factor(labels, codes).recode(tuple(dict.fromkeys(labels)))


def build_logical_factor(numbers: Floats) -> Factor:
    return Factor(("False", "True"), np.nan_to_num(numbers, nan=MISSING_CODE).astype(np.int8))


def merge_text_branches(branches: Sequence[tuple[Factor, Any]]) -> Factor:
    """Take each row's label from the branch whose mask marks it. Other rows are missing."""
    levels = tuple(sort_as_r({level for factor, _ in branches for level in factor.levels}))
    choices = [factor.recode(levels).codes for factor, _ in branches]
    codes = np.select([is_taken for _, is_taken in branches], choices, MISSING_CODE)
    return Factor(levels, codes, is_text=True).drop_unused_levels()


def encode_jointly(left: Factor, right: Factor) -> tuple[Floats, Floats]:
    """Number the rows of both, with equal numbers where one column would have one level."""
    labels = pd.Series([*left.levels, *right.levels], dtype="str")
    _, codes, _ = values.levels(Column("", labels, np.arange(len(labels)), str))
    left_codes, right_codes = np.split(codes, [len(left.levels)])
    return np.append(left_codes, np.nan)[left.codes], np.append(right_codes, np.nan)[right.codes]


def build_interaction(
    factors: Sequence[Factor], sep: str = ".", lex_order: bool = False, drop: bool = False
) -> Factor:
    """R's `interaction`, in which the first factor varies fastest unless `lex_order` is set."""
    if not isinstance(sep, str):
        raise TypeError("sep must be text")
    slowest, *others = factors if lex_order else factors[::-1]
    labels, codes = _spell_levels_as_r(slowest), slowest.numeric_codes
    for factor in others:
        validate_level_count(len(labels) * len(factor.levels), "interaction()")
        pairs = [(slow, fast) for slow in labels for fast in _spell_levels_as_r(factor)]
        labels = [sep.join(pair if lex_order else pair[::-1]) for pair in pairs]
        codes = codes * len(factor.levels) + factor.numeric_codes
    if len(set(labels)) < len(labels):
        raise ValueError("two combinations have the same label, so give another sep")
    codes = np.nan_to_num(codes, nan=MISSING_CODE).astype(np.int32)
    interaction = Factor(tuple(labels), codes, is_declared=True)
    return interaction.drop_unused_levels() if drop else interaction


def _spell_levels_as_r(factor: Factor) -> list[str]:
    if all(map(is_logical_level, factor.levels)):
        return [list_r_spellings(level)[-1] for level in factor.levels]
    if are_numbers(factor.levels):
        numbers = [float(level) for level in factor.levels]
        is_integer_column = factor.column and all(number.is_integer() for number in numbers)
        return [f"{x:.0f}" if is_integer_column else format_r_number(x) for x in numbers]
    return [list_r_spellings(level)[0] for level in factor.levels]


def crossed(factors: Sequence[Factor], name: str) -> Factor:
    """The combinations that occur, as for the grouping `school:class`."""
    result, *others = factors
    for other in others:
        count = len(other.levels)
        pairs = result.codes.astype(np.int64) * count + other.codes
        pairs, codes = np.unique(pairs, return_inverse=True)
        validate_level_count(len(pairs), name)
        labels = [f"{result.levels[p // count]}:{other.levels[p % count]}" for p in pairs.tolist()]
        if len(set(labels)) < len(labels):
            raise InputError(f"two levels of {name} are spelled alike; take : out of the labels")
        result = Factor(tuple(labels), codes)
    return result


def validate_level_count(count: int, name: str) -> None:
    limits.enforce(count, limits.GROUP_EFFECTS, f"levels of {name}", "use a coarser grouping")
