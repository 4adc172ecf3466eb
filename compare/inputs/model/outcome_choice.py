"""Which column is the outcome, when none is named; and whether a row may stand for many.

Only the table's first rows are looked at. In doubt there is no guess.
"""

import re
import shlex
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from compare.errors import InputError, listed
from compare.inputs.model import column_names
from compare.inputs.model.request import Request
from compare.inputs.tables import DataTable, values
from compare.inputs.tables.table import MISSING

_WHOLE = re.compile(r"\d+(\.0*)?|\d{1,3}([, ]\d{3})+")
_PROPORTION = re.compile(r"0?[.,]\d+|[01]([.,]0*)?")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?%?")
_TALLY = re.compile(r"\d+ ?((/|of|out of) ?\d+( ?\(.*\))?|\([\d.,]+ ?%?\))")  # 12/60, or 12 (20%)
_FOR_COUNTS = "give --outcome with --trials or --failures"
_SHORT_TABLE = 200

Cells = dict[str, list[str]]


def evident_outcome(table: DataTable, request: Request, taken: Collection[str]) -> str:
    cells = _first_rows(table)
    free = {
        name: present
        for name, column in cells.items()
        if name not in taken and (present := [cell for cell in column if cell not in MISSING])
    }
    if len(free) == 1:
        return next(iter(free))
    is_count = bool(request.response.trials or request.response.failures)
    if is_count:
        likely = [name for name, column in free.items() if _could_be_successes(name, column)]
    elif request.success is not None:
        success = request.success.lower()
        likely = [name for name, c in free.items() if success in c and len(set(c)) <= 2]
    else:
        likely = _binary_columns(free)
    if likely:  # a column that is called the outcome has a claim too, whatever it holds
        likely += [n for n in free if n not in likely and column_names.OUTCOME.fullmatch(n)]
    if len(likely) == 1:
        if not (is_count or request.response.weights):
            _refuse_counts(cells, likely[0], taken)
        return likely[0]
    if len(likely) > len(table.head) and all(name.startswith("column") for name in table.names):
        raise InputError(f"{table.source} has its outcomes side by side; give one to a row")
    if likely:
        counts = [] if is_count or len(table.head) > _SHORT_TABLE else _count_columns(cells, taken)
        hint = f". If {listed(counts)} are counts, {_FOR_COUNTS}" if len(counts) in (2, 3) else ""
        raise InputError(
            f"the outcome is not evident; give --outcome one of {listed(likely, 12)}{hint}"
        )
    raise InputError(
        f"no column of {table.source} is plainly the outcome; give --outcome, with --trials or "
        f"--failures for counts. The columns are {listed(table.names, 12)}"
    )


def size_notes(table: DataTable, outcome: str, taken: Collection[str]) -> list[str]:
    """For an outcome that was not guessed, and rows that each count once."""
    cells = _first_rows(table)
    sizes = _size_columns(cells, outcome, _count_columns(cells, [outcome, *taken]))
    return [f"Each row counts once. Add {_size_options(sizes[0])}."] if sizes else []


def _refuse_counts(cells: Cells, outcome: str, taken: Collection[str]) -> None:
    """In a table of counts, a yes/no predictor or a count of rare events looks like an outcome."""
    counts = _count_columns(cells, [outcome, *taken])
    sizes = _size_columns(cells, outcome, counts)
    otherwise = f"or else --outcome {shlex.quote(outcome)}"
    is_named = column_names.OUTCOME.fullmatch(outcome)
    # Many rows with a measurement among them are observations.
    is_long = len(cells[outcome]) > _SHORT_TABLE
    are_observations = is_named or (is_long and any(map(_is_measured, cells.values())))
    if len(counts) > 1 and (sizes or not are_observations):
        raise InputError(
            f"columns {listed(counts)} may be counts; if so {_FOR_COUNTS}, or --weights if rows "
            f"recur, {otherwise} to count each row once"
        )
    if not (sizes or are_observations):
        sizes = [name for name in counts if _could_be_out_of(cells[outcome], cells[name])]
    if sizes:
        raise InputError(
            f"column {sizes[0]!r} may say how many observations a row stands for; give "
            f"{_size_options(sizes[0])}, {otherwise}"
        )
    has_tallies = any(all(map(_TALLY.fullmatch, column)) for column in cells.values())
    if has_tallies or (not are_observations and _is_tabulation(cells, outcome, counts)):
        raise InputError(
            f"a row may be a summary of many observations; put the counts in columns of their own "
            f"and {_FOR_COUNTS}, {otherwise}"
        )


