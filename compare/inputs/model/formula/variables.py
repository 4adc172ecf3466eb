"""An expression's value in each complete row: numbers, a basis or a factor."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs.model.formula.columns import is_categorical
from compare.inputs.model.formula.contrasts import Contrasts, apply_contrasts
from compare.inputs.model.formula.evaluator import Evaluator
from compare.inputs.model.formula.expressions import Expression
from compare.inputs.model.formula.factors import MISSING_CODE, Factor, build_logical_factor
from compare.inputs.model.formula.functions import Basis
from compare.inputs.model.formula.operands import ColumnOperand, Logical
from compare.inputs.model.missing import CompleteRows
from compare.inputs.model.request import Request
from compare.inputs.tables import Column

Value = Floats | Basis | Factor


@dataclass(frozen=True, eq=False)
class Variables:
    """The complete rows of a table. It gathers how each column was read, and any notes."""

    columns: dict[str, Column]
    request: Request
    complete: CompleteRows
    readings: dict[str, str] = field(default_factory=dict)
    first_seen: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).codes)

    def place(self, row: int) -> str:
        return next(iter(self.columns.values())).place(row)

    def predictor(self, expression: Expression) -> Value:
        if not expression.columns:
            raise InputError(f"{expression.text} names no column; write the terms as 'a + b'")
        value = self._evaluate(expression)
        if isinstance(value, ColumnOperand) and is_categorical(value.column, self.notes):
            value = self._build_evaluator(expression).convert_to_factor(value, parse_numbers=False)
        if isinstance(value, Basis):
            for column in value.columns.values():
                self._validate_rows(np.isfinite(column), expression)
            return value
        if isinstance(value, Factor):
            return self._finalize_factor(value, expression)
        numbers = self._convert_to_finite(value, expression)
        if isinstance(value, Logical) and self.request.fit_coding.package != "bambi":
            return replace(build_logical_factor(numbers), is_logical=True)
        return numbers

    def numbers(self, expression: Expression) -> Floats:
        return self._convert_to_finite(self._evaluate(expression), expression)

    def grouping(self, expression: Expression) -> Factor:
        evaluator = self._build_evaluator(expression)
        if expression.column:
            return evaluator.convert_to_factor(evaluator.evaluate(), parse_numbers=False)
        return evaluator.convert_to_factor(self.predictor(expression)).drop_unused_levels()

    def _build_evaluator(self, expression: Expression) -> Evaluator:
        return Evaluator(expression, self.columns, self.request, self.readings, self.notes)

    def _evaluate(self, expression: Expression) -> Any:
        """Evaluate on all rows and then keep the complete ones, as R does.

        bambi drops rows first, so its `scale(x)` and the like see only the complete ones.
        """
        evaluator, is_kept = self._build_evaluator(expression), self.complete.is_kept
        if expression.column or is_kept.all() or self.request.fit_coding.package == "bambi":
            return evaluator.evaluate()
        match value := replace(evaluator, columns=self.complete.all_rows).evaluate():
            case ColumnOperand(column):
                return ColumnOperand(self.columns[column.name])
            case Basis(columns):
                return Basis({label: column[is_kept] for label, column in columns.items()})
            case Factor():
                return replace(value, codes=value.codes[is_kept])
            case Logical(numbers) if np.ndim(numbers):
                return Logical(numbers[is_kept])
            case np.ndarray() if value.ndim:
                return value[is_kept]
        return value

    def _finalize_factor(self, factor: Factor, expression: Expression) -> Factor:
        """Drop the levels that no complete row has, and apply the default contrasts."""
        self._validate_rows(factor.codes != MISSING_CODE, expression)
        used = factor.drop_unused_levels()
        unused_levels = sorted(set(factor.levels) - set(used.levels))
        if unused_levels and (factor.contrasts or factor.baseline):
            raise InputError(
                f"{expression.text} has no complete row at {listed(unused_levels)}, so R would "
                "discard its contrasts; remove that level's rows from the data, or use relevel()"
            )
        if used.is_ordered and len(used.levels) > 1:
            return replace(apply_contrasts(used, Contrasts("Poly")), is_ordered=True)
        if used.column in self.request.fit_coding.sum_coded_columns:
            return apply_contrasts(used, Contrasts("Sum"))
        return used

    def _convert_to_finite(self, value: Any, expression: Expression) -> Floats:
        if not isinstance(value, ColumnOperand | Logical | np.ndarray | float | bool):
            raise InputError(f"{expression.text} is not one number for each row; fix the formula")
        numbers = self._build_evaluator(expression).convert_to_numbers(value)
        numbers = np.broadcast_to(np.asarray(numbers, np.float64), self.rows)
        self._validate_rows(np.isfinite(numbers), expression)
        return np.asarray(numbers)

    def _validate_rows(self, is_finite: Any, expression: Expression) -> None:
        if not is_finite.all():
            raise InputError(
                f"{self.place(int(np.argmin(is_finite)))} gives {expression.text} no finite value; "
                "change the transform or the row"
            )
