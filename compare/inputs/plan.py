"""A sweep's TOML plan, to its cases. docs/sweeps.md describes the format."""

import itertools
import math
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from backends.settings import Settings
from compare.errors import InputError, unknown
from compare.inputs import limits
from compare.inputs.encoding import decode_text
from compare.inputs.model.request import ModelOptions, Request, parse_request
from compare.inputs.options import DEFAULT_SEED, Seeds, parse_seeds, parse_settings, whole_number

AUDIT_PLAN = Path(__file__).parents[1] / "data" / "audit" / "audit.toml"

_SETTINGS = ("chains", "warmup", "draws", "thin", "cores")
_TOP_LEVEL = ("backends", "priors", "seeds", "timeout", "data", *_SETTINGS)
_PER_CASE = ("name", "file", *ModelOptions.__annotations__, *_SETTINGS)


@dataclass(frozen=True, eq=False)
class CasePlan:
    name: str
    options: ModelOptions
    request: Request
    settings: Settings


@dataclass(frozen=True, eq=False)
class Plan:
    backends: list[str]
    seeds: Seeds
    timeout: object
    cases: list[CasePlan]


def read_plan(path: Path, **overrides: object) -> Plan:
    try:
        plan = tomllib.loads(decode_text(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check the path") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML ({error}); fix it") from None
    plan |= {key: value for key, value in overrides.items() if value is not None}
    for key in plan.keys() - _TOP_LEVEL:
        raise unknown("plan key", key, _TOP_LEVEL)
    entries = _listed(plan.get("data", []))
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f'{path} names no data; add a [[data]] table, such as counts = "70/100"')

    if isinstance(given := plan.get("seeds"), list):
        seeds = parse_seeds(DEFAULT_SEED, None, given)
    else:
        seeds = Seeds(count=None if given is None else whole_number("seeds", given, 1, limits.JOBS))
    shared = {key: plan[key] for key in _SETTINGS if key in plan}
    shared |= {"prior": plan["priors"]} if "priors" in plan else {}

    cases: dict[str, CasePlan] = {}
    for number, entry in enumerate(entries, 1):
        try:
            for case in _cases(shared | entry, path.parent):
                if case.name in cases:
                    raise InputError(
                        f"a case is already called {case.name!r}; give this one a name"
                    )
                cases[case.name] = case
        except InputError as error:
            raise InputError(f"{path}, data table {number}: {error}") from None
    backends = [str(each) for each in _listed(plan.get("backends", []))]
    return Plan(backends, seeds, plan.get("timeout"), list(cases.values()))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _crossed(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One table for each combination of the values that are lists."""
    choices = [_listed(value) for value in table.values()]
    for key in (key for key, values in zip(table, choices, strict=True) if not values):
        raise InputError(f"{key} is an empty list; give it a value")
    limits.enforce(math.prod(map(len, choices)), limits.JOBS, "cases", "shorten the lists")
    return (dict(zip(table, values, strict=True)) for values in itertools.product(*choices))


def _simulations(given: Any) -> Iterator[str]:
    """As `--simulate` text, with its own seed: the data must not change with the sampler's."""
    for each in _listed(given):
        if isinstance(each, dict):
            if "rows" not in each:
                raise InputError("simulate has no rows; add rows = 1000")
            for table in _crossed({"rate": 0.3} | each):
                start = f"{table.pop('rate')}/{table.pop('rows')}"
                yield from _simulations(
                    ",".join([start, *(f"{k}={v}" for k, v in table.items() if v or k == "seed")])
                )
        else:
            yield each if "seed=" in str(each) else f"{each},seed={DEFAULT_SEED}"


def _cases(entry: dict[str, Any], base: Path) -> Iterator[CasePlan]:
    for key in entry.keys() - _PER_CASE:
        raise unknown("data key", key, _PER_CASE)
    if "simulate" in entry:
        entry = entry | {"simulate": list(_simulations(entry["simulate"]))}
    varying = [key for key, value in entry.items() if len(_listed(value)) > 1]
    for table in _crossed(entry):
        naming = (
            ["name"]
            if "name" in table
            else ["file", "counts", "simulate", "formula", "predictors", "group"]
        )
        parts = [
            str(table[key]).removesuffix(f",seed={DEFAULT_SEED}")
            if key in ("name", "file", "counts", "simulate", "formula", "prior")
            else f"{key}={table[key]}"
            for key in dict.fromkeys(naming + varying)
            if key in table
        ]
        settings = parse_settings(**{key: table[key] for key in _SETTINGS if key in table})
        options = cast(
            ModelOptions, {k: v for k, v in table.items() if k in ModelOptions.__annotations__}
        )
        file = base / Path(str(table["file"])).expanduser() if "file" in table else None
        request = parse_request(file, options, DEFAULT_SEED)
        yield CasePlan(" ".join(parts) or "pronouns", options, request, settings)


def chosen_cases(plan: Plan, names: str | Iterable[str] | None) -> Plan:
    """The cases with these names, in the plan's order. With none, all of them."""
    known = {case.name.casefold() for case in plan.cases}
    wanted = [names] if isinstance(names, str) else list(names or ())
    for name in wanted:
        if name.casefold() not in known:
            raise unknown("case", name, [case.name for case in plan.cases])
    kept = {name.casefold() for name in wanted} or known
    return replace(plan, cases=[case for case in plan.cases if case.name.casefold() in kept])
