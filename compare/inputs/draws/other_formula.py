"""Draws whose names show that they are of another formula.

They would disagree through no fault of their sampler, so they are refused.
"""

import re

from compare.errors import InputError, listed
from compare.inputs.draws.parameters import Parameter
from compare.inputs.draws.programs import BY_PRODUCTS, GROUP_NAMES

_INTERCEPTS_IN_R = ("b_Intercept", "(Intercept)")


def refuse_another_formula(
    unread: list[str], found: dict[str, str], parameters: list[Parameter]
) -> None:
    intercept = found.get("intercept") or found.get("logodds")
    for missing in (each for each in parameters if each.name not in found):
        if missing.kind == "coefficient" and intercept in (*_INTERCEPTS_IN_R, "Intercept"):
            _refuse_another_coding(missing, unread)
        if missing.kind == "correlation" and any("|" in name for name in found.values()):
            raise InputError(
                f"bambi fits no correlation between the effects of {missing.group}; "
                f"write their term with two bars, as (1 + x || {missing.group})"
            )
    has_intercept = parameters[0].kind == "coefficient" and not parameters[0].columns[0].parts
    extra = [
        name
        for name in unread
        if GROUP_NAMES.fullmatch(name)
        or (intercept == "b_Intercept" and name.startswith("b_"))
        or (name in _INTERCEPTS_IN_R and not has_intercept)
    ]
    if extra := [name for name in extra if not BY_PRODUCTS.fullmatch(name)]:
        raise InputError(
            f"the draws have {listed(extra, 3)}, which this model lacks; give the data and formula "
            "that they were fitted to, or use --rename"
        )


def _refuse_another_coding(missing: Parameter, unread: list[str]) -> None:
    """A data file does not show that R held a column as a factor, or with which contrasts."""
    if len(parts := missing.columns[0].parts) != 1:
        return
    name, has_levels = parts[0].columns[0], bool(parts[0].levels)
    if not has_levels and parts[0].expression != name:  # such as log(x), beside an x2
        return
    numbered = f"C({name}, contr.sum) or its like" if has_levels else f"factor({name})"
    codings = {r"\.L": f"ordered({name}, levels=[...])", r"\[?-?\d+(\.\d+)?\]?": numbered}
    for suffix, coding in codings.items():
        pattern = rf"(b_)?C?\(?((as\.)?factor\(?)?{re.escape(name)}\)?(,.+\))?{suffix}"
        if theirs := [each for each in unread if re.fullmatch(pattern, each)]:
            raise InputError(
                f"the draws have {listed(theirs, 3)}, so their model coded {name} another way; "
                f"write {coding} in the formula"
            )
