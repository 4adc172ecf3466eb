"""The built-in backends and their options, known without importing any of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

DEFAULT_BACKENDS = ("mh", "stan", "pymc", "pyro")


@dataclass(frozen=True)
class Backend:
    """A sampler and its options. `label` is the user's own text for it.

    It is a built-in `name`, a user's file (its path as `name`, and its `source`), or a user's
    function (`pickled`). Code travels with it, because another machine may run it.
    """

    label: str
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    source: bytes | None = None
    pickled: bytes | None = None

    @property
    def is_built_in(self) -> bool:
        return self.source is None and self.pickled is None


@dataclass(frozen=True)
class Option:
    wanted: str
    accepts: Callable[[Any], bool]


@dataclass(frozen=True)
class BuiltIn:
    """`libraries` decide its draws. An `extra` is not installed by default.

    `approximations` are its `method`s other than NUTS, with the options that each takes.
    """

    libraries: tuple[str, ...]
    options: dict[str, Option]
    extra: str | None = None
    approximations: dict[str, tuple[str, ...]] = field(default_factory=dict)


def _between(low: float, high: float) -> Option:
    wanted = f"a number above {low:g} and below {high:g}"
    return Option(wanted, lambda value: type(value) in (int, float) and low < value < high)


def _whole_number(low: int, high: int) -> Option:
    return Option(f"{low} to {high:,}", lambda value: type(value) is int and low <= value <= high)


def _one_of(*choices: str) -> Option:
    return Option(" or ".join(choices), lambda value: value in choices)


def _nuts(*metrics: str) -> dict[str, Option]:
    return {
        "centered": Option("true or false", lambda value: isinstance(value, bool)),
        "target_accept": _between(0, 1),
        "max_treedepth": _whole_number(1, 20),
        "metric": _one_of("diagonal", *metrics),
    }


PROPOSAL_WIDTHS = {
    "uniform": "delta",
    "beta": "concentration",
    "logit-normal": "scale",
    "random-walk": "scale",
}
_MH_OPTIONS = {
    "proposal": _one_of("fitted", *PROPOSAL_WIDTHS),
    "target_accept": _between(0, 1),
    **dict.fromkeys(PROPOSAL_WIDTHS.values(), _between(0, 1e15)),
}

_VARIATIONAL = ("centered", "iterations")


def _with_approximations(libraries: tuple[str, ...], **methods: tuple[str, ...]) -> BuiltIn:
    options = {"method": _one_of("nuts", *methods), "iterations": _whole_number(1, 10**9)}
    return BuiltIn(libraries, _nuts("dense") | options, approximations=methods)


BUILT_IN = {
    "mh": BuiltIn(("numba", "scipy"), _MH_OPTIONS),
    "stan": _with_approximations(
        ("cmdstanpy",), laplace=("centered",), pathfinder=("centered",), advi=_VARIATIONAL
    ),
    "pymc": _with_approximations(("pymc", "pytensor"), advi=_VARIATIONAL),
    "pyro": _with_approximations(("pyro-ppl", "torch"), svi=_VARIATIONAL),
    "nutpie": BuiltIn(("nutpie", "pymc", "pytensor", "numba"), _nuts("low-rank"), extra="nutpie"),
    "numpyro": BuiltIn(("numpyro", "jax"), _nuts("dense"), extra="numpyro"),
}
