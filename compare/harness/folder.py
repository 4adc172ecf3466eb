"""The results folder: one writer, atomic files, and nothing earlier overwritten."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from compare.errors import InputError

_LOCK, _OWNER, _PARTIAL = ".lock", ".made-by-", ".partial"
_REPORT_FILES = ("report.md", "figures", "parameters.csv", "runs.csv", "results.json")


@contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """A file to fill and then rename. Only the holder of the lock writes, so one name is enough."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder / _PARTIAL
    finally:
        (folder / _PARTIAL).unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with partial_file(path.parent) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)


def _new_folder(verb: str) -> Path:
    stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{verb}"
    Path("results").mkdir(exist_ok=True)
    for number in itertools.count(1):
        path = Path("results", stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _marker(verb: str, identity: str) -> str:
    """The name of an empty file, which cannot be left half written."""
    return f"{_OWNER}{verb}-{identity}"


def _cannot_write(out: str | Path | None, cause: str | None) -> InputError:
    return InputError(f"cannot write to {out or 'results'} ({cause}); change --out")


def require_usable(out: str | Path | None, verb: str, identity: str) -> None:
    """Refuse what `claim` would, and write nothing."""
    folder = Path("results" if out is None else out).expanduser()
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        names = {path.name for path in folder.glob("*")} - {_LOCK, ".DS_Store"}
    except OSError as error:
        raise _cannot_write(out, error.strerror) from None
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; give --out a new or empty folder")
    if not os.access(nearest, os.W_OK):
        raise _cannot_write(out, "Permission denied")
    if out is not None and names and _marker(verb, identity) not in names:
        ours = any(name.startswith(_OWNER) for name in names)
        held = "the results of other data or settings" if ours else "other files"
        raise InputError(f"{folder} already holds {held}; give --out a new or empty folder")


@contextmanager
def claim(out: str | Path | None, verb: str, identity: str) -> Iterator[Path]:
    """A new or empty folder, or one that the same command has written to before."""
    require_usable(out, verb, identity)
    try:
        folder = _new_folder(verb) if out is None else Path(out).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {out}; wait, or give another --out") from None
    except OSError as error:
        raise _cannot_write(out, error.strerror) from None
    try:
        require_usable(folder, verb, identity)  # another command may have been quicker
        (folder / _marker(verb, identity)).touch()
        yield folder
    except OSError as error:
        raise InputError(
            f"cannot go on: {error}. Finished runs are kept; fix that and resume with --out "
            f"{folder}"
        ) from error
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"Finished runs are kept; resume with --out {folder}") from None
    finally:
        lock.release()


def set_report_aside(folder: Path) -> None:
    """Move the report to earlier/N. The draws that it names stay where they are."""
    earlier = folder / "earlier"
    target = next(path for n in itertools.count(1) if not (path := earlier / str(n)).exists())
    target.mkdir(parents=True)
    for name in _REPORT_FILES:
        if (folder / name).exists():
            (folder / name).rename(target / name)


def home_of_draws(folder: Path) -> Path:
    """The folder that a result's paths start from. Those under earlier/ share their parent's."""
    above = folder.resolve().parent
    return above.parent if above.name == "earlier" and not (folder / "draws").exists() else folder
