"""A formula in the syntax of lme4 and brms, cut into its parts. Nothing here needs the table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from compare.errors import InputError
from compare.inputs import limits

QUOTED = r"`[^`]*`|(?<!\w)'[^']*'|\"[^\"]*\""


@dataclass(frozen=True)
class Response:
    """Each part is a column's name, or in a formula an expression such as `n - k`."""

    outcome: str | None = None
    trials: str | None = None
    failures: str | None = None
    weights: str | None = None


@dataclass(frozen=True)
class BarTerm:
    """`(effects | grouping)`, or with `||` if the effects are not correlated."""

    effects: str
    grouping: str
    is_correlated: bool = True

    def __str__(self) -> str:
        return f"({self.effects} {'|' if self.is_correlated else '||'} {self.grouping})"


def unbracketed(text: str) -> Iterator[int]:
    """The positions outside all quotes and brackets, with those of the outermost brackets."""
    depth = 0
    for token in re.finditer(f"{QUOTED}|.", text, re.DOTALL):
        if token[0] in (")", "]", "}"):
            depth -= 1
        if depth < 0:
            break
        if depth == 0 and len(token[0]) == 1:
            yield token.start()
        if token[0] in ("(", "[", "{"):
            depth += 1
            limits.enforce(depth, limits.FORMULA_DEPTH, "nested brackets", "simplify the formula")
    if depth:
        raise InputError(f"the brackets in {text[:80]!r} do not pair up; fix the formula")


def _split(text: str, separator: str) -> list[str]:
    cuts = [position for position in unbracketed(text) if text[position] == separator]
    return [text[a + 1 : b].strip() for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]


def _call(text: str) -> tuple[str, list[str]]:
    """The function and the arguments of a text that is one call. A bare bracket's name is ''."""
    match = re.fullmatch(r"([\w.]*)\s*\((.*)\)", text, re.DOTALL)
    if match is None or sum(text[position] == "(" for position in unbracketed(text)) != 1:
        return "", []
    return match[1], _split(match[2], ",")


def split_formula(text: str) -> tuple[Response, str]:
    """The response, and the right-hand side."""
    limits.enforce(len(text), limits.FORMULA_LENGTH, "characters in a formula", "shorten it")
    sides = _split(text, "~")
    if len(sides) != 2 or not all(sides):
        raise InputError(
            "--formula needs an outcome, one ~ and terms; write it as 'y ~ x + (1 | g)'"
        )
    outcome, *additions = _split(sides[0], "|")
    parts = {"outcome": outcome}
    function, arguments = _call(outcome)
    if function == "cbind":
        if len(arguments) != 2:
            raise InputError("cbind() takes the successes and the failures; write cbind(yes, no)")
        parts = dict(zip(("outcome", "failures"), arguments, strict=True))
    elif function in ("factor", "as.factor") and len(arguments) == 1:
        parts = {"outcome": arguments[0]}
    for addition in (each for part in additions for each in _split(part, "+")):
        function, arguments = _call(addition)
        if function not in ("trials", "weights") or len(arguments) != 1 or function in parts:
            raise InputError(
                f"the outcome cannot take {addition!r}; write k | trials(n), or y | weights(w)"
            )
        parts[function] = arguments[0]
    if not all(parts.values()):
        raise InputError(f"{sides[0]!r} lacks a column; write it as k | trials(n), or cbind(a, b)")
    return Response(**parts), sides[1]


def split_terms(text: str) -> tuple[str, tuple[BarTerm, ...]]:
    """A right-hand side's fixed part, and its group terms."""
    limits.enforce(len(text), limits.FORMULA_LENGTH, "characters in a formula", "shorten it")
    fixed, bars = [], []
    for summand in _split(text, "+"):
        first, *removed = _split(summand, "-")  # as in (1 | g) - 1
        function, arguments = _call(first)
        if function or len(arguments) != 1 or len(_split(arguments[0], "|")) == 1:
            fixed.append(f"+ {summand}")
            continue
        match _split(arguments[0], "|"):
            case [effects, grouping] if effects and grouping:
                bars.append(BarTerm(effects, grouping))
            case [effects, "", grouping] if effects and grouping:
                bars.append(BarTerm(effects, grouping, is_correlated=False))
            case _:
                raise InputError(f"{first} is not a group term; write it as (1 + x | g) or with ||")
        fixed += [f"- {each}" for each in removed]
    return " ".join(fixed).removeprefix("+ ") or "1", tuple(bars)
