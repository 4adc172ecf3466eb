"""The command line that repeats a call, whether or not it came from one."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from backends.registry import Backend
from compare.inputs.options import Seeds, flag

_ON_BY_DEFAULT = ("standardize", "scale", "collapse")


def command_line(verb: str, arguments: Sequence[object], options: Mapping[str, object]) -> str:
    """Arrays and data frames have no spelling, so FILE stands in for them."""
    words = ["sampler-compare", verb, *(_path(each) for each in arguments if each is not None)]
    for name, given in options.items():
        for value in _each(name, given):
            words += _words(name, value)
    return shlex.join(words)


def _each(name: str, given: object) -> Iterable[object]:
    """A repeatable option's values. A tuple of counts is one."""
    if isinstance(given, Mapping):
        return [f"{key}={value}" for key, value in given.items()]
    return given if isinstance(given, list | tuple) and name != "counts" else [given]


def _words(name: str, value: object) -> list[str]:
    if name == "header" and isinstance(value, bool):
        value = 1 if value else "none"
    if name == "success" and isinstance(value, bool):
        value = str(value).lower()
    if name in _ON_BY_DEFAULT:
        return [flag(f"no_{name}")] if value is False else []
    if value is None or isinstance(value, bool):
        return [flag(name)] if value else []
    text = "/".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    text = _path(value) if name == "data" else text
    return [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]


def backend_text(backend: Backend) -> str:
    """The `--backend` that means this very file, and not a namesake in the working folder."""
    if backend.pickled is not None:
        return "FUNCTION"
    if backend.is_built_in:
        return backend.label
    match = re.fullmatch(r"(.+?\.py)(:.*)?", backend.label.strip(), re.DOTALL)
    assert match, "a file's label starts with its path"
    is_here = Path(match[1]).expanduser().absolute() == Path(backend.name)
    return backend.label if is_here else backend.name + (match[2] or "")


def seed_flags(seeds: Seeds) -> dict[str, object]:
    if seeds.listed:
        return {"seed": seeds.first, "seeds": ",".join(map(str, seeds.listed))}
    return {"seed": seeds.first, "repeats": seeds.count}


def _path(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        return "FILE"
    return f"./{value}" if str(value).startswith("-") and str(value) != "-" else str(value)
