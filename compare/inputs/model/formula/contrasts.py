"""The contrasts that `C()` takes, and the functions that declare a factor's levels and coding."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs import limits
from compare.inputs.model.formula.factors import Factor


@dataclass(frozen=True, eq=False)
class Contrasts:
    """`kind` is Treatment, SAS, Sum, Helmert, Poly or Diff, and `options` are formulaic's for it.

    `level_count` is R's first argument, as in contr.treatment(3). The baseline is `base_level`, or
    the level at `base_position`, counted from 1.
    """

    kind: str
    level_count: float | None = None
    base_level: object = None
    base_position: object = None
    options: dict[str, Any] = field(default_factory=dict)


def _build_treatment(kind: str, n: object = None, base: object = None) -> Contrasts:
    """R takes (n, base), both numbers. formulaic takes only the baseline's level."""
    if isinstance(n, float):
        return Contrasts(kind, level_count=n, base_position=base)
    if n is not None and base is not None:
        raise TypeError("n must be the number of levels")
    return Contrasts(kind, base_level=base if n is None else n)


def _build_contrasts(kind: str, n: float | None = None, **options: Any) -> Contrasts:
    return Contrasts(kind, level_count=n, options=options)


# As R spells them, and as Patsy does.
CONTRASTS: dict[str, Callable[..., Contrasts]] = {
    "contr.treatment": partial(_build_treatment, "Treatment"),
    "contr.SAS": partial(_build_treatment, "SAS"),
    "Treatment": lambda reference=None: Contrasts("Treatment", base_level=reference),
    **{
        spelling: partial(_build_contrasts, kind)
        for kind in ("Sum", "Helmert", "Poly", "Diff")
        for spelling in (f"contr.{kind.lower()}", kind)
    },
}


def relevel(factor: Factor, ref: object) -> Factor:
    """In R a number is the level's position, where others would take it for the level."""
    if factor.is_ordered:
        raise TypeError("an ordered factor has no baseline")
    if type(ref) is float and ref in range(1, len(factor.levels) + 1):
        position, at_position = f"{ref:g}", factor.levels[int(ref) - 1]
        if position in factor.levels and position != at_position:
            raise InputError(
                f"in R, ref={position} means the level in that position, {at_position!r}; write "
                f"ref={at_position!r} or ref={position!r}"
            )
        ref = at_position
    return replace(_reset_coding(factor).ordered([factor.find(ref)]), is_declared=True)


def declare_factor(
    factor: Factor,
    contrasts: Any = None,
    levels: list[object] | None = None,
    ordered: bool | None = None,
    base: object = None,
) -> Factor:
    """`C(x, contrasts, levels=[...])`, or R's `factor(x, levels, ordered)` and `C(x, base=2)`."""
    if isinstance(contrasts, list) and levels is None:
        contrasts, levels = None, contrasts
    factor = _reset_coding(factor)
    if ordered is not None:
        factor = replace(factor, is_ordered=bool(ordered), is_declared=True)
    if levels is not None:
        order = [factor.find(level) for level in levels]
        if left_out := [level for level in factor.levels if level not in order]:
            raise InputError(f"levels= leaves out {listed(left_out)}; list every level")
        factor = replace(factor.ordered(order), is_declared=True)
    if base is not None:
        if factor.is_ordered or contrasts not in (None, CONTRASTS["contr.treatment"]):
            raise TypeError("base= needs contr.treatment")
        contrasts = Contrasts("Treatment", base_position=base)
    if contrasts is None:
        return factor.drop_unused_levels()
    if callable(contrasts):
        contrasts = contrasts()
    if not isinstance(contrasts, Contrasts):
        raise InputError(f"C() cannot take {contrasts!r}; give contr.sum, or levels=[...]")
    return apply_contrasts(factor, contrasts)


def _reset_coding(factor: Factor) -> Factor:
    return replace(factor, contrasts=None, baseline=None, is_numbered=False, is_text=False)


def apply_contrasts(factor: Factor, contrasts: Contrasts) -> Factor:
    if contrasts.level_count not in (None, len(factor.levels)):
        raise InputError(
            f"the contrasts are for {contrasts.level_count:g} levels, but the factor has "
            f"{len(factor.levels)}: {listed(factor.levels)}; give that number, or quote a "
            "baseline, as contr.treatment('LEVEL')"
        )
    factor = replace(factor, is_ordered=False, is_declared=True)
    if contrasts.kind not in ("Treatment", "SAS"):
        return replace(factor, contrasts=_build_contrast_matrix(contrasts, factor.levels))
    baseline = _find_baseline(factor, contrasts)
    # Given a count, R names the dummies by position. Given only the function, its versions differ,
    # so positions are accepted too where no label can be taken for one.
    is_numbered = contrasts.level_count is not None or not any(map(str.isdecimal, factor.levels))
    return replace(factor, baseline=baseline, is_numbered=is_numbered)


def _find_baseline(factor: Factor, contrasts: Contrasts) -> str:
    if contrasts.base_level is not None:
        return factor.find(contrasts.base_level)
    if (position := contrasts.base_position) is None:
        return factor.levels[-1 if contrasts.kind == "SAS" else 0]
    if not isinstance(position, float) or position not in range(1, len(factor.levels) + 1):
        raise ValueError(f"base must be a position from 1 to {len(factor.levels)}")
    return factor.levels[int(position) - 1]


def _build_contrast_matrix(contrasts: Contrasts, levels: tuple[str, ...]) -> dict[str, Floats]:
    from formulaic.transforms import contrasts as formulaic_contrasts

    limits.enforce(len(levels), limits.COEFFICIENTS, "coefficients", "use fewer levels")
    coding = getattr(formulaic_contrasts, f"{contrasts.kind}Contrasts")(**contrasts.options)
    suffix = coding.get_factor_format(levels)
    return {
        suffix.format(name="", field=label): np.asarray(contrast, np.float64)
        for label, contrast in coding.get_coding_matrix(list(levels)).items()
    }
