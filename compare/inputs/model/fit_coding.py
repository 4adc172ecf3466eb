"""How the program that made a fit built its design, where that differs from the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Package = Literal["brms", "rstanarm", "bambi"]


@dataclass(frozen=True, eq=False)
class FitCoding:
    """`na_strings` lists the columns whose text was read literally, with their only missing values.

    `dropped_coefficients` names the aliased columns of the design that the fit left out.
    `sum_coded_columns` names the factors that have sum contrasts in place of treatment contrasts.
    """

    package: Package | None = None
    na_strings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    dropped_coefficients: tuple[str, ...] = ()
    sum_coded_columns: tuple[str, ...] = ()

    @property
    def is_from_r(self) -> bool:
        return self.package in ("brms", "rstanarm")
