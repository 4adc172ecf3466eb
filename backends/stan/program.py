"""What goes into stan/model.stan, and what comes out."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel

from backends import cmdstan
from backends.form import for_family, slope_runs
from backends.model import Floats, Model
from backends.priors import Prior


def compiled_program() -> CmdStanModel:
    source = (files("backends") / "programs" / "model.stan").read_text()
    program = CmdStanModel(exe_file=cmdstan.executable(source))
    # cmdstanpy would start the executable once more in every fit, to ask how it was compiled.
    program.exe_info = program.exe_info().copy  # type: ignore[method-assign]
    return program


def stan_data(model: Model, centered: bool) -> dict[str, Any]:
    model, runs = model.binary_if_cheap(), slope_runs(model)
    sparse = model.is_mixed or model.offset is not None
    priors = [model.priors.intercept, model.priors.group_sd, *(prior for prior, _ in runs)]
    families, arguments = zip(*map(_stan_prior, priors), strict=True)
    values, columns, row_starts = _sparse_design(model) if sparse else ([], [], [])
    return {
        "N": len(model.trials),
        "P": model.n_predictors,
        "successes": model.successes,
        "trials": model.trials,
        "predictors": model.predictors,
        "has_intercept": int(model.has_intercept),
        "T": len(model.terms),
        "levels": [len(term.labels) for term in model.terms],
        "columns": [len(term.columns) for term in model.terms],
        "centered": int(centered),
        "sparse": int(sparse),
        "group": model.group + 1 if model.terms and not sparse else [],
        "Z_size": len(values),
        "Z_values": values,
        "Z_columns": columns,
        "Z_row_starts": row_starts,
        "R": len(runs),
        "run_length": [length for _, length in runs],
        "family": list(families),
        "theta": list(arguments),
        "eta": model.priors.correlation.eta,
    }


def _stan_prior(prior: Prior) -> tuple[int, list[float]]:
    """The number of its branch in the program's `prior_lpdf`, and three arguments for it."""
    given = prior.arguments
    family, arguments = for_family(
        prior.family,
        {
            "normal": (1, given),
            "halfnormal": (1, (0.0, *given)),
            "beta": (2, given),
            "student_t": (3, given),
            "halfstudent_t": (3, (*given[:1], 0.0, *given[1:])),
            "cauchy": (4, given),
            "halfcauchy": (4, (0.0, *given)),
            "exponential": (5, given),
            "flat": (6, given),
        },
    )
    return family, [*arguments, 0.0, 0.0, 0.0][:3]


def _sparse_design(model: Model) -> tuple[Any, Any, Any]:
    """The program's Z, counted from 1. Every row has the same number of entries."""
    rows, entries = len(model.trials), []
    if model.has_intercept:
        entries.append((np.ones(rows), np.full(rows, 1)))
    if model.offset is not None:
        entries.append((model.offset, np.full(rows, 2)))
    first = 3
    for term in model.terms:
        levels, columns = term.shape
        entries += [(term.design[:, c], first + term.level * columns + c) for c in range(columns)]
        first += levels * columns
    values, indices = (np.column_stack(part).ravel() for part in zip(*entries, strict=True))
    return values, indices, 1 + len(entries) * np.arange(rows + 1)


def sites_of(table: Floats, names: Sequence[str], model: Model) -> dict[str, Floats]:
    """CmdStan's columns, under the names that the other programs use."""
    position = next(i for i, name in enumerate(names) if not name.endswith("__"))

    def take(count: int) -> Floats:
        nonlocal position
        return table[..., position : (position := position + count)]

    # In the order in which the program declares them.
    sites = {"intercept": take(int(model.has_intercept))}
    sites |= {f"slopes_{i}": take(length) for i, (_, length) in enumerate(slope_runs(model))}
    shapes = [term.shape for term in model.terms]
    sites |= {f"group_sd_{i}": take(columns) for i, (_, columns) in enumerate(shapes)}
    take(sum(len(term.pairs) for term in model.terms))  # unconstrained_cor
    sites |= {f"effects_{i}": take(levels * columns) for i, (levels, columns) in enumerate(shapes)}
    for i, (_, columns) in enumerate(shapes):
        if columns > 1:  # Stan's matrices go column by column
            sites[f"cholesky_{i}"] = take(columns**2).reshape(*table.shape[:2], columns, columns).mT
    return sites
