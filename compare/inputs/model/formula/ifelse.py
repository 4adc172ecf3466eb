"""R's `ifelse`, on numbers, logical values or text."""

from typing import Any

import numpy as np

from compare.inputs.model.formula import factors
from compare.inputs.model.formula.conversions import Converter
from compare.inputs.model.formula.factors import Factor
from compare.inputs.model.formula.operands import ColumnOperand, Logical


def select_branches(converter: Converter, test: Any, yes: Any, no: Any) -> Any:
    """The result has the type of the branches that some row takes, and is NA where `test` is."""
    condition = converter.convert_to_numbers(test)
    if np.ndim(condition) == 0:
        raise TypeError("the test of ifelse must have a value for each row")
    rows = (condition != 0) & ~np.isnan(condition), condition == 0
    branches = [
        (value, is_taken)
        for value, is_taken in zip((yes, no), rows, strict=True)
        if is_taken.any() and not (isinstance(value, float) and np.isnan(value))
    ]
    if branches and all(_is_text(value) for value, _ in branches):
        return factors.merge_text_branches(
            [(_convert_to_text(converter, value), is_taken) for value, is_taken in branches]
        )
    numbers = np.full(len(condition), np.nan)
    for value, is_taken in branches:
        numbers = np.where(is_taken, converter.convert_to_numbers(value), numbers)
    return Logical(numbers) if all(_is_logical(value) for value, _ in branches) else numbers


def _convert_to_text(converter: Converter, value: Any) -> Factor:
    if isinstance(value, str):
        return Factor((value,), np.zeros(converter.row_count, np.int8))
    return converter.convert_to_factor(value)


def _is_text(value: Any) -> bool:
    return value.is_text if isinstance(value, ColumnOperand | Factor) else isinstance(value, str)


def _is_logical(value: Any) -> bool:
    if isinstance(value, ColumnOperand):
        return value.is_logical
    return isinstance(value, Logical | bool)
