"""How to read another program's draws: the options, checked before anything heavy is imported."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from compare.errors import InputError, unknown
from compare.inputs import limits
from compare.inputs.model.request import ModelOptions
from compare.inputs.options import check_true_or_false, whole_number

Names = Iterable[str] | str | None
Renames = Mapping[str, str] | Names

# g2 before g10; as R's factor sorts; as NumPy's unique does, capitals first; by their first rows.
LEVEL_ORDERS = ("natural", "alphabetical", "unicode", "appearance")
_OUTSIDE_BRACKETS = r"(?![^\[(]*[\])])"


class CheckOptions(ModelOptions, total=False):
    """The model's options, and those that say how to read its draws, as keywords."""

    rename: Renames
    only: Names
    level_order: str | None
    warmup: int
    standardized_draws: bool
    padded: bool


@dataclass(frozen=True)
class DrawsOptions:
    """`level_order` says how a vector without labels numbers the groups and a factor's levels."""

    rename: dict[str, str] = field(default_factory=dict)
    only: tuple[str, ...] = ()
    level_order: str | None = None
    warmup: int = 0
    standardized_draws: bool = False
    padded: bool = False


def parse_draws_options(options: CheckOptions) -> tuple[DrawsOptions, ModelOptions]:
    """And the rest, which describe the model."""
    rest: Any = dict(options)
    given = {each.name: rest.pop(each.name) for each in fields(DrawsOptions) if each.name in rest}
    if (order := given.get("level_order")) is not None and order not in LEVEL_ORDERS:
        raise unknown("--level-order", str(order), LEVEL_ORDERS)
    check_true_or_false(given, "standardized_draws", "padded")
    given["only"] = tuple(_comma_separated(given.get("only")))
    if "" in given["only"]:
        raise InputError("--only has an empty name; write it as intercept,slopes")
    given["warmup"] = whole_number("warmup", given.get("warmup", 0), 0, limits.ITERATIONS)
    given["rename"] = _parse_renames(given.get("rename"))
    return DrawsOptions(**given), rest


def _comma_separated(given: Names) -> list[str]:
    texts = [given] if isinstance(given, str) else given or []
    return [part.strip() for text in texts for part in re.split(f",{_OUTSIDE_BRACKETS}", text)]


def _parse_renames(renames: Renames) -> dict[str, str]:
    if isinstance(renames, Mapping):
        return dict(renames)
    pairs: dict[str, str] = {}
    for pair in _comma_separated(renames):
        names = [name.strip() for name in re.split(f"={_OUTSIDE_BRACKETS}", pair, maxsplit=1)]
        if len(names) < 2 or not all(names):
            raise InputError(f"--rename {pair} is not THEIRS=OURS; write it as theta=pi")
        if pairs.setdefault(*names) != names[1]:
            raise InputError(f"--rename renames {names[0]} twice; keep one")
    return pairs
