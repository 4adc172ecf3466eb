"""The sampling options, parsed and checked before anything heavy is imported."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from backends.settings import Settings, usable_cores
from compare.errors import InputError
from compare.inputs import limits

DEFAULT_SEED = 1
DEFAULT_TIMEOUT = 1800.0
FEWEST_DRAWS = 8


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def whole_or_none(text: str) -> int | None:
    """Also as 1e9, 12,279 or 12_279."""
    value = number_or_nan(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return int(value) if value >= 0 and value.is_integer() else None


def whole_number(option: str, value: object, low: int, high: int) -> int:
    if (
        isinstance(value, bool)
        or not hasattr(value, "__index__")
        or not low <= value.__index__() <= high
    ):
        raise InputError(
            f"{flag(option)} is {value!r}; it must be a whole number from {low} to {high:,}"
        )
    return int(value.__index__())


def check_true_or_false(given: Mapping[str, object], *options: str) -> None:
    for option in options:
        if option in given and not isinstance(given[option], bool):
            raise InputError(f"{option} is {given[option]!r}; it must be true or false")


def parse_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


@dataclass(frozen=True)
class Seeds:
    """Those `listed`, or else `count` from the `first`. With neither, as many as are needed."""

    first: int = DEFAULT_SEED
    count: int | None = None
    listed: tuple[int, ...] = ()


def parse_seeds(seed: object, repeats: object, seeds: str | Iterable[object] | None) -> Seeds:
    if seeds is None:
        count = None if repeats is None else whole_number("repeats", repeats, 1, limits.JOBS)
        return Seeds(parse_seed(seed), count)
    if repeats is not None:
        raise InputError("--seeds and --repeats each give the seeds; keep one")
    if isinstance(seeds, str):
        seeds = [int(each) if each.strip().isdecimal() else each for each in seeds.split(",")]
    if not isinstance(seeds, Iterable) or not (listed := tuple(map(parse_seed, seeds))):
        raise InputError(
            "--seeds lists no seeds; write it as 5,9,12, or give a number to --repeats"
        )
    listed = tuple(dict.fromkeys(listed))
    return Seeds(parse_seed(seed), len(listed), listed)


def parse_tolerance(tolerance: object) -> float | None:
    if tolerance is None:
        return None
    if not 0 < (sds := number_or_nan(str(tolerance))) < math.inf:
        raise InputError(f"--tolerance is {tolerance}; give posterior sds above 0, as in 0.1")
    return sds


def parse_level(level: object) -> float:
    if not 0 < (share := number_or_nan(str(level))) < 1:
        raise InputError(f"--level is {level}; it must lie between 0 and 1, as in 0.95")
    return share


def parse_timeout(timeout: object) -> float:
    if not (seconds := number_or_nan(str(timeout))) > 0:
        raise InputError(f"--timeout is {timeout}; it must be a number of seconds above 0")
    return seconds


def parse_settings(
    chains: object = Settings.chains,
    warmup: object = Settings.warmup,
    draws: object = Settings.draws,
    thin: object = Settings.thin,
    cores: object = None,
) -> Settings:
    chains = whole_number("chains", chains, 1, limits.CHAINS)
    cores = len(usable_cores()) if cores is None else whole_number("cores", cores, 1, 4096)
    settings = Settings(
        chains=chains,
        warmup=whole_number("warmup", warmup, 0, limits.ITERATIONS),
        draws=whole_number("draws", draws, FEWEST_DRAWS, limits.ITERATIONS),
        thin=whole_number("thin", thin, 1, limits.ITERATIONS),
        cores=min(cores, chains),
    )
    if settings.kept < FEWEST_DRAWS:
        raise InputError(f"--thin {thin} keeps under {FEWEST_DRAWS} of {draws} draws; thin less")
    check_stored_draws(settings, parameters=1)
    return settings


def check_stored_draws(settings: Settings, parameters: int) -> None:
    values = settings.chains * max(settings.draws, settings.warmup) * parameters
    what = "stored values (chains times draws times parameters)"
    limits.enforce(values, limits.STORED_DRAWS, what, "use fewer draws and more --repeats")
