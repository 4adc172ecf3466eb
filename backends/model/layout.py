"""The parameters' order and names: intercept, slopes, sds, correlations, effects."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backends.model.model import Model


def blocks(model: Model) -> dict[str, int | slice]:
    if model.is_one_rate:
        return {"logodds": 0}
    found: dict[str, int | slice] = {"intercept": 0} if model.has_intercept else {}
    if model.n_predictors:
        found["slopes"] = slice(int(model.has_intercept), model.n_coefficients)
    if model.terms:
        first, last = model.term_blocks[0], model.term_blocks[-1]
        sds = slice(first.sds.start, last.sds.stop)
        found["group_sd"] = sds if model.is_mixed else sds.start
        if any(term.pairs for term in model.terms):
            found["group_cor"] = slice(first.correlations.start, last.correlations.stop)
        found["group_effects"] = slice(first.effects.start, last.effects.stop)
    return found


def parameter_names(model: Model) -> tuple[str, ...]:
    """Predictors and groups go by their own names, unless the name is taken."""
    if model.is_one_rate:
        return ("logodds",)
    sds = ["group_sd"] if model.terms else []
    correlations = [name for term in model.terms for name in term.correlation_names()]
    if model.is_mixed:
        sds = [name for term in model.terms for name in term.sd_names()]
        effects = [name for term in model.terms for name in term.effect_names()]
    else:
        effects = list(model.group_labels)

    names: dict[str, None] = {}

    def add(block: str, labels: Iterable[str], reserved: Iterable[str] = ()) -> None:
        taken = set(reserved)
        for label in labels:
            while label in names or label in taken:
                label = f"{block}[{label}]"
            names[label] = None

    add("intercept", ["intercept"] if model.has_intercept else [])
    add("slopes", model.predictor_names, ["intercept", "group_sd", *sds, *correlations])
    add("group_sd", sds)
    add("group_cor", correlations)
    add("group_effects", effects, ["intercept"])
    return tuple(names)