def _could_be_out_of(outcomes: list[str], sizes: list[str]) -> bool:
    """Counts of a rare event may never pass 1. But they are not words, nor above their trials."""
    pairs = [pair for pair in zip(outcomes, sizes, strict=True) if pair[0] not in MISSING]
    return all(_WHOLE.fullmatch(outcome) for outcome, _ in pairs) and ("1", "0") not in pairs


def _size_options(name: str) -> str:
    name = shlex.quote(name)
    return f"--trials {name} if the outcome is a count of it, or --weights {name} if rows recur"


def _size_columns(cells: Cells, outcome: str, counts: list[str]) -> list[str]:
    """The unused counts that are named as sizes, or all of them in a cross-tabulation."""
    named = [name for name in counts if column_names.SIZE.fullmatch(name)]
    return counts if counts and not named and _is_tabulation(cells, outcome, counts) else named


def _is_tabulation(cells: Cells, outcome: str, counts: list[str]) -> bool:
    """Whether the rows differ in their classifying columns, but only with the outcome's help."""
    others = [column for name, column in cells.items() if name != outcome and [name] != counts]
    classifying = [c for c in others if _all_recur(c) or not _are_numbers(c)]
    if len(classifying) == len(cells) - 1:  # no column is left to hold what was tabulated
        return False
    rows = len(cells[outcome])
    keys = list(zip(*classifying, strict=True)) or [()] * rows
    return len(set(keys)) < rows == len(set(zip(keys, cells[outcome], strict=True)))


def _first_rows(table: DataTable) -> Cells:
    columns = zip(table.head.columns, table.head.to_numpy().T.tolist(), strict=True)
    return {str(name): [cell.strip().lower() for cell in column] for name, column in columns}


def _count_columns(cells: Cells, taken: Collection[str]) -> list[str]:
    """The other columns of whole numbers, but for those that number the rows or are all 0 or 1."""

    def could_count(column: list[str]) -> bool:
        whole = [cell for cell in column if _WHOLE.fullmatch(cell)]
        numbering = ([str(i + first) for i in range(len(whole))] for first in (0, 1))
        is_numbering = len(whole) > 2 and whole in numbering
        return _is_mostly_whole(column) and not (is_numbering or set(whole) <= {"0", "1"})

    return [name for name, column in cells.items() if name not in taken and could_count(column)]


def _is_measured(column: list[str]) -> bool:
    return any(
        _NUMBER.fullmatch(cell) and not _WHOLE.fullmatch(cell) for cell in set(column) - MISSING
    )


def _are_numbers(column: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, set(column) - MISSING))


def _could_be_successes(name: str, column: list[str]) -> bool:
    """A stray value must not hide the counts, and so leave a dose to be taken for them."""
    is_share = all(map(_PROPORTION.fullmatch, column)) or column_names.SHARE.fullmatch(name)
    return bool(is_share or _is_mostly_whole(column))


def _is_mostly_whole(column: list[str]) -> bool:
    whole = sum(bool(_WHOLE.fullmatch(cell)) for cell in column)
    return 2 * whole > sum(cell not in MISSING for cell in column) and not _is_measured(column)


def _all_recur(column: list[str]) -> bool:
    return min(Counter(column).values()) > 1


def _binary_columns(free: Cells) -> list[str]:
    """A stray value or two should be named as such, and not hide the column."""
    spellings = pd.Series(list({cell for column in free.values() for cell in column}), dtype="str")
    truths = set(spellings[~np.isnan(values.truths(spellings))])
    strays = {name: sum(cell not in truths for cell in column) for name, column in free.items()}
    return [
        name
        for name, column in free.items()
        if strays[name] <= max(len(column) / 50, 2) and 4 * strays[name] < len(column)
    ]
