"""Rows that miss a value which the model uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from compare.errors import InputError, listed
from compare.inputs.model.formula.evaluator import Evaluator
from compare.inputs.model.formula.expressions import Expression
from compare.inputs.model.formula.operands import find_missing_cells, find_missing_values
from compare.inputs.model.request import Request
from compare.inputs.tables import Column, DataTable


@dataclass(frozen=True, eq=False)
class CompleteRows:
    """`columns` have only the rows of `all_rows` that are marked in `is_kept`."""

    columns: dict[str, Column]
    all_rows: dict[str, Column]
    is_kept: Any
    dropped: int
    notes: list[str]


def complete_rows(
    table: DataTable, expressions: Sequence[Expression], request: Request
) -> CompleteRows:
    """Keep the rows in which every one of `expressions` has a value, as R's `na.omit` does."""
    names = list(dict.fromkeys(name for part in expressions for name in part.columns.values()))
    columns, na_strings = table.load(names), request.fit_coding.na_strings
    missing_cells = {
        name: is_missing
        for name, column in columns.items()
        if (is_missing := find_missing_cells(column, na_strings.get(name))).any()
    }
    missing = _find_missing_by_cause(expressions, columns, missing_cells, request)
    incomplete = np.zeros(len(columns[names[0]].codes), bool)
    for marks in missing.values():
        incomplete |= marks
    if incomplete.all():
        empty = [name for name, marks in missing.items() if marks.all()]
        wanted = listed(empty) if empty else f"every one of {listed(missing)}"
        cause = f"has a value for {wanted}" if len(incomplete) else "is there"
        raise InputError(f"no row of {table.source} {cause}; check the columns")

    # In a file, a row that is empty throughout was never an observation.
    blank = np.zeros_like(incomplete)
    if len(missing_cells) == len(names) and table.has_spacer_rows:
        blank = np.all([(c.values == "").to_numpy()[c.codes] for c in columns.values()], axis=0)
        rest = table.find_unique_names()
        if blank.any() and (rest := [name for name in rest if name not in names]):
            blank = np.concatenate(list(_blank_in(table, rest, blank)))
    incomplete |= blank
    dropped = int(np.sum(incomplete & ~blank))
    where = ", ".join(
        f"{name} ({n:,})" for name, marks in missing.items() if (n := int(np.sum(marks & ~blank)))
    )
    notes = [f"Dropped {dropped:,} row(s) with a missing value in {where}."] if dropped else []
    kept = {name: column.rows(~incomplete) for name, column in columns.items()}
    return CompleteRows(kept, columns, ~incomplete, dropped, notes)


def _find_missing_by_cause(
    expressions: Sequence[Expression],
    columns: dict[str, Column],
    missing_cells: dict[str, Any],
    request: Request,
) -> dict[str, Any]:
    """Mark the rows to drop, by the column or the expression that is missing in them.

    A NaN with no such cause, as in log(-1), is not marked: its row is refused later.
    """
    has_empty_column = any(is_missing.all() for is_missing in missing_cells.values())
    if has_empty_column or not all(len(column.codes) for column in columns.values()):
        return missing_cells
    # brms adds every column of the formula to its model frame, so it drops a row that misses any.
    is_brms = request.fit_coding.package == "brms"
    missing: dict[str, Any] = dict(missing_cells) if is_brms else {}
    for expression in expressions:
        causes = [name for name in expression.columns.values() if name in missing_cells]
        if not (causes or expression.can_create_missing_values):
            continue
        if expression.column:
            is_missing = missing_cells[expression.column]
        else:
            is_missing = find_missing_values(Evaluator(expression, columns, request).evaluate())
        is_unexplained = np.broadcast_to(is_missing, next(iter(columns.values())).codes.shape)
        for name in causes:
            missing[name] = missing.get(name, False) | (is_missing & missing_cells[name])
            is_unexplained = is_unexplained & ~missing_cells[name]
        if expression.can_create_missing_values:
            missing[expression.text] = is_unexplained
    return missing


def _blank_in(table: DataTable, names: list[str], candidates: Any) -> Iterator[Any]:
    """Which of the candidate rows are empty here too. Streamed, since the columns may be many."""
    start = 0
    for batch in table.batches(names):
        blank = candidates[start : start + batch.num_rows].copy()
        start, rows = start + batch.num_rows, np.flatnonzero(blank)
        for cells in batch.take(rows).columns:
            blank[rows] &= pc.equal(pc.utf8_trim_whitespace(cells), "").to_numpy()
        yield blank
