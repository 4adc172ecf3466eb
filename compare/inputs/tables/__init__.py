"""Any file, array or data frame, as a DataTable."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from compare.errors import InputError, listed
from compare.inputs.encoding import open_text
from compare.inputs.tables import formats
from compare.inputs.tables.table import Column, DataTable, Stream, reading
from compare.inputs.tables.text import text_table
from compare.inputs.tables.workbook import workbook_table

__all__ = ["Column", "DataTable", "file_table", "open_file", "open_table"]

_SIGNATURE_LENGTH = 2**14
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def open_table(data: Any, header: int | None = None, sheet: str | None = None) -> DataTable:
    """`header` is the line that names the columns, counted from 1, or 0 if none does."""
    if isinstance(data, str | os.PathLike):
        return file_table(*open_file(data), header, sheet)
    return data if isinstance(data, DataTable) else formats.python_table(data)


def open_file(given: str | os.PathLike[str]) -> tuple[str, Stream]:
    """The file's name, and a function that streams it from the start, unpacked."""
    name = "standard input" if str(given) == "-" else str(given)
    with reading(name):
        raw = partial(pa.OSFile, str(path := Path(given).expanduser()))
        if str(given) == "-" or not path.is_file():  # a pipe can be read only once
            piped = sys.stdin.buffer.read() if str(given) == "-" else path.read_bytes()
            raw = partial(pa.BufferReader, piped)
        start = raw().read(8)
        members = zipfile.ZipFile(raw()).namelist() if start.startswith(b"PK\3\4") else []
    if members and not {"[Content_Types].xml", "mimetype"} & set(members):  # unless a workbook
        files = [each for each in members if not re.search(r"/$|__MACOSX/|\.DS_Store$", each)]
        if len(files) != 1:
            raise InputError(f"{name} is a zip archive of {listed(files)}; unpack it and give one")
        return name, lambda: zipfile.ZipFile(raw()).open(files[0])
    unpack = next((each for magic, each in _UNPACKERS.items() if start.startswith(magic)), None)
    return name, lambda: unpack(raw()) if unpack else raw()


def file_table(
    name: str, stream: Stream, header: int | None = None, sheet: str | None = None, advice: str = ""
) -> DataTable:
    """`advice` says how to settle a doubtful header where there is no --header to give."""
    with reading(name):
        start = stream().read(_SIGNATURE_LENGTH)
        if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            return workbook_table(name, stream, header, sheet)
        if sheet is not None:
            raise InputError(f"{name} is not a workbook; drop --sheet")
        if ".conllu" in Path(name.lower()).suffixes:
            return formats.conllu_table(name, stream)
        # A text format's signature is in UTF-8, whatever the file's encoding.
        utf8_start = open_text(stream).read(_SIGNATURE_LENGTH).encode(errors="replace")
        for signature, refusal in formats.REFUSALS.items():
            if re.match(signature, start) or re.match(signature, utf8_start):
                raise InputError(f"{name} is {refusal}")
        for signature, read in formats.READERS.items():
            if re.match(signature, start) or re.match(signature, utf8_start):
                return read(name, stream)
        return text_table(name, stream, header, advice)
