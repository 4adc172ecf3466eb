"""What a sampler records beside its draws: its own statistics, and the draws' weights."""

import re
from collections.abc import Iterable

import numpy as np

from compare.errors import InputError
from compare.inputs.draws.external import Variable, split_element

WEIGHTS = ("log_weights", "weights")
_STATISTICS = {
    "diverging": ("diverging", "divergent__"),
    "n_steps": ("n_steps", "n_leapfrog__", "num_steps"),
    "acceptance_rate": ("acceptance_rate", "accept_stat__"),
}
_WEIGHT_NAMES = {
    "log_weights": re.compile(r"\.?(l|ln|log)[\W_]?(w|(importance[\W_]?)?weights?)_*", re.I),
    "weights": re.compile(r"\.?(importance[\W_]?)?weights?_*", re.I),
}
_MAY_BE_WEIGHTS = re.compile(r"w|wts?|wgts?|(?!b_)[^|]*(weight|importance)[^|]*", re.I)


def is_statistic(name: str) -> bool:
    is_known = any(name in theirs for theirs in _STATISTICS.values())
    is_known = is_known or name == "step_size" or name.endswith("__")
    return is_known or bool(_WEIGHT_NAMES["log_weights"].fullmatch(name))


def looks_like_weights(name: str) -> bool:
    patterns = (*_WEIGHT_NAMES.values(), _MAY_BE_WEIGHTS)
    return any(each.fullmatch(name) for each in patterns) and split_element(name)[1] is None


def find_weights(unread: Iterable[str]) -> dict[str, str]:
    """Their variable, by its kind. Dropping weights would make right draws look wrong."""
    found: dict[str, str] = {}
    for name in filter(looks_like_weights, unread):
        kind = next((kind for kind, names in _WEIGHT_NAMES.items() if names.fullmatch(name)), None)
        if kind is None or found:
            raise InputError(
                f"{name} may hold the draws' weights; add --rename {name}=weights, "
                f"{name}=log_weights or {name}=unused"
            )
        found[kind] = name
    return found


def as_log_weights(name: str, kind: str, weights: Variable, draws: Variable) -> Variable:
    if not weights.is_aligned_with(draws):
        raise InputError(f"{name} is not shaped like the draws; give one weight for each draw")
    if kind == "weights" and np.any(weights.values < 0):
        raise InputError(
            f"{name} has negative values; add --rename {name}=log_weights or {name}=unused"
        )
    with np.errstate(divide="ignore"):
        logs = np.log(weights.values) if kind == "weights" else weights.values
    if not np.isfinite(logs.max()):
        raise InputError(f"{name} holds NaN or infinity, or gives no draw any weight; fix it")
    return Variable(logs, weights.lengths, weights.iterations)


def sampler_statistics(variables: dict[str, Variable], draws: Variable) -> dict[str, Variable]:
    """Those that were recorded for every draw, under ArviZ's names."""
    return {
        ours: variables[name]
        for ours, theirs in _STATISTICS.items()
        for name in theirs
        if name in variables
        and variables[name].is_aligned_with(draws)
        and np.isfinite(variables[name].values).all()
    }
