"""Numba compilation, cached on disk. It is plumbing, and holds no sampler's code.

Numba's own cache misses an edit to a file that a kernel calls into, and crashes on a damaged
entry. This one is keyed by a whole package's source, and compiles again if a checksum fails.
"""

import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from backends.cache import cache_folder, digest


class _Decorator(Protocol):
    def __call__[Function: Callable[..., Any]](self, function: Function, /) -> Function: ...


class _CheckedCache(NullCache):  # type: ignore[misc]
    """One file for each signature and processor: a line with its checksum, then the code."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, f"{function.__module__}.{function.__qualname__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        return self._folder / f"{self._name}-{digest(repr((signature, codegen.magic_tuple())))}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        with suppress(OSError):
            checksum, _, code = path.read_bytes().partition(b"\n")
            if checksum == digest(path.name, code).encode():
                return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        assert not compiled.library.has_dynamic_globals, "pass large arrays in as arguments"
        path, code = self._path(signature, compiled.codegen), dumps(compiled._reduce())
        unfinished = path.with_name(uuid.uuid4().hex)
        with suppress(OSError):  # a full or read-only cache costs only time
            self._folder.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(digest(path.name, code).encode() + b"\n" + code)
            unfinished.replace(path)


def cached_njit(package: Path, **options: Any) -> _Decorator:
    """`numba.njit(**options)` for top-level functions that use no code from outside `package`."""
    sources = (path.read_bytes() for path in sorted(package.rglob("*.py")))
    versions = sys.version, numba.__version__, np.__version__
    folder = cache_folder() / "numba" / digest(*versions, *sources)

    def decorate[Function: Callable[..., Any]](function: Function) -> Function:
        dispatcher = numba.njit(**options)(function)
        dispatcher._cache = _CheckedCache(folder, function)
        return cast(Function, dispatcher)

    return decorate
