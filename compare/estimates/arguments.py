"""Checks on what the public functions are given: SciPy would answer with NaN, or with nonsense."""

from backends.priors import Prior
from compare.errors import InputError


def require_counts(successes: int, trials: int, fewest: int = 0) -> None:
    if not 0 <= successes <= trials:
        raise InputError(f"{successes} of {trials} is impossible; give successes, then trials")
    if trials < fewest:
        raise InputError(f"there are {trials} trials; this estimate needs at least {fewest}")


def require_model(successes: int, trials: int, prior: Prior) -> None:
    require_counts(successes, trials)
    if prior.family not in ("normal", "beta"):
        raise InputError(f"the prior is {prior}; give a Normal or a Beta")


def require_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise InputError(f"the rate is {rate}; it must be from 0 to 1")
