"""`--simulate` text, to a Simulation."""

import re
from dataclasses import dataclass
from typing import Any

from compare.errors import InputError, unknown
from compare.inputs import limits
from compare.inputs.options import number_or_nan, whole_or_none

_OPTIONS = ("predictors", "groups", "slopes", "correlation", "seed")


@dataclass(frozen=True)
class Simulation:
    """With no `rate`, every parameter is drawn from its prior.

    `groups` has the number of levels of each crossed factor. The first `slopes` predictors vary
    by every one of them.
    """

    rate: float | None
    rows: int
    seed: int
    predictors: int = 0
    groups: tuple[int, ...] = ()
    slopes: int = 0
    correlation: float = 0.0


def parse_simulation(text: str, seed: int) -> Simulation:
    first, *extras = re.split(r",\s*(?=[A-Za-z])", text)
    rate, _, size = first.partition("/")
    rows = whole_or_none(size)
    if rows is None or not (rate.strip() == "prior" or 0 <= number_or_nan(rate) <= 1):
        raise InputError(f"--simulate {text} needs a rate from 0 to 1 and a size, as in 0.7/100")
    values = {name: _value(name, value) for name, _, value in (e.partition("=") for e in extras)}
    values = {"seed": seed, "predictors": values.get("slopes", 0)} | values
    simulation = Simulation(None if rate.strip() == "prior" else float(rate), rows, **values)
    limits.enforce(rows, limits.TRIALS, "trials", "use fewer")
    if simulation.slopes and (not simulation.groups or simulation.slopes > simulation.predictors):
        raise InputError("--simulate's slopes= needs groups=, and at least as many predictors")
    if simulation.predictors or simulation.groups:
        limits.enforce_design(rows, simulation.predictors + 1, "use fewer")
        limits.enforce_group_terms(rows, [(n, 1 + simulation.slopes) for n in simulation.groups])
        if rows < max([2, *simulation.groups]):
            raise InputError(f"--simulate {text} has too few rows; give 2 or more, and one a group")
    return simulation


def _value(name: str, text: str) -> Any:
    if name not in _OPTIONS:
        raise unknown("--simulate option", name, _OPTIONS)
    if name == "correlation":
        if 0 <= (correlation := number_or_nan(text)) < 1:
            return correlation
        wanted = "from 0 to below 1"
    elif name == "groups":
        sizes = [whole_or_none(size) for size in text.split("x")]
        if all(sizes) or sizes == [0]:
            return tuple(size for size in sizes if size)
        wanted = "a whole number, or one for each crossed factor, as 200x100"
    else:
        if (number := whole_or_none(text)) is not None:
            return number
        wanted = "a whole number"
    raise InputError(f"--simulate has {name}={text}; it must be {wanted}")
