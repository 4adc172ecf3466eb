"""Where the table is in a text: its separator, its width and its header."""

import csv
import re
from collections import Counter
from statistics import multimode

from compare.inputs.tables.table import MISSING

Row = list[str]
HASH = r"#(?!N/A|[A-Z/0]+[!?])"  # but not a spreadsheet's error, as #DIV/0!
_COMMENT_START = r"[ \t]|[#'>!*=-]+ "  # after the first #, as in "## note" and knitr's "#> output"
_SEPARATORS = "\x1f\t;|, "  # the first is for one column; a tie goes to the rarer in a value
_NUMBER = re.compile(r"\W*\d[\W\d]*(e[-+]?\d+)?|[-+]?inf", re.IGNORECASE)  # or a date
_YEAR = re.compile(r"(19|20)\d\d")
_OPPOSITES = "0/1 yes/no y/n true/false t/f h/t heads/tails pass/fail win/loss success/failure"
_PAIRS = [set(pair.split("/")) for pair in _OPPOSITES.split()]


def find_separator(lines: list[str]) -> str:
    """The one that splits the most lines as it does the later ones, since titles come first."""
    text = re.sub(r'(?<![^\s,;|])("[^"]*")+', "_", "\n".join(n for n in lines if n[:1] != "#"))
    lines = [line for line in text.split("\n") if line.strip()]

    def agreement(separator: str) -> int:
        widths = [line.count(separator) + 1 for line in lines]
        if separator == " ":
            widths = [1 if re.search(r"[,;]\s", line) else len(line.split()) for line in lines]
        usual = max(multimode(widths[len(widths) // 2 :]), default=1)
        return widths.count(usual) if usual > 1 else 0

    return max(_SEPARATORS, key=agreement)


def tidied(text: str, separator: str) -> str:
    """As a strict reader needs it: comments emptied, and no padding before a cell's quote."""
    if "#" in text:
        text = re.sub(rf"(?m)^ *{HASH}(({_COMMENT_START}).*|[^{separator}\n]*)$", "", text)
    if separator != " ":
        return re.sub(f' (?<![^\n{separator}] ) *(?=")', "", text) if '"' in text else text
    text = text.replace("\t", " ")
    while "  " in text:  # three times as fast as a regular expression
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def split(text: str, separator: str) -> list[Row]:
    """A row for each line. One that spans several lines stands at the last of them."""
    csv.field_size_limit(2**30)
    rows: list[Row] = []
    reader = csv.reader(re.split("(?<=\n)", tidied(text, separator)), delimiter=separator)
    for cells in reader:
        rows += [[]] * (reader.line_num - 1 - len(rows)) + [[cell.strip() for cell in cells]]
    return rows


def find_layout(lines: list[str], separator: str, header: int | None) -> tuple[int, Row, list[Row]]:
    """The header's line or 0, its cells, and a row for each line. In doubt, a ValueError."""
    rows = split("\n".join(lines), separator)
    if not (filled := [row for row in rows[header or 0 :] if any(row)]):
        return 0, [], []
    # The table ends with its last column that holds anything: the rest is padding.
    later = filled[len(filled) // 2 :]
    usual = max(multimode(map(len, later)))
    columns = zip(*(row for row in filled if len(row) == usual), strict=True)
    used = [position for position, cells in enumerate(columns, 1) if any(cells)]
    width = min(len(row) for row in later if len(row) >= used[-1])
    rows = [row if any(row[width:]) else row[:width] for row in rows]

    def names_at(i: int) -> Row:
        """NumPy writes its header as a comment, and R writes no name over its row names."""
        row = ["", *rows[i]] if 0 < len(rows[i]) == used[-1] - 1 else rows[i]
        row = row or split(lines[i].lstrip("# "), separator)[0]
        return row + [""] * (width - len(row))

    if header is None:
        top = next(i for i, row in enumerate(rows) if any(row))
        tried = [i for i in range(len(rows)) if any(rows[i]) or (i == top - 1 and width > 1)]
        named = {i: names_at(i) for i in tried[:50] if len(names_at(i)) == width}
        # A header names most of the columns, though pandas leaves the first name empty.
        wide = {i: n for i, n in named.items() if 2 * sum(map(bool, n[1:])) + 2 > len(used)}
        header = _find_header(rows, wide, top)
    return header, names_at(header - 1) if header else [""] * width, rows


def _find_header(rows: list[Row], wide: dict[int, Row], top: int) -> int:
    """Its line, or 0 for none. `wide` are the lines that it could be, and `top` the first row."""
    at, *others = [i for i in wide if i >= top] or [top]
    for other in others[:-1]:  # a caption may have as many cells as the header
        seen = _kinds(wide[other], rows, other + 1)
        gain = sum(map(bool, rows[other])) - sum(map(bool, rows[at]))
        if seen.keys() - {"name", "label"} or not (seen["name"] or gain > 0):
            break
        is_title = other > at + 1 or (len(rows[at]) == 1 and " " in rows[at][0])
        if gain < 0 or (gain == 0 and seen["name"] == 1 and not is_title):
            raise ValueError(f"line {at + 1} or {other + 1} may be the header")
        at = other
    seen = _kinds(wide.get(at, rows[at]), rows, at + 1)
    if at in wide and _is_header(seen):
        return at + 1
    if at == top and not seen["name"] and not seen["odd"]:
        if all(wide.get(top - 1, [""])) and _is_header(_kinds(wide[top - 1], rows, top)):
            return top  # the comment above it
        if seen["outcome"] or (seen["value"] and not seen["label"]):
            return 0
    raise ValueError(f"line {at + 1} may be the header, or a row of {len(rows[at])} value(s)")


def _is_header(seen: Counter[str]) -> bool:
    return seen["name"] > seen["value"] + seen["outcome"] or seen.keys() <= {"label"}


def _kinds(cells: Row, rows: list[Row], start: int) -> Counter[str]:
    below = [r for r in rows[start:] if len(r) == len(cells)][: 10 + 50_000 // (len(cells) + 1)]
    below = below or [["0"] * len(cells)]  # a lone row is data if it is numbers
    columns = [[v for v in c if v.lower() not in MISSING] for c in zip(*below, strict=True)]
    seen = Counter(_kind(cell, c) for cell, c in zip(cells, columns, strict=False) if cell and c)
    numbered = list(map(str, range(len(cells))))  # as pandas and cross-tables head their columns
    is_over_decimals = cells == numbered and all("." in value for c in columns for value in c)
    if is_over_decimals or (cells[1:] and cells == ["", *numbered[:-1]]):
        return Counter(name=1)
    if seen["value"] and "1" in cells and (cells == numbered or cells[1:] == numbered[:-1]):
        seen["odd"] += 1
    return seen


def _kind(cell: str, column: list[str]) -> str:
    """A `name` cannot be in its column, an `odd` cell hardly, and a new `label` well may be.
    An `outcome` or a `value` is like the cells below it. So is a `level`, but names are too."""
    word, levels = cell.lower(), {value.lower() for value in column}
    if any(levels | {word} <= pair for pair in _PAIRS):
        if cell == "y" or word in ("success", "pass", "win"):
            return "name" if cell == "y" and column[0].isupper() else "odd"
        return "outcome" if word in ("0", "1", "yes", "no", "true", "false") else "value"
    if word in MISSING or (word in levels and not _NUMBER.fullmatch(cell)):
        return "level"
    if 2 * sum(bool(_NUMBER.fullmatch(value)) for value in column) <= len(column):
        return "name" if any(levels <= pair for pair in _PAIRS) else "label"
    if _YEAR.fullmatch(cell) and not _YEAR.fullmatch(column[0]):
        return "odd"
    return "value" if _NUMBER.fullmatch(cell) else "name"
