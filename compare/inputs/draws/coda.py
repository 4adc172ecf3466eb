"""CODA, as JAGS and BUGS write it: an index of the monitors, and a file for each chain."""

import re
from pathlib import Path

import numpy as np

from compare.errors import InputError
from compare.inputs import limits
from compare.inputs.draws.external import ExternalDraws, Variable, enforce_size
from compare.inputs.encoding import decode_text, open_text

_INDEX = re.compile(r"(.*)index0?\.txt|(.*)\.ind", re.IGNORECASE)
_CHAIN = re.compile(r"(.*?)(?:chain|table)?\d+\.txt|(.*?)\d*\.out", re.IGNORECASE)


def coda_chains(path: Path) -> dict[Path, Path] | None:
    """The chain files that this path stands for, each with its index; None if it is not CODA."""
    if match := _INDEX.fullmatch(path.name):
        path.stat()
        stem = match[1] or match[2] or ""
        if (index := _index_of(path.parent, stem)) and (chains := _chains_of(path.parent, stem)):
            return dict.fromkeys(chains, index)
        raise InputError(f"{path} has no CODA chain beside it; put {stem}chain1.txt there")
    if match := _CHAIN.fullmatch(path.name):
        path.stat()
        stem = match[1] or match[2] or ""
        if index := _index_of(path.parent, stem):
            return {path: index} if path in _chains_of(path.parent, stem) else {}
        if stem.upper().startswith("CODA"):
            raise InputError(f"{path} has no CODA index beside it; put {stem}index.txt there")
    return None


def _index_of(folder: Path, stem: str) -> Path | None:
    return next(iter(_files(folder, rf"{re.escape(stem)}(index\.txt|\.ind)")), None)


def _chains_of(folder: Path, stem: str) -> list[Path]:
    """JAGS keeps monitors that pool the chains, such as pD, in chain0; and means in tables."""
    return _files(folder, rf"{re.escape(stem)}((chain)?0*[1-9]\d*\.txt|\d*\.out)")


def _files(folder: Path, pattern: str) -> list[Path]:
    found = (path for path in folder.iterdir() if re.fullmatch(pattern, path.name, re.IGNORECASE))
    return sorted(found, key=lambda path: (len(path.name), path.name))


def from_coda(path: Path, index: Path) -> ExternalDraws:
    """A line of the index gives a monitor's name, and its first and last lines in the chain."""
    with open_text(lambda: path.open("rb")) as file:
        iterations, values = np.loadtxt(file, ndmin=2, max_rows=limits.STORED_DRAWS + 1).T
    enforce_size(len(values))
    variables = {}
    for line in filter(str.strip, decode_text(index.read_bytes()).splitlines()):
        name, first, last = line.rsplit(maxsplit=2)
        if int(last) > len(values):
            raise InputError(f"{path} is shorter than {index.name} says; copy it again")
        lines = slice(int(first) - 1, int(last))
        span = int(iterations[lines][0]), int(iterations[lines][-1])
        variables[name.strip(' \t"')] = Variable(values[lines], (len(values[lines]),), span)
    return ExternalDraws(variables)
