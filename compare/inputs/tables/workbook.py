"""Excel and OpenDocument workbooks: which sheet holds the data, and its cells as text."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from functools import partial
from typing import Any

from python_calamine import SheetVisibleEnum, load_workbook

from compare.errors import InputError, listed
from compare.inputs.tables.formats import read_whole
from compare.inputs.tables.table import DataTable, Stream
from compare.inputs.tables.text import text_table

_MERGED_ROWS = rb'<mergeCell ref="\D+(\d+):\D+(?!\1")\d'
_ODS_MERGED_OR_FAR = rb'rows-(spanned="(?!1")|repeated="\d{5}((?!</table:table>).)*<text:p)'
_is_value = re.compile(r"-?[\d.]+|true|false|yes|no|y|n", re.IGNORECASE).fullmatch


def workbook_table(source: str, stream: Stream, header: int | None, sheet: str | None) -> DataTable:
    """The longest visible sheet. One of words is notes, and a much shorter one is a summary."""
    content = read_whole(source, stream)
    is_sparse = content.startswith(b"PK") and _inspect(source, zipfile.ZipFile(io.BytesIO(content)))
    book = load_workbook(io.BytesIO(content))
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    names = visible if sheet is None else {sheet} & set(book.sheet_names)
    sheets = {n: cells for n in names if (cells := _cells(book, content, n, is_sparse))}
    size = {n: sum(any(map(_is_value, r.values())) for r in sheets[n].values()) for n in sheets}
    likely = [name for name in sheets if 2 * size[name] >= max(size.values())]
    if len(likely) != 1:
        held = listed(likely or book.sheet_names)
        raise InputError(f"{source} has no single sheet of data; give --sheet one of {held}")
    # Written out as CSV, its header is found as a text file's is.
    rows, text = sheets[likely[0]], io.StringIO()
    columns, writer = sorted(set().union(*rows.values())), csv.writer(text, quoting=csv.QUOTE_ALL)
    for i in range(max(rows) + 1):  # empty rows too, so that a line's number is its row's
        writer.writerow([rows[i].get(column, "") for column in columns] if i in rows else [])
    encoded = text.getvalue().encode("utf-8-sig")
    table = text_table(source, lambda: io.BytesIO(encoded), header, "", separator=",")
    notes = [f"Read the sheet {likely[0]!r}."] if len(book.sheet_names) > 1 else []
    return replace(table, notes=notes + table.notes)


def _inspect(source: str, archive: zipfile.ZipFile) -> bool:
    """Refuse what would be misread. True if a stray far cell leaves a sheet mostly empty."""
    parts = [partial(archive.open, name) for name in archive.namelist() if name.endswith(".xml")]
    xml = b"".join(read_whole(source, part) for part in parts)
    # Libraries that write formulas leave the values out, or write 0 and ask to recalculate.
    if b"</f></c>" in xml or (b'fullCalcOnLoad="1' in xml and b"</f><v" in xml):
        raise InputError(f"{source} has uncalculated formulas; recalculate it and save it")
    height = max(map(int, re.findall(rb' r="[A-Z]+(\d{4,})"[^/>]*>', xml)), default=1000)
    width = 26 ** max(map(len, re.findall(rb' r="([A-Z]{2,})\d+"[^/>]*>', xml)), default=1)
    is_sparse: bool = height * width > len(xml) + 2**22
    if re.search(_ODS_MERGED_OR_FAR, xml) or (is_sparse and re.search(_MERGED_ROWS, xml)):
        raise InputError(f"{source} has merged or stray far cells; remove them")
    return is_sparse


def _cells(book: Any, content: bytes, name: str, is_sparse: bool) -> dict[int, dict[int, str]]:
    """The filled ones, by row and column. A merged cell belongs to each row that it spans."""
    if is_sparse:
        import openpyxl  # 15 times as slow, but calamine spends 32 bytes on each empty cell

        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        grid, first, merged = sheet.values, 0, list[Any]()
    else:
        is_ods = b"opendocument" in content[:99]
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        grid, (_, first) = sheet.iter_rows(preserve_errors=True), sheet.start or (0, 0)
        merged = [] if is_ods else sheet.merged_cell_ranges
    cells = ({c: text for c, v in enumerate(row, first) if (text := _cell_text(v))} for row in grid)
    rows = {i: row for i, row in enumerate(cells) if row}
    for (top, left), (bottom, _) in merged:
        for i in rows.keys() & range(top, bottom + 1):
            rows[i][left] = rows.get(top, {}).get(left, "")
    return rows


def _cell_text(cell: Any) -> str:
    cell = int(cell) if isinstance(cell, float) and cell % 1 == 0 and abs(cell) < 1e15 else cell
    return "" if cell is None else " ".join(str(cell).split()).removesuffix(" 00:00:00")
