"""Priors as they are typed, and the defaults of other packages, to their records."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from backends import priors
from backends.priors import Prior, Priors
from compare.errors import InputError, unknown
from compare.inputs.options import flag, number_or_nan

# What each package does for a logit link, from brms's def_scale_prior() and rstanarm's
# default_prior_coef() and decov(). scaling.py centres and scales the predictors as they do.
PRESETS = {
    "brms": Priors(priors.StudentT(3, 0, 2.5), priors.Flat(), priors.HalfStudentT(3, 2.5)),
    "rstanarm": Priors(priors.Normal(0, 2.5), priors.Normal(0, 2.5), priors.Exponential(1)),
}

_NU, _MU, _SIGMA, _SD = (1, 1e6), (-50, 50), (1e-6, 1e6), (1e-6, 100)
_RANGES: dict[Any, dict[str, tuple[float, float]]] = {
    priors.Normal: {"mu": _MU, "sigma": _SIGMA},
    priors.StudentT: {"nu": _NU, "mu": _MU, "sigma": _SIGMA},
    priors.Cauchy: {"mu": _MU, "sigma": _SIGMA},
    priors.Flat: {},
    priors.Beta: {"a": (1e-3, 1e12), "b": (1e-3, 1e12)},
    priors.HalfNormal: {"sigma": _SD},
    priors.HalfStudentT: {"nu": _NU, "sigma": _SD},
    priors.HalfCauchy: {"sigma": _SD},
    priors.Exponential: {"rate": (1e-2, 1e6)},
    priors.LKJ: {"eta": (0.5, 1e4)},  # below that, many correlations round to exactly 1 or -1
}
_OF_COEFFICIENTS = (priors.Normal, priors.StudentT, priors.Cauchy, priors.Flat)
_OF_SDS = (priors.HalfNormal, priors.HalfStudentT, priors.HalfCauchy, priors.Exponential)


def parse_prior(option: str, text: str, *families: Any) -> Any:
    """From `normal:0,1`, or `Normal(0, 1)`."""
    name, *numbers = re.split(r"\s*[:(,]\s*", text.strip().removesuffix(")").removesuffix("("))
    forms = {each: f"{each.family}:{','.join(_RANGES[each])}".rstrip(":") for each in families}
    for family in families:
        if re.sub("[-_ ]", "", name.lower()) != family.family.replace("_", ""):
            continue
        if len(numbers) != len(_RANGES[family]):
            forms = {family: forms[family]}
            break
        for number, (field, (low, high)) in zip(numbers, _RANGES[family].items(), strict=True):
            if not low <= number_or_nan(number) <= high:
                fix = f"it must be from {low:g} to {high:g}"
                raise InputError(f"{flag(option)} has {field} = {number}; {fix}")
        return family(*map(float, numbers))
    choices = " or ".join(forms.values())
    raise InputError(f"{flag(option)} {text} is not understood; write it as {choices}")


def parse_priors(given: Mapping[str, Any]) -> tuple[Priors, bool]:
    """The priors, and whether the slopes' apply to scaled predictors.

    A prior that is given replaces a preset's, and is on the raw scale, as it would be in R.
    """
    preset = given.get("priors_like")
    if preset is not None and preset not in list(PRESETS):
        raise unknown("--priors-like package", str(preset), PRESETS)
    slopes = _slope_priors(given.get("slope_prior", []))
    chosen: dict[str, Any] = {"slopes": slopes.pop("")} if "" in slopes else {}
    for option, field, families in (
        ("prior", "intercept", (*_OF_COEFFICIENTS, priors.Beta)),
        ("group_prior", "group_sd", _OF_SDS),
        ("correlation_prior", "correlation", (priors.LKJ,)),
    ):
        if option in given:
            chosen[field] = parse_prior(option, str(given[option]), *families)
    result = replace(PRESETS.get(str(preset), Priors()), **chosen, by_name=tuple(slopes.items()))
    if preset is None:
        return result, given.get("scale", True)
    for option in ("standardize", "scale") if preset == "rstanarm" else ("standardize",):
        if given.get(option) is False:
            raise InputError(
                f"--priors-like {preset} says how predictors are scaled; drop --no-{option}, or "
                "write the priors out"
            )
    return result, preset == "rstanarm" and "slopes" not in chosen


def _slope_priors(given: object) -> dict[str, Prior]:
    """By coefficient. That of all the others is under the empty name."""
    if isinstance(given, Mapping):
        given = [f"{name}={prior}" for name, prior in given.items()]
    texts = given if isinstance(given, list | tuple) else [given]
    found: dict[str, Prior] = {}
    for text in (part for each in texts for part in str(each).split(";")):
        name, _, prior = (part.strip() for part in text.rpartition("="))
        if name in found:
            raise InputError(f"--slope-prior is given twice for {name or 'all slopes'}; keep one")
        found[name] = parse_prior("slope_prior", prior, *_OF_COEFFICIENTS)
    return found
