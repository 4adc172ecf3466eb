"""Detect rows of totals and subtotals, which would count the same trials twice.

Neither a label nor a sum is proof alone: "total" may be a real level, and small counts add up by
chance. `counts` is always a (2, row) array of successes and trials.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError
from compare.inputs.model.missing import CompleteRows
from compare.inputs.tables import Column, DataTable

_EXPLICIT_LABEL = r"\W*(grand |sub[- ]?)?totals?\W*"
_POSSIBLE_LABEL = r"(.*[^a-z])?((sub|grand)?totals?|sum|(over)?all|both|combined|pooled)([^a-z].*)?"
_MAX_SEARCHED_ROWS = 100_000  # a longer table's unused columns are loaded only for a grand total
_MAX_UNUSED_COLUMNS = 30  # labels come first in a wide table
_MIN_UNLABELLED_TRIALS = 10  # smaller subtotals occur by chance


def check_total_rows(table: DataTable, complete: CompleteRows, counts: Floats) -> list[str]:
    """Raise InputError if some rows are totals of others. Return a note if a row may be one."""
    if counts.shape[1] < 3:
        return []
    locate_row = next(iter(complete.columns.values())).place
    largest_row = int(np.argmax(counts[1]))
    has_grand_total = bool((2 * counts[:, largest_row] == counts.sum(axis=1)).all())
    include_unused = has_grand_total or counts.shape[1] <= _MAX_SEARCHED_ROWS
    columns = _load_label_columns(table, complete, include_unused)

    for total_rows in _find_total_rows(columns, counts):
        location = locate_row(int(total_rows[0]))
        if len(total_rows) == 1:
            fix = "remove it, or relabel it if it is data"
            raise InputError(f"{location} is the total of other rows; {fix}")
        raise InputError(
            f"{location} and {len(total_rows) - 1:,} more row(s) are totals of other rows; "
            "remove every total and subtotal"
        )
    if has_grand_total:
        location = locate_row(largest_row)
        return [f"In {location} is the sum of the others. If it is their total, remove it."]
    return [
        f"In {locate_row(int(rows[0]))}, {column.name} is {column.values[column.codes[rows[0]]]!r}."
        " It counts as data; if it is a total of other rows, remove it."
        for column in columns
        if len(rows := _find_matching_rows(column, _EXPLICIT_LABEL))
    ]


def _load_label_columns(
    table: DataTable, complete: CompleteRows, include_unused: bool
) -> list[Column]:
    """Return the complete rows of the used columns, and of the unused ones that can be loaded."""
    used = list(complete.columns.values())
    names = [name for name in table.find_unique_names() if name not in complete.columns]
    if not (include_unused and names):
        return used
    try:
        unused = table.load(names[:_MAX_UNUSED_COLUMNS])
    except InputError:  # a column that the model does not use may hold anything, such as lists
        return used
    return [*used, *(column.rows(complete.is_kept) for column in unused.values())]


def _find_total_rows(columns: list[Column], counts: Floats) -> Iterator[Any]:
    """Yield the row indices of each set of rows that is shown to be totals."""
    for column in columns:
        labelled = _find_matching_rows(column, _POSSIBLE_LABEL)
        if len(labelled):
            # At least half, since a grand total or a dropped row breaks some of the sums.
            if 2 * _is_sum_of_adjacent_rows(counts, labelled).sum() >= len(labelled):
                yield labelled
            if _is_margin(counts, labelled):
                yield labelled
        explicit = _find_matching_rows(column, _EXPLICIT_LABEL)
        if len(explicit) == 1 and 2 * counts[1, explicit[0]] >= counts[1].sum():
            yield explicit
        if _is_margin(counts, blank := _find_matching_rows(column, "")):
            yield blank
    if len(unlabelled := _find_unlabelled_subtotals(counts)):
        yield unlabelled


def _find_matching_rows(column: Column, pattern: str) -> Any:
    is_match = column.values.str.fullmatch(f"(?:{pattern})", case=False).to_numpy(bool)
    return np.flatnonzero(is_match[column.codes] if is_match.any() else [])


def _is_margin(counts: Floats, rows: Any) -> bool:
    """Return whether `rows` are a minority whose counts are a whole multiple of all the others'."""
    if not 0 < 2 * len(rows) < counts.shape[1]:
        return False
    margin = counts[:, rows].sum(axis=1)
    remainder = counts.sum(axis=1) - margin
    multiple = margin[1] // max(remainder[1], 1)
    return bool(multiple >= 1 and (margin == multiple * remainder).all())


def _is_sum_of_adjacent_rows(counts: Floats, rows: Any) -> Any:
    """For each of `rows`, return whether it sums two or more rows directly above or below it."""
    is_sum = np.zeros(len(rows), bool)
    for ordered, indices in ((counts, rows), (counts[:, ::-1], counts.shape[1] - 1 - rows)):
        preceding = ordered.cumsum(axis=1) - ordered
        target = preceding[:, indices] - ordered[:, indices]
        start = np.searchsorted(preceding[1], target[1])
        is_sum |= (preceding[:, start] == target).all(axis=0) & (start <= indices - 2)
    return is_sum & (counts[1, rows] > 0)


def _find_unlabelled_subtotals(counts: Floats) -> Any:
    """Return two or more rows that sum their adjacent rows and together cover the whole table."""
    rows = np.flatnonzero(counts[1] >= _MIN_UNLABELLED_TRIALS)
    if not 2 <= len(rows) <= _MAX_SEARCHED_ROWS:
        return rows[:0]
    is_grand_total = (3 * counts[:, rows] == counts.sum(axis=1, keepdims=True)).all(axis=0)
    is_subtotal = _is_sum_of_adjacent_rows(counts, rows)
    for totals in (rows[is_subtotal], rows[is_subtotal | is_grand_total]):
        if len(totals) >= 2 and _is_margin(counts, totals):
            return totals
    return rows[:0]
