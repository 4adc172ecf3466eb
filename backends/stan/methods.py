"""CmdStan's methods. Each gives a table shaped (chain, draw, column), and its columns' names.

An approximation is fitted once, at CmdStan's defaults, and its draws are dealt into chains.
"""

from collections.abc import Callable, Sequence
from typing import Any

from cmdstanpy import CmdStanModel

from backends.model import Floats
from backends.settings import MAX_TREEDEPTH, TARGET_ACCEPT, Settings

Output = tuple[Floats, Sequence[str]]


def nuts(
    program: CmdStanModel,
    settings: Settings,
    common: dict[str, Any],
    target_accept: float = TARGET_ACCEPT,
    max_treedepth: int = MAX_TREEDEPTH,
    metric: str = "diagonal",
) -> Output:
    adaptation: dict[str, Any] = (
        {"adapt_delta": target_accept} if settings.warmup else {"adapt_engaged": False}
    )
    fit = program.sample(
        chains=settings.chains,
        parallel_chains=settings.cores,
        iter_warmup=settings.warmup,
        iter_sampling=settings.draws,
        max_treedepth=max_treedepth,
        metric={"diagonal": "diag_e", "dense": "dense_e"}[metric],
        show_progress=False,
        **adaptation,
        **common,
    )
    return fit.draws().swapaxes(0, 1), fit.column_names


def laplace(program: CmdStanModel, settings: Settings, common: dict[str, Any]) -> Output:
    fit = program.laplace_sample(draws=settings.chains * settings.draws, jacobian=True, **common)
    return _as_chains(fit.draws(), settings), fit.column_names


def pathfinder(program: CmdStanModel, settings: Settings, common: dict[str, Any]) -> Output:
    """Its four paths each make as many draws as are resampled from them, as by default."""
    draws = settings.chains * settings.draws
    fit = program.pathfinder(draws=draws, num_single_draws=draws, **common)
    return _as_chains(fit.draws(), settings), fit.column_names


def advi(
    program: CmdStanModel,
    settings: Settings,
    common: dict[str, Any],
    iterations: int | None = None,
) -> Output:
    """A fit that has not converged is judged like any other: its error is the answer."""
    draws = settings.chains * settings.draws
    fit = program.variational(draws=draws, iter=iterations, require_converged=False, **common)
    return _as_chains(fit.variational_sample, settings), fit.column_names


def _as_chains(table: Floats, settings: Settings) -> Floats:
    return table.reshape(settings.chains, settings.draws, -1)


METHODS: dict[str, Callable[..., Output]] = {
    "nuts": nuts,
    "laplace": laplace,
    "pathfinder": pathfinder,
    "advi": advi,
}
