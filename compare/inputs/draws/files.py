"""Other programs' draws, from files or from fit objects."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from compare.inputs.draws import cmdstan
from compare.inputs.draws.arrays import from_arrays, from_inference_data
from compare.inputs.draws.coda import coda_chains, from_coda
from compare.inputs.draws.external import UNNAMED, ExternalDraws, join_chains
from compare.inputs.draws.fits import from_fit
from compare.inputs.draws.table import from_table
from compare.inputs.encoding import open_text
from compare.inputs.options import DEFAULT_SEED
from compare.inputs.tables import file_table, open_file
from compare.inputs.tables.table import reading


def paths_of(source: Any) -> list[Any]:
    """Empty unless the source is one or more paths."""
    many = source if isinstance(source, list | tuple) else [source]
    return list(many) if all(isinstance(each, str | os.PathLike) for each in many) else []


def read_draws(source: Any, seed: int = DEFAULT_SEED) -> ExternalDraws:
    if paths := paths_of(source):
        draws = join_chains(_read_files([Path(path).expanduser() for path in paths]))
    else:
        with reading("the draws", "give numbers, shaped chain by draw"):
            draws = join_chains([from_fit(source, seed)])
    cmdstan.refuse_diagnostic_file(draws.variables)
    return replace(
        draws, approximate=draws.approximate or cmdstan.is_approximation(draws.variables)
    )


def _read_files(paths: list[Path]) -> Iterator[ExternalDraws]:
    """A file that is named twice, or with its CODA index, is still one chain."""
    coda: dict[Path, tuple[Path, Path]] = {}
    for path in {path.resolve(): path for path in paths}.values():
        with reading(str(path)):
            if (chains := coda_chains(path)) is None:
                yield _read_file(path)
            else:
                coda |= {chain.resolve(): (chain, index) for chain, index in chains.items()}
    for path, index in coda.values():
        with reading(str(path), "give the files as JAGS or BUGS wrote them"):
            yield from_coda(path, index)


def _read_file(path: Path) -> ExternalDraws:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        name = path.stem if path.stem in ("pi", "logodds") else UNNAMED
        return from_arrays({name: np.load(path, mmap_mode="r")})
    if suffix == ".npz":
        with np.load(path) as arrays:
            return from_arrays(arrays)
    if suffix in (".nc", ".nc4", ".netcdf", ".cdf"):
        import xarray as xr

        with xr.open_datatree(path, engine="h5netcdf") as tree:
            return from_inference_data(tree)
    name, stream = open_file(path)
    if config := cmdstan.read_config(name, open_text(stream)):
        with reading(name, "give the file as Stan wrote it"):
            return cmdstan.from_csv(name, open_text(stream), config)
    return from_table(file_table(name, stream, advice="give its columns names in words"))
