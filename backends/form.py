"""The model as a probabilistic program sees it: a form, which decides the program, and data.

The PyMC, Pyro and NumPyro programs name their variables alike: `intercept`; `slopes_0` and so on,
for each run of slopes that share a prior; and for each group term `group_sd_0`, `cholesky_0` (of
the correlations, if it has several columns) and `effects_0`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from backends.model import Floats, Model, correlations_of
from backends.priors import Prior


class TermForm(NamedTuple):
    levels: int
    columns: int
    is_random_intercept: bool


class Form(NamedTuple):
    """Models of one form can share compiled code. Priors go by their family."""

    rows: int
    binary: bool
    has_offset: bool
    intercept: str | None
    slopes: tuple[tuple[str, int], ...]  # each run's prior and length
    terms: tuple[TermForm, ...]
    sd: str
    eta: float
    centered: bool


def slope_runs(model: Model) -> list[tuple[Prior, int]]:
    """Each prior of the slopes, and how many in a row have it."""
    first = int(model.has_intercept)
    runs = [(prior, block.stop - max(block.start, first)) for prior, block in model.prior_blocks]
    return [(prior, length) for prior, length in runs if length]


def form_of(model: Model, centered: bool) -> Form:
    return Form(
        rows=len(model.trials),
        binary=model.is_binary,
        has_offset=model.offset is not None,
        intercept=model.priors.intercept.family if model.has_intercept else None,
        slopes=tuple((prior.family, length) for prior, length in slope_runs(model)),
        terms=tuple(TermForm(*term.shape, term.is_random_intercept) for term in model.terms),
        sd=model.priors.group_sd.family,
        eta=float(model.priors.correlation.eta),
        centered=centered,
    )


def data_of(model: Model) -> dict[str, Any]:
    """The arrays that a program of the model's form uses, and no others."""
    data: dict[str, Any] = {"successes": model.successes}
    if not model.is_binary:
        data["failures"] = model.failures
    if model.n_predictors:
        data["predictors"] = model.predictors
    if model.offset is not None:
        data["offset"] = model.offset
    for number, term in enumerate(model.terms):
        data[f"level_{number}"] = term.level
        if not term.is_random_intercept:
            data[f"design_{number}"] = np.ascontiguousarray(term.design.T)

    priors = {f"slopes_{number}": prior for number, (prior, _) in enumerate(slope_runs(model))}
    if model.has_intercept:
        priors["intercept"] = model.priors.intercept
    if model.terms:
        priors["sd"] = model.priors.group_sd
    for name, prior in priors.items():
        if prior.arguments:
            data[f"{name}_prior"] = np.array(prior.arguments, np.float64)
    return data


def for_family[T](family: str, choices: Mapping[str, T]) -> T:
    """A library's own distribution. No family ever stands in for another."""
    if family not in choices:
        raise ValueError(f"this backend has no distribution for a {family} prior")
    return choices[family]


def stack_chains(chains: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: np.stack([chain[name] for chain in chains]) for name in chains[0]}


def named_draws(sites: Mapping[str, Any], model: Model, centered: bool) -> dict[str, Floats]:
    """The contract's variables, from a program's. Both are shaped (chain, draw, ...)."""
    chains, draws = np.shape(next(iter(sites.values())))[:2]

    def site(name: str, *shape: int) -> Floats:
        return np.asarray(sites[name]).reshape(chains, draws, *shape)

    values = np.empty((chains, draws, model.dimension))
    coefficients = [site("intercept", 1)] if model.has_intercept else []
    coefficients += [site(f"slopes_{i}", size) for i, (_, size) in enumerate(slope_runs(model))]
    if coefficients:
        values[..., : model.n_coefficients] = np.concatenate(coefficients, axis=-1)
    for number, (term, blocks) in enumerate(zip(model.terms, model.term_blocks, strict=True)):
        levels, columns = term.shape
        values[..., blocks.sds] = sds = site(f"group_sd_{number}", columns)
        effects = site(f"effects_{number}", levels, columns)
        if term.pairs:
            factor = site(f"cholesky_{number}", columns, columns)
            values[..., blocks.correlations] = correlations_of(factor)
            effects = effects if centered else effects @ factor.mT
        effects = effects if centered else effects * sds[..., None, :]
        values[..., blocks.effects] = effects.reshape(chains, draws, -1)
    return {name: values[..., block] for name, block in model.blocks.items()}
