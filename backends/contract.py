"""What an adapter must provide, and the checks on what its sampler returns.

    def prepare(model, settings, **options):   # all compilation, lazy JIT included
        def sample(seed):                      # warm-up and draws: this call is timed
            return {"logodds": draws}          # arrays shaped (chain, draw, ...)
        return sample

`prepare` declines a model by raising NotImplementedError itself. From a library it is a failure.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backends.model import Floats, Model, inv_logit
from backends.settings import Settings

Sampler = Callable[[int], Mapping[str, Any]]

STATISTICS = ("diverging", "n_steps", "acceptance_rate")
_COARSEST_ROUNDING = 1e-3
_FEWEST_DRAWS = 8
_MIN_LOG_WEIGHT = -1e30  # libraries write -inf as the lowest float, or as -1e300


class ContractError(ValueError):
    """A sampler's output cannot be judged."""


@dataclass(frozen=True, eq=False)
class Draws:
    """`values` is (chain, draw, parameter), in the data's units; `statistics` are (chain, draw).

    A chain that is shorter than the others ends in NaN. `warmup` holds the first parameter's
    warm-up draws, and `gradient_evaluations` counts those of warm-up too. An `approximate`
    method, such as ADVI, does not claim to be exact.
    """

    names: tuple[str, ...]
    values: Floats
    statistics: Mapping[str, Floats] = field(default_factory=dict)
    approximate: bool = False
    gradient_evaluations: float | None = None
    warmup: Floats | None = None

    @property
    def lengths(self) -> list[int]:
        return [int(count) for count in np.sum(~np.isnan(self.values[..., 0]), axis=1)]


def pad_chains(chains: Sequence[Any], fill: float = np.nan) -> Floats:
    """One (chain, draw, ...) array from chains that may differ in length."""
    padded = np.full((len(chains), max(map(len, chains)), *np.shape(chains[0])[1:]), float(fill))
    for row, chain in zip(padded, chains, strict=True):
        row[: len(chain)] = chain
    return padded


def chain_seeds(seed: int, chains: int) -> list[int]:
    """Unrelated seeds: with `seed + chain`, neighbouring seeds would share their chains."""
    return [int(word) for word in np.random.SeedSequence(seed).generate_state(chains)]


def logodds_of(pi: Floats) -> tuple[Floats, dict[str, Floats]]:
    """Also a statistic `rounded`, if any rate is exactly 0 or 1.

    Such a rate is put half a rounding step from its end. The nearest other draw shows the step.
    """
    if np.any((pi < 0) | (pi > 1)):
        raise ContractError("pi has values outside 0 to 1; name log-odds `logodds`")
    from_ends = [pi, 1 - pi]
    steps = [gaps.min(where=gaps > 0, initial=_COARSEST_ROUNDING) for gaps in from_ends]
    low, high = (
        np.log(np.maximum(gaps, step)) - np.log(2) * (gaps == 0)
        for gaps, step in zip(from_ends, steps, strict=True)
    )
    rounded = (pi == 0) | (pi == 1)
    return low - high, {"rounded": rounded * 1.0} if rounded.any() else {}


def require_same_draws(pi: Floats, logodds: Floats) -> None:
    """Only the log-odds are judged, so a rate beside them must not pass unseen."""
    implied = inv_logit(logodds)
    allowed = 0.05 * np.nanstd(implied) + 1e-6 * implied  # for a file's rounding
    if np.any(np.abs(pi - implied) > allowed):
        raise ContractError("pi is not the inverse logit of logodds; fix it, or give only one")


def validate_weights(draws: Draws) -> Draws:
    """Return `draws`, unless they are weighted and no draw has any weight."""
    if (log_weights := draws.statistics.get("log_weights")) is None:
        return draws
    if not np.any(log_weights[~np.isnan(draws.values[..., 0])] > _MIN_LOG_WEIGHT):
        raise ContractError("the log_weights of all kept draws are -inf, so none has any weight")
    return draws


