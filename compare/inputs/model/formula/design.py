"""A formula's terms and a table's rows, to a matrix with a column for each coefficient."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs import limits
from compare.inputs.model.coefficients import Coefficient, Part
from compare.inputs.model.formula.columns import without_rounding_error
from compare.inputs.model.formula.expressions import Expression
from compare.inputs.model.formula.factors import Factor
from compare.inputs.model.formula.functions import Basis
from compare.inputs.model.formula.terms import Block, Terms, codings, codings_in_r
from compare.inputs.model.formula.variables import Value, Variables
from compare.inputs.model.request import Request

_FEWER = "use fewer terms, and --group for a factor with many levels"
_LARGEST_OFFSET = 100
_WIDEST_RANGE = 1e30  # beyond it, a slope's higher moments overflow


@dataclass(frozen=True, eq=False)
class Design:
    """Without the intercept's column."""

    matrix: Floats
    coefficients: tuple[Coefficient, ...]

    def drop_coefficients(self, names: tuple[str, ...]) -> Design:
        if not names:
            return self
        is_kept = [coefficient.name not in names for coefficient in self.coefficients]
        return Design(
            self.matrix[:, is_kept], tuple(itertools.compress(self.coefficients, is_kept))
        )


def build_design(terms: Terms, variables: Variables) -> Design:
    """Every size is checked before its memory is taken."""
    if not terms.terms:
        return Design(np.empty((variables.rows, 0)), ())
    values: dict[Expression, Value] = {}
    for variable in terms.variables:
        values[variable] = variables.predictor(variable)
        widths = (_width(value, loses_level=True) for value in values.values())
        limits.enforce_design(variables.rows, sum(widths), _FEWER)
    blocks = _blocks(terms, values, variables)
    width = sum(math.prod(_width(values[v], loses) for v, loses in block) for block in blocks)
    limits.enforce_design(variables.rows, terms.has_intercept + width, _FEWER)

    matrix, coefficients = np.ones((width, variables.rows)), list[Coefficient]()
    request = variables.request
    for block in blocks:
        # The first variable varies fastest. For R that is the first in the whole formula.
        order = terms.mentioned if request.has_r_columns else [variable for variable, _ in block]
        encoded = {
            variable: _encode(variable, values[variable], loses, request)
            for variable, loses in sorted(block, key=lambda pair: -order.index(pair[0]))
        }
        for product in itertools.product(*encoded.values()):
            column, parts = matrix[len(coefficients)], dict(zip(encoded, product, strict=True))
            coefficients.append(Coefficient(tuple(parts[variable][0] for variable, _ in block)))
            with np.errstate(all="ignore"):
                for _, numbers, rows in product:
                    column *= numbers[rows]
            column[:] = _checked(column, coefficients[-1].name)
    with_baseline = {variable for block in blocks for variable, loses in block if loses}
    for variable, value in values.items():
        if isinstance(value, Factor) and not value.is_logical:
            _describe(variable, value, variables, variable in with_baseline)
    return Design(matrix.T, tuple(coefficients))


def build_offset(terms: Terms, variables: Variables) -> Floats | None:
    if not terms.offsets:
        return None
    offset = np.sum([variables.numbers(each) for each in terms.offsets], axis=0)
    if abs(offset[row := int(np.argmax(np.abs(offset)))]) > _LARGEST_OFFSET:
        raise InputError(
            f"{variables.place(row)} has an offset of {offset[row]:g}, which is added to the "
            f"log-odds; keep it within {_LARGEST_OFFSET} of 0, as with offset(log(x))"
        )
    return np.asarray(offset)


