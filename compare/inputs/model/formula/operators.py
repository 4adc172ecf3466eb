"""The arithmetic, comparisons and logic inside a formula's variable, on arrays."""

import ast
from typing import Any

import numpy as np

from backends.model import Floats


def _add(x: Floats, y: Floats) -> Floats:
    """What is left when two numbers cancel, as in 0.1 + 0.2 - 0.3, is rounding error."""
    total = np.add(x, y)
    return np.where(np.abs(total) < 4e-16 * np.abs(x), 0.0, total)


ARITHMETIC: dict[type, Any] = {
    ast.Add: _add,
    ast.Sub: lambda x, y: _add(x, np.negative(y)),
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_TESTS: dict[type, Any] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def compare_numbers(operator: ast.cmpop, x: Floats, y: Floats | float) -> Floats:
    """Return 1 or 0, and NaN where either side is missing."""
    return np.where(np.isnan(x) | np.isnan(y), np.nan, _TESTS[type(operator)](x, y))


def combine_logical(operator: ast.boolop, x: Floats, y: Floats) -> Floats:
    """Apply R's three-valued `&` or `|`: FALSE & NA is FALSE, and TRUE | NA is TRUE."""
    x, y = (compare_numbers(ast.NotEq(), side, 0.0) for side in (x, y))
    deciding_value = float(isinstance(operator, ast.Or))
    is_decided = (x == deciding_value) | (y == deciding_value)
    return np.where(is_decided, deciding_value, np.maximum(x, y))
