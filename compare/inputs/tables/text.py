"""Delimited text. Arrow reads it, block by block, once the layout is known."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from compare.errors import InputError
from compare.inputs.encoding import open_text
from compare.inputs.tables.layout import HASH, Row, find_layout, find_separator, tidied
from compare.inputs.tables.table import HEAD_ROWS, DataTable, Stream, named, reading

MOST_COLUMNS, BLOCK, _HEAD_BYTES = 100_000, 2**23, 2**20


def text_table(
    source: str, stream: Stream, header: int | None, advice: str, separator: str = ""
) -> DataTable:
    if "\0" in open_text(stream).read(_HEAD_BYTES):
        raise InputError(f"{source} is not a table in a known format; save it as UTF-8 CSV")
    lines = next(_blocks(stream, 0, _HEAD_BYTES), "").split("\n")[:HEAD_ROWS]
    separator = separator or find_separator(lines)
    if any(line.count(separator) >= MOST_COLUMNS for line in lines):
        raise InputError(f"{source} has over {MOST_COLUMNS:,} columns; give a row per observation")
    with reading(source, advice or "give --header with the header's line, or --header none"):
        skip, cells, rows = find_layout(lines, separator, header)
    if not any(map(any, rows[skip:])):
        cause = "has a header but no rows" if skip or header else "is empty"
        raise InputError(f"{source} {cause}; give one row per observation")
    top = [row for row in rows[skip:] if len(row) == len(cells) and any(row)]
    names = named([cells[0].lstrip("#"), *cells[1:]])
    if skip and not cells[0] and any(rows[skip - 1][:1]):
        # The header is a name short. R quotes its row names, or prints them left of the header.
        is_r = header or lines[skip][:1] == '"' or lines[skip - 1][:1] == " " != lines[skip][:1]
        if not is_r or len({row[0] for row in top}) < len(top):
            if len(cells) == 2:  # a lone column, with spaces or decimal commas in its values
                return text_table(source, stream, header, advice, separator="\x1f")
            fix = advice or f"name them all, or give --header {skip} if R's row names come first"
            raise InputError(f"{source} has a name fewer than it has columns; {fix}")
        names[0] = "rownames"
    titles = sum(map(any, rows[: max(skip - 1, 0)]))
    notes = [f"Skipped {titles} line(s) of text above the table."] if titles else []
    if not skip:
        notes.append(_describe_missing_header(rows, advice, is_inferred=header is None))
    is_hashed = all(row[0].startswith("#") for row in top)

    def batches(wanted: list[str]) -> Iterator[Any]:
        line = skip
        with reading(source):
            for block in _blocks(stream, skip, BLOCK):
                block = tidied(block, separator)
                if "#" in block and not is_hashed and (found := re.search(f"(?m)^{HASH}", block)):
                    line += block.count("\n", 0, found.end()) + 1
                    doubt = "may be a comment or a row; put a space after the #, or quote it"
                    raise InputError(f"{source}, line {line}, {doubt}")
                yield (batch := _parse(source, line, block, separator, names, wanted))
                line += batch.num_rows

    def place(row: int) -> str:
        return f"{source}, row {row + 1} (line {skip + row + 1})"

    head = pd.DataFrame(top, columns=names, dtype=object)
    # pandas writes a lone column's missing value as "", which is no spacer.
    return DataTable(source, names, head, batches, place, notes, has_spacer_rows='""' not in lines)


def _describe_missing_header(rows: list[Row], advice: str, is_inferred: bool) -> str:
    """Return the note for a table without a header. pandas names an unnamed Series `0`."""
    note = "There is no header, so the first row counts as data."
    line, first_row = next((line, row) for line, row in enumerate(rows, 1) if any(row))
    if is_inferred and first_row == [str(index) for index in range(len(first_row))]:
        fix = advice or f"give --header {line}"
        note += f" If line {line} is a header, as pandas writes for unnamed columns, {fix}."
    return note


def _blocks(stream: Stream, skip: int, size: int) -> Iterator[str]:
    """Whole lines, at least ten, that do not end inside quotes."""
    file = open_text(stream)
    lines = iter(lambda: file.readline(BLOCK), "")
    list(islice(lines, skip))
    while text := file.read(size) + "".join(islice(lines, 10)):
        for line in islice(lines, HEAD_ROWS if text.count('"') % 2 else 0):
            text += line
            if line.count('"') % 2:
                break
        yield text.removesuffix("\x1a").removesuffix("\n") + "\n"


def _parse(source: str, line: int, block: str, separator: str, names: Row, wanted: Row) -> Any:
    """The wanted columns of a block that follows this line."""
    content, width = block.encode(errors="surrogateescape"), len(names)
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, "utf8")),
        )
    except pa.ArrowInvalid as error:  # empty cells beyond the last column are slow to find
        cell, pad = rf'(?:"[^"\n]*+")*+[^{separator}\n]*+', rf"[ \t{separator}]+"
        padded = rf"(?m)^(?:{pad}|((?:{cell}[{separator}]){{{width - 1}}}{cell}){pad})$"
        if (trimmed := re.sub(padded, r"\1", block)) != block:
            return _parse(source, line, trimmed, separator, names, wanted)
        if found := re.search(r"Row #(\d+): Expected \d+ columns, got (\d+)", str(error)):
            ragged = f"{source}, line {line + int(found[1])}, has {found[2]} cell(s), not {width}"
            raise InputError(f"{ragged}; fix or remove it, with NA for a missing value") from None
        raise
    # A cell may hold line breaks, but Arrow also lets a stray quote swallow the rows after it.
    if table.num_rows < block.count("\n"):
        lines = block.split("\n")
        if block.count('"') % 2 or all(n.count(separator) >= width - 1 for n in lines if n):
            line += next((i for i, each in enumerate(lines, 1) if each.count('"') % 2), 1)
            raise InputError(f"{source}, line {line}, opens a quote and does not close it; fix it")
    return table
