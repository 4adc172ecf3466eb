"""R's comparisons and `%in%`, on numbers, dates or labels."""

import ast
from typing import Any

import numpy as np
import pandas as pd

from backends.model import Floats
from compare.inputs.model.formula import factors
from compare.inputs.model.formula.columns import days, is_dates
from compare.inputs.model.formula.conversions import Converter
from compare.inputs.model.formula.factors import Factor
from compare.inputs.model.formula.functions import concatenate
from compare.inputs.model.formula.operands import ColumnOperand, find_missing_values
from compare.inputs.model.formula.operators import compare_numbers


def compare_operands(converter: Converter, left: Any, operator: ast.cmpop, right: Any) -> Floats:
    if isinstance(operator, ast.In | ast.NotIn):
        is_match = _find_matches(converter, left, right)
        return np.asarray(is_match if isinstance(operator, ast.In) else ~is_match, np.float64)
    if isinstance(operator, ast.Eq | ast.NotEq):
        if isinstance(left, str | float | bool):
            left, right = right, left
        is_constant = isinstance(right, str | float | bool)
        if isinstance(right, str) or (isinstance(left, Factor) and is_constant):
            factor = converter.convert_to_factor(left)
            level_index = factor.levels.index(factor.find(right))
            return compare_numbers(operator, factor.numeric_codes, level_index)
        if _has_labels(left) and _has_labels(right):
            return compare_numbers(operator, *_encode_labels(converter, left, right))
    if isinstance(left, ColumnOperand) and isinstance(right, str) and is_dates(left.column):
        right = days(pd.Series([right]))[0]
    return compare_numbers(operator, *map(converter.convert_to_numbers, (left, right)))


def _find_matches(converter: Converter, left: Any, right: Any) -> Any:
    """R's `%in%`, which is never NA: a missing value matches only another."""
    candidates: Any
    if _has_labels(left) and _has_labels(right):
        values, candidates = _encode_labels(converter, left, right)
    elif not isinstance(right, list | str | float | bool):
        values, candidates = map(converter.convert_to_numbers, (left, right))
    elif isinstance(left, Factor) or any(isinstance(x, str) for x in concatenate([right])):
        factor = converter.convert_to_factor(left)
        values = factor.numeric_codes
        candidates = [
            np.nan if find_missing_values(level) else factor.levels.index(factor.find(level))
            for level in concatenate([right])
        ]
    else:
        values, candidates = converter.convert_to_numbers(left), right
    return np.isin(values, candidates) | (np.isnan(values) & np.isnan(candidates).any())


def _encode_labels(converter: Converter, left: Any, right: Any) -> tuple[Floats, Floats]:
    return factors.encode_jointly(
        converter.convert_to_factor(left), converter.convert_to_factor(right)
    )


def _has_labels(value: Any) -> bool:
    return isinstance(value, Factor) or (isinstance(value, ColumnOperand) and value.is_text)
