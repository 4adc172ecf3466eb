"""CmdStan's output: MCMC, and its Laplace, Pathfinder and ADVI approximations."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from backends.model import Floats
from compare.errors import InputError
from compare.inputs import limits
from compare.inputs.draws.external import ExternalDraws, enforce_size, from_columns

_CONFIG_LENGTH = 16384
_METHODS_WITH_DRAWS = ("sample", "sampling", "laplace", "pathfinder", "variational")
# The approximation's own log density, from ADVI, Laplace and Pathfinder.
_APPROXIMATE_COLUMNS = frozenset({"log_g__", "log_q__", "lp_approx__"})


def read_config(source: str, file: TextIO) -> dict[str, str]:
    """The settings in the file's opening comments. Empty if Stan did not write it."""
    text = file.read(_CONFIG_LENGTH)
    if text.startswith("name,thread_id,total_time"):
        raise InputError(f"{source} is Stan's profile of its own speed, not draws; leave it out")
    config = dict(re.findall(r'^"?#\s*(\w+)\s*=\s*([\w.]+)', text, re.MULTILINE))
    return config if "stan_version_major" in config else {}


def from_csv(source: str, file: TextIO, config: dict[str, str]) -> ExternalDraws:
    if (method := config.get("method", "sample")) not in _METHODS_WITH_DRAWS:
        raise InputError(f"{source} is from Stan's {method} method; give a file of draws")
    names, rows = _read_rows(source, file)
    notes = []
    if method == "variational":
        rows = rows[1:]  # the first row is the approximation's mean
    elif method in ("sample", "sampling"):
        thin = int(config.get("thin", 1))
        planned = math.ceil(int(config.get("num_samples", 0)) / thin)
        # fixed_param has no warm-up to save, whatever the settings say. Some versions of CmdStan
        # switch to it by themselves when a program has no parameters.
        has_no_step = "accept_stat__" in names and "stepsize__" not in names
        is_fixed = config.get("algorithm", "").lower() == "fixed_param"
        is_fixed = is_fixed or (has_no_step and len(rows) == planned)
        if config.get("save_warmup") in ("1", "true") and not is_fixed:
            rows = rows[math.ceil(int(config.get("num_warmup") or config["warmup"]) / thin) :]
        if len(rows) < planned:
            notes.append(f"{source} stops after {len(rows):,} of its {planned:,} draws.")
    return replace(from_columns(names, rows, [len(rows)]), notes=notes)


def _read_rows(source: str, file: TextIO) -> tuple[list[str], Floats]:
    # A run that was stopped may end in half a number, with no end to its line.
    lines = (
        line
        for line in file
        if line.endswith("\n") and line.strip(", \n") and not line.startswith(("#", '"#'))
    )
    header, first = next(lines, ""), next(lines, None)
    if first is None:
        raise InputError(f"{source} holds no draws; let Stan finish, or read its messages")
    names = [name.strip(' "\n') for name in header.split(",")]
    most = limits.STORED_DRAWS // len(names) + 1
    rows = chain([first], islice(lines, most))
    matrix = np.loadtxt(rows, delimiter=",", quotechar='"', ndmin=2)
    enforce_size(matrix.size)
    return names, matrix


def from_cmdstanpy(fit: Any) -> ExternalDraws:
    if hasattr(fit, "optimized_params_np"):
        raise InputError("the fit is from Stan's optimize method; give a fit that has draws")
    table = fit.variational_sample if hasattr(fit, "variational_sample") else fit.draws()
    enforce_size(table.size)
    chains = table.swapaxes(0, 1) if table.ndim == 3 else table[None]
    lengths = [chains.shape[1]] * len(chains)
    return from_columns(fit.column_names, chains.reshape(-1, chains.shape[2]), lengths)


def is_approximation(names: Collection[str]) -> bool:
    return not _APPROXIMATE_COLUMNS.isdisjoint(names)


def refuse_diagnostic_file(names: Collection[str]) -> None:
    """It has each parameter's unconstrained value, its momentum p_ and its gradient g_."""
    own = [name for name in names if not name.endswith("__")]
    tripled = [name for name in own if f"p_{name}" in names and f"g_{name}" in names]
    if "lp__" in names and tripled and 3 * len(tripled) == len(own):
        raise InputError(
            "this is Stan's diagnostic file, whose values are unconstrained; give its output file"
        )
