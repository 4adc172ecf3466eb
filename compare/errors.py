"""The errors that users see as one line."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the fix."""


def listed(names: Iterable[object], most: int = 8) -> str:
    shown = [repr(str(name)) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """For a mistyped name: the nearest known one, or else all of them."""
    folded = {each.casefold(): each for each in known}
    if nearest := difflib.get_close_matches(name.casefold(), folded, n=1):
        return InputError(f"there is no {kind} {name!r}; did you mean {folded[nearest[0]]!r}?")
    choices = f"choose from {listed(folded.values(), 12)}" if folded else "there are none to give"
    return InputError(f"there is no {kind} {name!r}; {choices}")
