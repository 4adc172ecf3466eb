"""A table, whatever it came from: named columns of text, loaded only when they are wanted."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from compare.errors import InputError, unknown
from compare.inputs import limits

Stream = Callable[[], Any]  # opens a file's bytes afresh
HEAD_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", ".", "?", "-"})
# A soft hyphen, zero-width spaces, direction marks and a byte-order mark.
_ZERO_WIDTH = "\u00ad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
# Joiners and variation selectors change how emoji and scripts from U+0590 up print, and no others.
_JOINERS = "\u200c\u200d\ufe00-\ufe0f"
INVISIBLE = re.compile(f"(?<![\u0590-\U0010ffff])[{_ZERO_WIDTH}{_JOINERS}]+|[{_ZERO_WIDTH}]")
_NEEDS_CLEANING = rf"{_CONTROL.pattern}|[{_ZERO_WIDTH}{_JOINERS}]|[^\PZ ]|  "  # for Arrow's RE2
_NUMBER = r"(?i)[-+]?(\d*[.,]?\d+\.?(e[-+]?\d+)?|inf(inity)?)"


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`, so each distinct spelling is understood only once.

    `place(i)` says where row i is, as its owner would look for it. A `factor` was declared one.
    `has_null_type` if the source has a null of its own, so that text need not stand for one.
    """

    name: str
    values: pd.Series
    codes: Any
    place: Callable[[int], str]
    factor: bool = False
    has_null_type: bool = False

    @property
    def missing_marker(self) -> str:
        """How the source writes a missing value, for error messages."""
        return "null" if self.has_null_type else "NA"

    def is_missing(self) -> Any:
        """Return a mask over `values`. With `has_null_type`, "NA" counts only among numbers."""
        marks = MISSING - {"-"} if (self.values == "+").any() else MISSING  # as in a test's result
        is_marker = self.values.str.lower().isin(marks).to_numpy()
        is_empty = (self.values == "").to_numpy()
        if not self.has_null_type or np.array_equal(is_marker, is_empty):
            return is_marker
        is_numeric = not self.factor and self.values[~is_marker].str.fullmatch(_NUMBER).all()
        return is_marker if is_numeric else is_empty

    def counts(self) -> Any:
        return sums_by(self.codes, np.broadcast_to(1, self.codes.shape), len(self.values))

    def rows(self, keep: Any) -> Column:
        """Only these rows, and only the values that they hold."""
        codes = self.codes if keep.all() else self.codes[keep]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        codes = codes if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[codes]
        kept = replace(self, values=self.values[used].reset_index(drop=True), codes=codes)
        return replace(kept, place=lambda row: self.place(int(np.flatnonzero(keep)[row])))

    def stray(self, bad: Any, problem: str) -> InputError:
        """About the first row whose value is marked `bad`."""
        row = int(np.argmax(bad[self.codes]))
        value = self.values[self.codes[row]][:60]
        return InputError(f"{self.place(row)}, column {self.name!r}, holds {value!r}, {problem}")


@dataclass(frozen=True, eq=False)
class DataTable:
    """`head` is the first rows, as text. `batches` streams the named columns as Arrow tables.

    With `has_spacer_rows`, an empty row is layout and not a missing observation.
    `has_null_type` is passed on to each Column.
    """

    source: str
    names: list[str]
    head: pd.DataFrame
    batches: Callable[[list[str]], Iterator[Any]]
    place: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    default_outcome: str | None = None
    has_spacer_rows: bool = False
    matrices: dict[str, list[str]] = field(default_factory=dict)  # the columns of each
    has_null_type: bool = False

    def find_unique_names(self) -> list[str]:
        """Return the names that occur once, as only those columns can be loaded."""
        return [name for name, count in Counter(self.names).items() if count == 1]

    def find(self, name: str) -> str:
        """The column that a user means, in any letter case and however an accent was typed."""
        name = printable(name)
        *known, wanted = (unicodedata.normalize("NFKC", n).casefold() for n in (*self.names, name))
        alike = [each for each, key in zip(self.names, known, strict=True) if key == wanted]
        matches = [each for each in alike if each == name] or alike
        if not matches:
            # A header that was missed shows itself here, so say how the file was laid out.
            layout = f" ({' '.join(self.notes)} See --header and --sheet.)" if self.notes else ""
            raise InputError(f"{unknown('column', name, self.names)}{layout}")
        if (count := len(matches)) > 1:
            raise InputError(f"{self.source} has {count} columns called {name!r}; rename one")
        return matches[0]

    def load(self, names: list[str]) -> dict[str, Column]:
        chunks: dict[str, list[Any]] = {name: [] for name in names}
        with reading(self.source):
            for batch in self.batches(list(chunks)):
                for name, cells in zip(chunks, batch.columns, strict=True):
                    chunks[name] += pc.dictionary_encode(cells).chunks
                rows = sum(map(len, chunks[name]))
                limits.enforce(rows, limits.ROWS, "rows or more", "count them up and use --trials")
            factor = {each.name: pa.types.is_dictionary(each.type) for each in batch.schema}
            return {
                name: Column(
                    name, *_coded(chunks.pop(name)), self.place, is_factor, self.has_null_type
                )
                for name, is_factor in factor.items()
            }


def _coded(chunks: list[Any]) -> tuple[pd.Series, Any]:
    """The distinct values as printable text, and each row's index among them."""
    array = pa.chunked_array(chunks).unify_dictionaries().combine_chunks()
    values, codes = array.dictionary, array.indices.cast(pa.int32())
    if pa.types.is_floating(values.type) and len(values):
        with suppress(pa.ArrowException):  # whole numbers may be ids, so they take no exponent
            values = values.cast(pa.int64()) if pc.max(pc.abs(values)).as_py() < 2**53 else values
    values = pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
    if codes.null_count:
        codes, values = codes.fill_null(len(values)), pa.concat_arrays([values, pa.array([""])])
    text = values.to_pandas().astype("str")
    if pc.any(pc.match_substring_regex(values, _NEEDS_CLEANING)).as_py():
        text = text.map(printable)
    return text, codes.to_numpy()


def printable(text: str) -> str:
    """Return `text` without invisible characters, and with each run of whitespace as one space.

    Labels that print alike are then equal. Control characters are escaped, so they stay distinct.
    """
    text = " ".join(INVISIBLE.sub("", text).split())
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def sums_by(codes: Any, amounts: Any, size: int) -> Any:
    """In slices, since np.bincount would first copy both arrays whole to 64 bits."""
    step = max(2**16, size)
    slices = (slice(start, start + step) for start in range(0, len(codes), step))
    return sum((np.bincount(codes[part], amounts[part], size) for part in slices), np.zeros(size))


def named(header: Iterable[object]) -> list[str]:
    return [printable(str(name)) or f"column{number}" for number, name in enumerate(header, 1)]


@contextmanager
def reading(source: str, fix: str = "fix it, or save it as UTF-8 CSV") -> Iterator[None]:
    """Turn a library's complaint about a file into one line."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {source} ({error.strerror or error}); check it") from None
    except Exception as error:  # each library has exception classes of its own
        cause = " ".join(str(error).split())[:150]
        raise InputError(f"cannot read {source} ({cause}); {fix}") from None
