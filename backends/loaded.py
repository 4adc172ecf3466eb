"""What a worker's process has loaded, so that no run is reused after its code has changed."""

import os
import resource
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata, util
from pathlib import Path
from typing import Any

import psutil

from backends.cache import cache_folder, digest

_INSTALLED = (sys.prefix + os.sep, sys.base_prefix + os.sep)
_COMPILED_READERS = (
    "duckdb",
    "h5py",
    "netCDF4",
    "polars",
    "pyarrow.csv",
    "pyarrow.parquet",
    "tables",
)


@dataclass(frozen=True)
class Loaded:
    """`files` holds each one's stamp. `unseen` says why it may have read others too."""

    files: dict[str, str]
    unseen: str | None = None
    environment: str = ""

    @cached_property
    def key(self) -> str:
        return digest(ascii(self))

    def changed_file(self) -> str | None:
        return next((path for path, then in self.files.items() if stamp(path) != then), None)


def stamp(path: str) -> str:
    """Changes with any edit. Installed files keep theirs in each container of one image."""
    try:
        status = Path(path).stat()
    except OSError, ValueError:
        return "missing"
    changed = 0 if path.startswith(_INSTALLED) else status.st_ctime_ns
    return f"{status.st_size} {status.st_mtime_ns} {changed}"


@cache
def _not_inputs() -> tuple[str, ...]:
    """Our own code, which is in each job's key, and folders that change on their own."""
    folders = Path(__file__).parent, cache_folder(), tempfile.gettempdir(), "/proc", "/sys", "/dev"
    return tuple(f"{folder}{os.sep}" for folder in folders)


def imported_modules() -> Loaded:
    """For a built-in backend, which reads no other input."""
    paths = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    inputs = (p for p in paths if isinstance(p, str) and not p.startswith(_not_inputs()))
    return Loaded({path: stamp(path) for path in sorted(inputs)})


class FileWatch:
    """Stamps each file as Python opens it, through the audit events of PEP 578."""

    def __init__(self) -> None:
        self.forks = 0
        self._files: dict[str, str] = {}
        self._ignored, self._modules = _not_inputs(), set(sys.modules)
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & os.O_ACCMODE != os.O_WRONLY:
            self._note(arguments[0])
        elif event == "import":  # names a file only for a compiled extension
            self._note(arguments[1])
        elif event in ("ctypes.dlopen", "sqlite3.connect"):
            self._note(arguments[0])
        elif event == "os.fork":
            self.forks += 1

    def _note(self, name: Any) -> None:
        with suppress(TypeError, ValueError, OSError):  # a descriptor, or no name at all
            path = str(Path(os.fsdecode(name)).absolute())
            if "__pycache__" in path and path.endswith(".pyc"):
                path = util.source_from_cache(path)
            # Python would trust its bytecode after an edit of the same size in the same second.
            sys.dont_write_bytecode = not path.startswith(_INSTALLED)
            if not (path in self._files or path.startswith(self._ignored) or Path(path).is_dir()):
                self._files[path] = stamp(path)

    def loaded(self) -> Loaded:
        return Loaded(dict(self._files), self._unseen())

    def _unseen(self) -> str | None:
        if has_had_children():
            return "it starts other processes"
        own = (p for p in self._files if p.endswith((".so", ".dylib")) and Path(p).exists())
        compiled = [Path(path).name for path in own if not path.startswith(_INSTALLED)]
        readers = [*compiled, *(name for name in _COMPILED_READERS if name in sys.modules)]
        return f"{readers[0]} can open files unseen" if readers else None

    def versions(self) -> dict[str, str]:
        """Of the libraries that were imported since the watch began."""
        names = {name for name in sys.modules.keys() - self._modules if name.isidentifier()}
        libraries = sorted(n for n in names - sys.stdlib_module_names if not n.startswith("_"))
        return {name: version for name in libraries if (version := _version_of(name))}


@cache
def _version_of(library: str) -> str | None:
    """The module's own word first: a checkout on the path hides the installed release."""
    declared = getattr(sys.modules[library], "__dict__", {}).get("__version__")
    if isinstance(declared, str):
        return declared.encode(errors="replace").decode()
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library)
    return None


def has_had_children() -> bool:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt > 0
    return ended or bool(psutil.Process().children())