def _chain_lengths(output: Mapping[str, Any], model: Model, settings: Settings) -> list[int]:
    """An array has the shape that was asked for. A list of chains may have any."""
    given = next((output[name] for name in (*model.blocks, "pi", "x") if name in output), None)
    if not (isinstance(given, list | tuple) and given and np.ndim(given[0])):
        return [settings.draws] * settings.chains
    lengths = [len(chain) for chain in given]
    if min(lengths) // settings.thin < _FEWEST_DRAWS:
        raise ContractError(
            f"a chain has {min(lengths)} draws; return a list of chains, each with at least "
            f"{_FEWEST_DRAWS * settings.thin}"
        )
    return lengths


def _read(output: Mapping[str, Any], lengths: list[int], name: str, *trailing: int) -> Floats:
    """One variable as (chain, draw, ...), with its shape and its values checked."""
    given, shape = output[name], (len(lengths), max(lengths), *trailing)
    is_statistic = name in (*STATISTICS, "log_weights")
    if name == "acceptance_rate" and (np.isscalar(given) or np.ndim(given) == 0):
        given = [given] * len(lengths)
    if name == "acceptance_rate" and np.ndim(given[0]) == 0 and len(given) == len(lengths):
        given = [np.full(n, rate) for n, rate in zip(lengths, given, strict=True)]
    if min(lengths) == max(lengths):
        array = np.asarray(given, dtype=np.float64)
    elif [len(chain) for chain in given] == lengths:
        array = pad_chains(given, 0.0 if is_statistic else np.nan)
    else:
        raise ContractError(f"the chains of {name} must have the lengths {lengths}")
    if array.shape != shape:
        raise ContractError(f"{name} has shape {array.shape}; it must be {shape}, chains first")
    broken = ~np.isfinite(array) & ~(np.isneginf(array) & (name == "log_weights"))
    if count := sum(int(chain[:n].sum()) for chain, n in zip(broken, lengths, strict=True)):
        raise ContractError(f"{name} holds {count} NaN or infinite values")
    return array


def checked_draws(output: object, model: Model, settings: Settings) -> Draws:
    """Check a sampler's output, thin it, and put it in the data's units."""
    if not isinstance(output, Mapping):
        raise ContractError(f"sample() returned {type(output).__name__}; return a dict of arrays")
    for name in output.keys() & {"weights", "weight", "log_weight"}:
        raise ContractError(f"sample() returned {name}; return their logs as log_weights")
    lengths, thin = _chain_lengths(output, model, settings), settings.thin
    chains, kept = len(lengths), max(lengths) // thin

    def read(name: str, *trailing: int) -> Floats:
        if name not in output:
            given = ", ".join(map(str, output)) or "nothing"
            wanted = "logodds or pi" if model.is_one_rate else name
            raise ContractError(f"sample() returned {given}; it must return {wanted}")
        return _read(output, lengths, name, *trailing)

    values, per_draw = np.empty((chains, max(lengths), model.dimension)), dict[str, Floats]()
    if model.is_one_rate and "pi" in output and "logodds" not in output:
        values[..., 0], per_draw = logodds_of(read("pi"))
    elif "x" in output and not output.keys() & model.blocks.keys():
        values = model.constrain(read("x", model.dimension))
    else:
        for name, block in model.blocks.items():
            values[..., block] = read(name, *values[..., block].shape[2:])
        if model.is_one_rate and "pi" in output:
            require_same_draws(read("pi"), values[..., 0])
    values = np.ascontiguousarray(values[:, thin - 1 :: thin])
    model.to_data_units(values)
    if "log_weights" in output:
        per_draw["log_weights"] = read("log_weights")

    # A kept draw answers for the iterations that were dropped before it.
    statistics: dict[str, Any] = {}
    for name in (name for name in STATISTICS if name in output):
        blocks = read(name)[:, : kept * thin].reshape(chains, kept, thin)
        combine = blocks.mean if name == "acceptance_rate" else blocks.sum
        statistics[name] = combine(axis=2, dtype=np.float32)  # beside one rate, these add up
        del blocks, combine
    statistics |= {name: each[:, thin - 1 :: thin] for name, each in per_draw.items()}
    gradients, warmup = output.get("gradient_evaluations"), output.get("warmup_draws")
    draws = Draws(
        model.parameter_names,
        values,
        statistics,
        approximate=bool(output.get("approximate", False)),
        gradient_evaluations=None if gradients is None else float(np.sum(gradients)),
        warmup=None if warmup is None else np.asarray(warmup, np.float64).reshape(chains, -1),
    )
    return validate_weights(draws)
