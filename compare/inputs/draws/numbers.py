"""A table's cells as numbers, a block at a time: a table of draws may have 10,000 columns."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from backends.model import Floats
from compare.errors import InputError
from compare.inputs.draws.external import enforce_size
from compare.inputs.tables import Column, DataTable, values

_NUMBER = r"(?i)^[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?|nan)$"


def read_numbers(table: DataTable, names: list[str]) -> tuple[dict[str, Floats], Any]:
    """The columns that are not text, and which rows have anything in them."""
    for name, count in Counter(table.names).items():
        if count > 1:
            raise InputError(f"{table.source} has {count} columns called {name!r}; rename one")
    blocks, filled, has_text, size = [], [], np.zeros(len(names), bool), 0
    for batch in table.batches(names):
        enforce_size(size := size + batch.num_rows * len(names))
        block, is_filled, is_text = _parse(batch)
        blocks.append(block)
        filled.append(is_filled.any(axis=0))
        has_text |= is_text.any(axis=1)
    numbers = dict(zip(names, np.concatenate(blocks, axis=1), strict=True))
    if has_text.any():
        for name, column in table.load([names[i] for i in np.flatnonzero(has_text)]).items():
            if (parsed := _spelled_numbers(column)) is None:
                del numbers[name]
            else:
                numbers[name] = parsed[column.codes]
    return numbers, np.concatenate(filled)


def _parse(batch: Any) -> tuple[Floats, Any, Any]:
    """Three (column, row) arrays: the numbers, the cells that are filled, and those with text."""
    columns, shape = batch.columns, (batch.num_columns, batch.num_rows)
    numbers, is_filled = np.empty(shape), np.ones(shape, bool)
    is_text = np.zeros(shape, bool)
    written = []
    for i, column in enumerate(columns):
        if pa.types.is_floating(column.type):
            numbers[i] = column.to_numpy()
        else:
            written.append(i)
    if written:
        chunks = [chunk for i in written for chunk in _as_text(columns[i]).chunks]
        cells = pc.ascii_trim_whitespace(pa.concat_arrays(chunks)).fill_null("")
        is_number = pc.match_substring_regex(cells, _NUMBER)
        # No coefficient is in the thousands and whole, so a comma marks decimals.
        plain = pc.replace_substring(pc.if_else(is_number, cells, "nan"), ",", ".")

        def by_column(array: Any) -> Any:
            return array.to_numpy(zero_copy_only=False).reshape(len(written), -1)

        numbers[written] = by_column(plain.cast(pa.float64()))
        is_filled[written] = by_column(pc.not_equal(cells, ""))
        is_text[written] = is_filled[written] & ~by_column(is_number)
    return numbers, is_filled, is_text


def _as_text(column: Any) -> Any:
    return column if pa.types.is_string(column.type) else column.cast(pa.string())


def _spelled_numbers(column: Column) -> Floats | None:
    """For each distinct value, with NA as NaN and TRUE as 1. None for a column of text."""
    numbers, given = values.numbers(column), ~column.is_missing()
    if not np.isnan(truths := values.truths(column.values))[given].any():
        return truths
    for sign, pattern in ((1, r"\+?inf(inity)?"), (-1, "-inf(inity)?")):
        numbers[column.values.str.fullmatch(pattern, case=False).to_numpy(bool)] = sign * np.inf
    if np.isnan(numbers).all():
        return None
    if (is_text := np.isnan(numbers) & given).any():
        raise column.stray(is_text, "which is not a number; fix it")
    return numbers
