"""Decode a user's file as UTF-8, UTF-16 or Windows-1252."""

import io
import logging
from collections.abc import Callable
from typing import Any, TextIO

# Tried in order, unless there is a byte-order mark. Latin-1 accepts the five bytes that Python's
# Windows-1252 lacks, so the library never consults a detector such as chardet.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_SAMPLE_BYTES = 2**20
_NON_ASCII_BYTES = bytes(range(128, 256))

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns about an empty file


def open_text(open_binary: Callable[[], Any]) -> TextIO:
    """Return the file as a text stream, without any byte-order mark.

    `open_binary` opens it from the start. The encoding is that of the first megabyte, and a later
    byte that is invalid in that encoding becomes a surrogate escape.
    """
    from bs4.dammit import UnicodeDammit

    with open_binary() as binary:
        sample = binary.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # do not end inside a UTF-8 character or a UTF-16 code unit
        sample = sample.rstrip(_NON_ASCII_BYTES)
        sample = sample[: len(sample) // 2 * 2]
    decoded = UnicodeDammit(sample, user_encodings=_ENCODINGS)
    binary = open_binary()
    binary.read(len(sample) - len(decoded.markup))  # `markup` excludes the byte-order mark
    return io.TextIOWrapper(binary, decoded.original_encoding, "surrogateescape")


def decode_text(content: bytes) -> str:
    """Return `content` as `open_text` reads it."""
    return open_text(lambda: io.BytesIO(content)).read()
