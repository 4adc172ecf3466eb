"""The values that a formula's operators and functions take, and the conversions between them.

Numbers are arrays or scalars with NaN for a missing value. A vector of constants is a list.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backends.model import Floats
from compare.inputs.model.formula.columns import is_categorical
from compare.inputs.model.formula.factors import MISSING_CODE, Factor
from compare.inputs.model.formula.functions import Basis
from compare.inputs.model.formula.r_text import is_logical_level
from compare.inputs.tables import Column


@dataclass(frozen=True, eq=False)
class Logical:
    """R's logical vector: 1 for TRUE, 0 for FALSE and NaN for NA."""

    values: Floats


@dataclass(frozen=True, eq=False)
class ColumnOperand:
    """A column whose type is not yet decided.

    `column` has only the rows that `is_present` marks, which is None if no value is missing.
    """

    column: Column
    is_present: Any = None

    @property
    def is_logical(self) -> bool:
        return all(map(is_logical_level, self.column.values))

    @property
    def is_text(self) -> bool:
        return is_categorical(self.column, []) and not self.is_logical

    def insert_missing(self, present_values: Any, fill_value: float) -> Any:
        """Return a value for every row, from `present_values` for the rows of `column`."""
        if self.is_present is None:
            return present_values
        values = np.full(len(self.is_present), fill_value)
        values[self.is_present] = present_values
        return values


def find_missing_cells(column: Column, na_strings: tuple[str, ...] | None) -> Any:
    """Mark each row whose cell is missing. `na_strings` replaces the default spellings."""
    is_missing = column.is_missing()
    if na_strings is not None:
        is_missing = is_missing & column.values.isin(na_strings).to_numpy()
    return is_missing[column.codes] if is_missing.any() else np.False_


def find_missing_values(value: Any) -> Any:
    """R's `is.na`: a mark for each row, or one mark for all of them."""
    match value:
        case ColumnOperand(_, is_present):
            return np.False_ if is_present is None else ~is_present
        case Factor():
            return value.codes == MISSING_CODE
        case Basis(columns):
            return np.isnan(sum(columns.values()))
        case Logical(numbers) | ((np.ndarray() | float()) as numbers):
            return np.isnan(numbers)
    return np.False_