def _blocks(terms: Terms, values: dict[Expression, Value], variables: Variables) -> list[Block]:
    for term in terms.terms:  # with the terms before it, an interaction spans all of its cells
        limits.enforce_design(variables.rows, math.prod(_width(values[v]) for v in term), _FEWER)
    factors = {variable for variable, value in values.items() if isinstance(value, Factor)}
    r_blocks, preset = codings_in_r(terms, factors), variables.request.priors_like
    if variables.request.has_r_columns and not preset:
        return r_blocks
    blocks = codings(terms, factors)
    if preset and len(blocks) != len(terms.terms):
        raise InputError(
            f"without its main effects, an interaction of factors has other columns in {preset}, "
            "and so other priors; write it with * in place of :"
        )
    if preset:
        return r_blocks
    if [set(block) for block in blocks] != [set(block) for block in r_blocks]:
        variables.notes.append(
            "An interaction lacks a main effect, so it is coded to full rank, as in formulaic. R "
            "gives it other columns."
        )
    return blocks


def _width(value: Value, loses_level: bool = False) -> int:
    if isinstance(value, Factor):
        return len(value.levels) - loses_level
    return len(value.columns) if isinstance(value, Basis) else 1


def _encode(
    variable: Expression, value: Value, loses_level: bool, request: Request
) -> list[tuple[Part, Floats, Any]]:
    """For each of the variable's columns its part, and the column as `numbers[rows]`."""
    whole = Part(variable.text, tuple(variable.columns.values()), as_typed=variable.as_typed)
    every_row = slice(None)
    if isinstance(value, Basis):
        if len(value.columns) == 1:  # R does not number a lone column
            whole = replace(whole, r_suffix="")
        return [
            (replace(whole, index=index, suffix=f"[{label}]"), numbers, every_row)
            for index, (label, numbers) in enumerate(value.columns.items(), 1)
        ]
    if not isinstance(value, Factor):
        return [(whole, value, every_row)]
    if value.is_logical and loses_level and not request.priors_like:
        # One slope, with no level in its name.
        return [(replace(whole, r_suffix="TRUE"), np.array([0.0, 1.0]), value.codes)]
    levels, baseline = value.levels, value.baseline or value.levels[0]
    whole = replace(whole, levels=tuple(dict.fromkeys([baseline, *levels])))
    if len(levels) == 1 and loses_level:
        raise InputError(
            f"{variable.text} has only the level {levels[0]!r} in the rows used; drop it"
        )
    if value.contrasts is None or not loses_level:
        mark, dummies = "T." if loses_level else "", []
        for position, (level, dummy) in enumerate(zip(levels, np.eye(len(levels)), strict=True), 1):
            index = position if value.is_numbered and loses_level else None
            part = replace(whole, level=level, index=index, suffix=f"[{mark}{level}]")
            if not (loses_level and level == baseline):
                dummies.append((part, dummy, value.codes))
        return dummies
    return [
        (replace(whole, index=index, suffix=suffix), contrast, value.codes)
        for index, (suffix, contrast) in enumerate(value.contrasts.items(), 1)
    ]


def _checked(column: Floats, name: str) -> Floats:
    size = np.abs(column).max()
    if size != 0 and not 1 / _WIDEST_RANGE < size < _WIDEST_RANGE:
        raise InputError(
            f"{name} is of the order of {size:.0e}, too far from 1 for its slope to be worked out; "
            "change its units"
        )
    return without_rounding_error(column)


def _describe(variable: Expression, factor: Factor, variables: Variables, has_base: bool) -> None:
    reading = f"{'ordered ' if factor.is_ordered else ''}factor with {len(factor.levels)} levels"
    if has_base and factor.contrasts is None:
        reading += f", baseline {factor.baseline or factor.levels[0]}"
    elif has_base or factor.is_ordered:
        reading += f", in the order {listed(factor.levels, limits.COEFFICIENTS)}"
    if factor.column is not None:
        variables.first_seen[factor.column] = factor.first_seen()
        variables.readings.setdefault(factor.column, reading)
    is_order_hidden = factor.contrasts and variables.readings.get(factor.column or "") != reading
    if factor.column is None or is_order_hidden:
        variables.notes.append(f"{variable.text}: {reading}.")
