"""Standard streams whose failure affects neither the results nor the exit status."""

import io
import os
import select
import sys
from collections.abc import Buffer
from typing import TextIO

_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR = 1, 2


class _DiscardOnErrorFile(io.FileIO):
    """Redirects its descriptor to the null device after the first write that fails."""

    def write(self, content: Buffer, /) -> int:
        try:
            # `write` returns None if the descriptor is non-blocking and its pipe is full.
            while (byte_count := super().write(content)) is None:
                select.select([], [self], [])
        except OSError as error:
            with io.FileIO(os.devnull, "w") as null_device:
                os.dup2(null_device.fileno(), self.fileno())
            # A broken pipe is the reader's choice, as with `head`. A full disk is not.
            if self.fileno() == _STDOUT_DESCRIPTOR and not isinstance(error, BrokenPipeError):
                print(f"warning: cannot write standard output ({error.strerror})", file=sys.stderr)
            return super().write(content)
        return byte_count


def guard_standard_streams() -> None:
    """Replace `sys.stdout` and `sys.stderr` with streams that never raise OSError."""
    # A closed descriptor is filled first, or the next file opened would receive its output.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= _STDERR_DESCRIPTOR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout = _reopen_stream(sys.stdout, _STDOUT_DESCRIPTOR, errors="replace")
    sys.stderr = _reopen_stream(sys.stderr, _STDERR_DESCRIPTOR, errors="backslashreplace")


def _reopen_stream(original: TextIO | None, descriptor: int, errors: str) -> TextIO:
    """`original` is None if `descriptor` was closed when Python started."""
    buffer = io.BufferedWriter(_DiscardOnErrorFile(descriptor, "w", closefd=False))
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(buffer, encoding, errors, line_buffering=True)
