"""A document is a list of blocks of plain text. Only here does text become markup."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.table import Table as RichTable
from rich.text import Text

from compare.report.numbers import BLANK

WIDTH = 80
_COLOURS = {"agrees": "green", "disagrees": "red", "failed": "red", "inconclusive": "yellow"}
_RULE_UNDER_HEADER = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class TextTable:
    """The first `text_columns` are aligned left, and the rest right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str


Block = str | Heading | Bullets | TextTable | Code | Picture


def without_empty_columns(table: TextTable) -> TextTable:
    """Less each column, but the first, in which no row has anything to show."""
    kept = [
        index
        for index in range(len(table.header))
        if index == 0 or any(row[index] not in ("", BLANK) for row in table.rows)
    ]
    header, *rows = ([row[index] for index in kept] for row in (table.header, *table.rows))
    return TextTable(header, rows, sum(index < table.text_columns for index in kept))


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    text = re.sub(r"(?<=\w):(?=//)|(?<=www)\.|(?<=\w)@", r"\\\g<0>", text)  # bare links
    return re.sub(r"^\s*(\d*)(#|[-+.)](?= ))", r"\1\\\2", text)


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown_block, blocks))) + "\n"


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Bullets(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case Code(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}sh\n{text}\n{fence}"
        case Picture(name, caption):
            return f"![{name}](figures/{name}.png)\n\n{_escaped(caption)}"
        case TextTable(header, rows, left):
            cells = [[_escaped(cell) for cell in row] for row in (header, *rows)]
            widths = [min(max(3, *map(len, column)), 40) for column in zip(*cells, strict=True)]
            cells.insert(
                1, ["-" * (w - 1) + ("-" if i < left else ":") for i, w in enumerate(widths)]
            )
            padded = [
                [
                    c.ljust(w) if i < left else c.rjust(w)
                    for i, (c, w) in enumerate(zip(row, widths, strict=True))
                ]
                for row in cells
            ]
            return "\n".join(f"| {' | '.join(row)} |" for row in padded)
    return _escaped(block)


def show(blocks: Iterable[Block], console: Console) -> None:
    """On a terminal, within 80 columns."""
    shown = [block for block in blocks if block and block != Bullets([])]
    for number, block in enumerate(shown):
        console.print(end="\n" if number else "")
        match block:
            case Heading(text):
                console.print(Text(one_line(text), "bold"), width=WIDTH)
            case Bullets(items):
                grid = RichTable.grid(padding=(0, 1))
                grid.add_column()
                grid.add_column(overflow="fold")
                for item in items:
                    grid.add_row("-", Text(one_line(item)))
                console.print(grid, width=WIDTH)
            case Code(text):  # unbroken, so that it can be copied
                console.print(Text("\n".join(map(one_line, text.split("\n")))), soft_wrap=True)
            case TextTable():
                _show_table(block, console)
            case str():
                console.print(Text(one_line(block)), width=WIDTH)


def _widths(block: TextTable) -> list[int]:
    columns = zip(block.header, *block.rows, strict=True)
    return [max(1, *map(cell_len, (*title.split(), *cells))) for title, *cells in columns]


def _show_table(block: TextTable, console: Console) -> None:
    """A label that is too long to sit beside its row gets a line of its own, above it."""
    room = WIDTH - sum(width + 1 for width in _widths(block)[1:])
    apart = {
        index: row[0]
        for index, row in enumerate(block.rows)
        if cell_len(row[0]) > room >= cell_len(block.header[0])
    }
    rows = [["" if index in apart else row[0], *row[1:]] for index, row in enumerate(block.rows)]
    table, options = _rich_table(replace(block, rows=rows)), console.options.update(width=WIDTH)
    lines = console.render_lines(table, options, pad=False, new_lines=True)
    for index, line in enumerate(lines, len(rows) - len(lines)):
        if index in apart:
            console.print(Text(one_line(apart[index])), width=WIDTH)
        console.print(Segments(line), crop=False)


def _rich_table(block: TextTable) -> RichTable:
    """Text folds to fit; numbers never do."""
    widths = _widths(block)
    roomy = sum(widths) + 2 * (len(widths) - 1) <= WIDTH
    table = RichTable(
        box=_RULE_UNDER_HEADER, show_edge=False, pad_edge=False, padding=(0, roomy, 0, 0)
    )
    for index, (title, width) in enumerate(zip(block.header, widths, strict=True)):
        table.add_column(
            Text(one_line(title)),
            justify="left" if index < block.text_columns else "right",
            overflow="fold",
            no_wrap=index > 0 and width <= 14 and " " not in title,
            min_width=min(width, 14) if index else None,
            max_width=width if index else None,
        )
    for row in block.rows:
        table.add_row(*(Text(one_line(cell), _COLOURS.get(cell, "")) for cell in row))
    return table


def plain_text(blocks: Iterable[Block]) -> str:
    buffer = io.StringIO()
    show(blocks, Console(file=buffer, width=WIDTH, force_jupyter=False, force_terminal=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(
            "'" + cell if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
            for cell in row
        )
    return buffer.getvalue()
