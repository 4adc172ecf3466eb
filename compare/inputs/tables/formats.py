"""The sources other than delimited text and workbooks, each read by its own library."""

import io
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from compare.errors import InputError, listed
from compare.inputs.encoding import decode_text, open_text
from compare.inputs.tables.table import HEAD_ROWS, DataTable, Stream, named, reading

WHOLE_BYTES = 2**28  # for the formats whose libraries hold all of a file in memory


def python_table(data: Any, source: str = "the data", is_json: bool = False) -> DataTable:
    """A data frame, a dict of columns, a list of rows, or an array of outcomes."""
    with reading(source, "give a table, or columns of one length"):
        if not isinstance(data, pd.DataFrame | pd.Series) and hasattr(data, "to_pandas"):
            data = data.to_pandas()  # Polars, Arrow and xarray
        # Lists stay objects: beside a None, pandas would round long integers to floats.
        if isinstance(data, Mapping):
            data = {k: np.array(v, object) if isinstance(v, list) else v for k, v in data.items()}
            if any(np.isscalar(v) or np.ndim(v) > (0 if is_json else 1) for v in data.values()):
                return _stan_table(source, data)
        frame = pd.DataFrame(data, dtype=object if isinstance(data, list) else None)
    if frame.empty:
        raise InputError(f"{source} is empty; give one row per observation")
    # A named index, as groupby and set_index leave, is data too.
    if keys := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(keys)
    names = named([""] * frame.shape[1] if type(frame.columns) is pd.RangeIndex else frame.columns)
    frame = frame.set_axis(names, axis=1)
    cells = frame.head(min(HEAD_ROWS, 20 + 200_000 // len(names))).to_numpy(object)
    text = [[str(cell).strip() for cell in row] for row in np.where(pd.isna(cells), "", cells)]
    head = pd.DataFrame(text, columns=names, dtype=object)

    def batches(wanted: list[str]) -> Iterator[Any]:
        yield pa.table([_to_arrow(frame[name]) for name in wanted], wanted)

    def format_location(row: int) -> str:
        return f"{source}, row {row + 1}"

    return DataTable(source, names, head, batches, format_location, has_null_type=True)


def _to_arrow(series: pd.Series) -> Any:
    if series.dtype == "category" and "mixed" not in series.cat.categories.inferred_type:
        return pa.array(series.cat.rename_categories(str))
    if series.dtype == object or series.dtype.kind in "biuf":
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(series, from_pandas=True)
    return pa.array(series.astype("str"))  # dates and mixed cells, as in a text file


def _stan_table(source: str, data: Mapping[str, Any]) -> DataTable:
    """Arrays of length N, or else the longest, are columns. So are a matrix's columns."""
    scalars = {name: value for name, value in data.items() if np.isscalar(value)}
    lengths = Counter(len(value) for value in data.values() if np.ndim(value))
    stated = [n for n in lengths for k in ("N", "n", "N_obs") if str(scalars.get(k)) == str(n)]
    rows = max(stated or lengths, default=1)
    if not stated and lengths[rows] < max(lengths.values(), default=0):
        raise InputError(f"{source} has arrays of several lengths; add N, the number of rows")
    columns = {k: pd.Series(v).array for k, v in data.items() if np.shape(v) == (rows,)}
    matrices = {}
    for name in [name for name in data if np.shape(data[name])[:-1] == (rows,)]:
        parts = {f"{name}{i}": part for i, part in enumerate(np.asarray(data[name]).T, 1)}
        if taken := parts.keys() & (columns | scalars):
            raise InputError(f"{source} has {listed(taken)} beside the matrix {name}; rename it")
        columns, matrices[name] = columns | parts, list(parts)
    table = python_table(pd.DataFrame(columns | scalars, index=range(rows)), source)

    def batches(names: list[str]) -> Iterator[Any]:  # k of N is one row, whatever is beside them
        return (b[:1] if set(names) <= scalars.keys() else b for b in table.batches(names))

    # A size such as K = 1 can be named, but is never offered as the outcome.
    head = table.head.iloc[:, : len(columns or scalars)]
    return replace(table, head=head, batches=batches, matrices=matrices)


def _parquet_table(source: str, stream: Stream) -> DataTable:
    from pyarrow import parquet

    file = parquet.ParquetFile(stream())
    first = next(file.iter_batches(HEAD_ROWS), file.schema_arrow.empty_table())
    table = python_table(first.to_pandas(ignore_metadata=True), source)
    stored = dict(zip(table.names, first.column_names, strict=True))

    def batches(names: list[str]) -> Iterator[Any]:
        return map(pa.table, file.iter_batches(columns=[stored[name] for name in names]))

    return replace(table, batches=batches)


def _stata_table(source: str, stream: Stream) -> DataTable:
    return python_table(pd.read_stata(io.BytesIO(read_whole(source, stream))), source)


def _json_table(source: str, stream: Stream) -> DataTable:
    text = decode_text(read_whole(source, stream))
    data = json.loads(text, parse_int=str, parse_float=str)  # no digit lost
    return python_table(data, source, is_json=True)


def conllu_table(source: str, stream: Stream) -> DataTable:
    from compare.inputs.pronouns import read_pronouns

    frame = read_pronouns(source, open_text(stream))
    return replace(python_table(frame, source), default_outcome="accusative")


def read_whole(source: str, stream: Stream) -> bytes:
    if len(content := stream().read(WHOLE_BYTES + 1)) > WHOLE_BYTES:
        raise InputError(f"{source} is over its format's limit of 256 MB; save it as CSV")
    return bytes(content)


# By how a file starts. Anything else is a workbook or delimited text.
READERS = {
    rb"PAR1": _parquet_table,
    rb"<stata_dta>|[f-s][\x01\x02]\x01\x00": _stata_table,
    rb'\s*(\{\s*["}]|\[\s*([][{"]|(\d+|true|false|null)\s*,))': _json_table,
    rb"(#.*\n|\s)*1(-\d)?(\t[^\t\n]+){2}\t[A-Z_]+(\t[^\t\n]+){6}\n": conllu_table,
}
REFUSALS = {
    rb"RD[ABX][23]\n|[ABX]\n\0\0\0[\2\3]": "an R data file; save it with write.csv",
    rb"""(#.*\n|\s)*["'`]?[\w.]+["'`]?\s*<-\s""": "an R dump; save it with write_stan_json",
    rb"\$FL[23]@": "an SPSS file; save it as CSV",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": "a SAS file; save it as CSV",
    rb"ARROW1|\x93NUMPY|\x80[\2-\5]": "a Feather, NumPy or pickle file; save it as CSV",
    rb"(?s).{257}ustar|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "a tar, 7z, RAR or zstd file; unpack it",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "HTML or XML; save the table itself as CSV",
}
