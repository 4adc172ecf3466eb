"""The scale on which the priors apply, and the priors of single coefficients."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backends.model import Floats, GroupTerm, Model
from backends.priors import Prior
from compare.errors import InputError, listed, unknown
from compare.inputs.model.coefficients import Coefficient
from compare.inputs.model.request import Request


def standardized(rows: Model, request: Request, is_centred: bool) -> Model:
    """The model of the table's own rows, collapsed, with its columns centred and scaled."""
    model = rows.collapsed()
    if request.priors_like is None:
        centers, scales = _moments(model.predictors, model.trials)
    else:
        centers, scales = _moments_in_r(rows, request.priors_like)
    if not is_centred:
        centers = np.zeros(model.n_predictors)
    is_scaled = request.standardize and request.scale
    if not is_scaled:
        scales = np.ones(model.n_predictors)
    predictors = np.ascontiguousarray((model.predictors - centers) / scales)
    model = replace(model, predictors=predictors, centers=centers, scales=scales)
    if is_scaled and request.priors_like is None:
        return replace(model, terms=tuple(_scaled(term, model.trials) for term in model.terms))
    # Beside rstanarm's defaults, which are scaled, a prior that is given is on the raw scale.
    scale_of = dict(zip(model.predictor_names, scales.tolist(), strict=True))
    by_name = tuple((name, prior.rescaled(scale_of[name])) for name, prior in model.priors.by_name)
    return replace(model, priors=replace(model.priors, by_name=by_name))


def _moments(columns: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Every observation counts alike, so a frequency table gives what its rows would."""
    if not (columns.size and trials.any()):
        return np.zeros(columns.shape[1]), np.ones(columns.shape[1])
    means = np.average(columns, axis=0, weights=trials)
    variances = np.average((columns - means) ** 2, axis=0, weights=trials)
    observed = columns[trials > 0]
    varies = np.ptp(observed, axis=0) > 0
    return np.where(varies, means, observed[0]), np.where(varies, np.sqrt(variances), 1.0)


def _moments_in_r(rows: Model, package: str) -> tuple[Floats, Floats]:
    """brms and rstanarm count every row alike, whatever its trials, and R's sd divides by n - 1."""
    count = len(rows.trials)
    means, sds = _moments(rows.predictors, np.ones(count))
    is_constant = np.ptp(rows.predictors, axis=0) == 0
    if package == "rstanarm" and is_constant.any():
        names = listed(np.array(rows.predictor_names)[is_constant])
        raise InputError(f"{names} never varies, and rstanarm would leave it out; drop it")
    return means, sds * np.sqrt(count / max(count - 1, 1))


def _scaled(term: GroupTerm, trials: Floats) -> GroupTerm:
    """Never centred: that would change what the term's intercept and correlations mean."""
    _, scales = _moments(term.design, trials)
    return replace(term, design=term.design / scales, scales=scales)


def priors_by_name(
    given: Sequence[tuple[str, Prior]], coefficients: Sequence[Coefficient]
) -> tuple[tuple[str, Prior], ...]:
    """A name is a coefficient's or, yielding to that, the name of a term such as a factor."""

    def spelling(name: str) -> str:
        return name.replace(" ", "").replace("`", "").replace("^", "**").replace("factor(", "C(")

    of_terms: dict[str, Prior] = {}
    of_coefficients: dict[str, Prior] = {}
    for name, prior in given:
        wanted = spelling(name.removeprefix("as."))
        exact = [each.name for each in coefficients if spelling(each.name) == wanted]
        in_term = [each.name for each in coefficients if spelling(each.term) == wanted]
        if not (exact or in_term):
            if name.strip("()").lower() == "intercept":
                raise InputError("--slope-prior is for slopes; give the intercept's with --prior")
            raise unknown("coefficient", name, [each.name for each in coefficients])
        of_coefficients |= dict.fromkeys(exact, prior)
        of_terms |= dict.fromkeys(in_term, prior)
    return tuple((of_terms | of_coefficients).items())
