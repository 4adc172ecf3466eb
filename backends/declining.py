"""Distinguish a sampler that declines a model from a library that fails under it.

Both raise NotImplementedError. Declined cases do not count against a sampler, so taking a
failure for one would let a broken sampler pass an audit.
"""

import dis
import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


def is_declined(error: NotImplementedError, prepare: Callable[..., Any], sampler_path: str) -> bool:
    """Return whether `error` was raised by the sampler's or the model's code.

    That code is the file at `sampler_path`, the file that defines `prepare`, and this package.
    """
    if (entry := error.__traceback__) is None:
        return False
    while entry.tb_next is not None:
        entry = entry.tb_next
    code = entry.tb_frame.f_code
    # A C extension has no frames and JAX hides its own, so the innermost frame may be a caller's.
    if dis.opname[code.co_code[entry.tb_lasti]] != "RAISE_VARARGS":
        return False
    is_built_in = Path(code.co_filename).is_relative_to(Path(__file__).parent)
    return is_built_in or code.co_filename in (sampler_path, _get_source_path(prepare))


def _get_source_path(function: Callable[..., Any]) -> str | None:
    """Return the file that defines a function, method, partial or callable object."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _get_source_path(function.func)
    routine = function if inspect.isroutine(function) else type(function).__call__
    return routine.__code__.co_filename if hasattr(routine, "__code__") else None
