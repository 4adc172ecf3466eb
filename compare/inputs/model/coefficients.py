"""What each coefficient is made of, so that other programs' names can be matched."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """One variable's share of a coefficient.

    `expression` is as in "log(age)" or "C(period)", and `columns` are the table's columns in it.
    A factor has `levels`, baseline first, and its dummy has a `level`. `index` counts from 1 the
    columns of a basis or of other contrasts, or the levels if R names the dummies by position.
    `suffix` ends the part's name. R builds its names from the expression `as_typed`, and ends them
    with `r_suffix` where `level` and `index` do not give the ending.
    """

    expression: str
    columns: tuple[str, ...]
    level: str | None = None
    levels: tuple[str, ...] = ()
    index: int | None = None
    suffix: str = ""
    as_typed: str = ""
    r_suffix: str | None = None


@dataclass(frozen=True)
class Coefficient:
    """The product of its parts. The intercept has none."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        return ":".join(part.expression + part.suffix for part in self.parts) or "intercept"

    @property
    def term(self) -> str:
        """The name without its levels, which all of a factor's coefficients share."""
        return ":".join(part.expression for part in self.parts) or "intercept"
