"""Load an expression's columns, and convert its operands to numbers or factors."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from compare.errors import InputError
from compare.inputs.model.formula import factors
from compare.inputs.model.formula.collation import sort_as_r
from compare.inputs.model.formula.columns import is_dates, numbers_of
from compare.inputs.model.formula.expressions import Expression
from compare.inputs.model.formula.factors import MISSING_CODE, Factor
from compare.inputs.model.formula.operands import ColumnOperand, Logical, find_missing_cells
from compare.inputs.model.request import Request
from compare.inputs.tables import Column


@dataclass(frozen=True, eq=False)
class Converter:
    """Reads `columns` for `expression`, and adds how it read them to `readings` and `notes`."""

    expression: Expression
    columns: dict[str, Column]
    request: Request
    readings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return len(next(iter(self.columns.values())).codes)

    def convert_to_numbers(self, value: Any) -> Any:
        match value:
            case ColumnOperand(column):
                reading = "days since 1970-01-01" if is_dates(column) else "numeric"
                self.readings.setdefault(column.name, reading)
                return value.insert_missing(numbers_of(column), np.nan)
            case Logical(numbers) | ((np.ndarray() | float() | bool()) as numbers):
                return numbers
        raise TypeError("it does arithmetic on what is not a number")

    def convert_to_factor(self, value: Any, parse_numbers: bool = True) -> Factor:
        """With `parse_numbers`, a column's cells 1 and 1e0 are one level."""
        if isinstance(value, Factor):
            return value
        if isinstance(value, ColumnOperand):
            factor = self._build_column_factor(value.column, parse_numbers)
            return replace(factor, codes=value.insert_missing(factor.codes, MISSING_CODE))
        if isinstance(value, Logical) and np.shape(value.values) == (self.row_count,):
            return factors.build_logical_factor(value.values)
        if isinstance(value, np.ndarray) and value.shape == (self.row_count,):
            return factors.factor_of_numbers(value, self.expression.text)
        raise InputError(f"{self.expression.text} does not give each row a level; fix the formula")

    def _build_column_factor(self, column: Column, parse_numbers: bool) -> Factor:
        if column.name in self.request.fit_coding.na_strings:
            factor = factors.build_literal_factor(column)
        else:
            build = factors.factor_of_column if parse_numbers else factors.factor_of_labels
            factor = build(column, self.notes)
            has_own_order = factor.is_declared or factors.are_numbers(factor.levels)
            if self.request.has_r_columns and not has_own_order:
                factor = factor.ordered(sort_as_r(factor.levels))
        if order := dict(self.request.level_orders).get(column.name):
            factor = factor.ordered([factor.find(level) for level in order])
        return replace(factor, column=column.name)

    def load_column(self, name: str) -> ColumnOperand:
        column = self.columns[name]
        is_missing = find_missing_cells(column, self.request.fit_coding.na_strings.get(name))
        if not is_missing.any():
            return ColumnOperand(column)
        return ColumnOperand(column.rows(~is_missing), ~is_missing)
