"""An expression's value in each row, with R's missing values, by a walk over its syntax tree."""

import ast
import warnings
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError
from compare.inputs.model.formula import contrasts, factors
from compare.inputs.model.formula.binning import cut
from compare.inputs.model.formula.comparisons import compare_operands
from compare.inputs.model.formula.conversions import Converter
from compare.inputs.model.formula.expressions import CONSTANTS
from compare.inputs.model.formula.functions import FUNCTIONS, SUMMARIES, concatenate
from compare.inputs.model.formula.ifelse import select_branches
from compare.inputs.model.formula.operands import Logical, find_missing_values
from compare.inputs.model.formula.operators import ARITHMETIC, combine_logical, compare_numbers


@dataclass(frozen=True, eq=False)
class Evaluator(Converter):
    """Evaluates `expression` on `columns`."""

    def evaluate(self) -> Any:
        """A value that is not finite is refused later, by its row. Any other warning is, here."""
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", UserWarning)
                warnings.simplefilter("error", RuntimeWarning)
                return self._evaluate_node(self.expression.tree)
        except InputError:
            raise
        except (TypeError, ValueError, ArithmeticError, LookupError, Warning) as error:
            cause = " ".join(str(error).rpartition("() ")[2].split()).rstrip(".")[:150]
            text = self.expression.text
            raise InputError(f"{text} cannot be worked out ({cause}); fix it") from None

    def _evaluate_node(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | bool() as constant):
                return constant
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(name) if name in self.expression.columns:
                return self.load_column(self.expression.columns[name])
            case ast.Name(name):
                return {**contrasts.CONTRASTS, **CONSTANTS}[name]
            case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("c"), items, []):
                return concatenate(map(self._evaluate_node, items))
            case ast.UnaryOp(ast.Not(), operand):
                return Logical(compare_numbers(ast.Eq(), self._evaluate_numbers(operand), 0.0))
            case ast.UnaryOp(sign, operand):
                multiplier = -1.0 if isinstance(sign, ast.USub) else 1.0
                return self._apply_arithmetic(multiplier, ast.Mult(), self._evaluate_node(operand))
            case ast.BinOp(left, operator, right):
                operands = self._evaluate_node(left), self._evaluate_node(right)
                return self._apply_arithmetic(operands[0], operator, operands[1])
            case ast.BoolOp(connective, items):
                numbers = map(self._evaluate_numbers, items)
                return Logical(reduce(lambda x, y: combine_logical(connective, x, y), numbers))
            case ast.Compare(left, [operator], [right]):
                operands = self._evaluate_node(left), self._evaluate_node(right)
                return Logical(compare_operands(self, operands[0], operator, operands[1]))
            case ast.Call(ast.Name(name), items, keywords):
                arguments = [self._evaluate_node(item) for item in items]
                options = {
                    str(keyword.arg).replace(".", "_"): self._evaluate_node(keyword.value)
                    for keyword in keywords
                }
                return self._call_function(name.removeprefix("np."), arguments, options)
        raise TypeError("it has an unknown operator")

    def _evaluate_numbers(self, node: ast.expr) -> Any:
        return self.convert_to_numbers(self._evaluate_node(node))

    def _apply_arithmetic(self, left: Any, operator: ast.operator, right: Any) -> Any:
        """A list combines only with one number, as in `1:3 * 10`; R would recycle it over rows."""
        if isinstance(left, list) and isinstance(right, float):
            return self._apply_arithmetic(np.array(left) * 1.0, operator, right).tolist()
        if isinstance(right, list) and isinstance(left, float):
            return self._apply_arithmetic(left, operator, np.array(right) * 1.0).tolist()
        x, y = (np.asarray(self.convert_to_numbers(side), np.float64) for side in (left, right))
        return ARITHMETIC[type(operator)](x, y)[()]

    def _call_function(self, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        if name in contrasts.CONTRASTS:
            return contrasts.CONTRASTS[name](*arguments, **options)
        match name, arguments:
            case "I", [value] if not options:
                return value
            case "is.na", [value] if not options:
                return Logical(np.broadcast_to(find_missing_values(value), self.row_count) * 1.0)
            case (("ifelse" | "where"), _):
                return select_branches(self, *arguments, **options)
            case "C", [value, *rest] if len(rest) <= 1:
                return contrasts.declare_factor(self.convert_to_factor(value), *rest, **options)
            case "ordered", [value, *rest] if len(rest) <= 1:
                options["ordered"] = True
                return contrasts.declare_factor(self.convert_to_factor(value), *rest, **options)
            case "relevel", [value, *rest]:
                return contrasts.relevel(self.convert_to_factor(value), *rest, **options)
            case "interaction", [_, *_]:
                operands = [self.convert_to_factor(argument) for argument in arguments]
                return factors.build_interaction(operands, **options)
            case "cut", [value, *rest]:
                return cut(self.convert_to_numbers(value), *rest, **options)
        if (function := FUNCTIONS[name]) is None:
            raise TypeError(f"{name} has the wrong arguments")
        if name in SUMMARIES and arguments:
            arguments[0] = self._remove_missing(name, arguments[0], options.pop("na_rm", False))

        def convert_option(value: Any) -> Any:
            return value if isinstance(value, list | str) else self.convert_to_numbers(value)

        # Only an option, such as a spline's knots, may be a list or a text.
        convert_argument = convert_option if name == "quantile" else self.convert_to_numbers
        named = {key: convert_option(value) for key, value in options.items()}
        return function(*map(convert_argument, arguments), **named)

    def _remove_missing(self, function: str, value: Any, na_rm: bool) -> Floats:
        """Without `na_rm`, R's summary is NA.

        That leaves R no row at all, so there is only one useful reading, unless the expression can
        ignore the NA in some rows.
        """
        numbers = np.atleast_1d(self.convert_to_numbers(value))
        is_missing = np.isnan(numbers)
        if is_missing.any() and not na_rm and self.expression.can_ignore_missing_values:
            raise InputError(
                f"in {self.expression.text}, {function}() is NA because a value is missing; add "
                "na.rm=TRUE"
            )
        return np.asarray(numbers[~is_missing])
