"""The model in PyMC. nutpie samples it too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from backends.form import Form, TermForm, data_of, for_family, form_of, named_draws
from backends.model import Floats, Model

# Each family's distribution, and its names for the prior's arguments.
_DISTRIBUTIONS = {
    "normal": (pm.Normal, ("mu", "sigma")),
    "student_t": (pm.StudentT, ("nu", "mu", "sigma")),
    "cauchy": (pm.Cauchy, ("alpha", "beta")),
    "flat": (pm.Flat, ()),
    "halfnormal": (pm.HalfNormal, ("sigma",)),
    "halfstudent_t": (pm.HalfStudentT, ("nu", "sigma")),
    "halfcauchy": (pm.HalfCauchy, ("beta",)),
    "exponential": (pm.Exponential, ("lam",)),
}


def form_and_data(model: Model, centered: bool) -> tuple[Form, dict[str, Any]]:
    model = model.binary_if_cheap()
    data = data_of(model)
    levels = {name: data[name].astype(np.int32) for name in data if name.startswith("level")}
    return form_of(model, centered), data | levels  # pm.Data's own type for integers


def build(form: Form, values: dict[str, Any]) -> pm.Model:
    with pm.Model() as graph:
        data = {name: pm.Data(name, value, shape=value.shape) for name, value in values.items()}
        logodds = _intercept(form, data)
        slopes = []
        for number, (family, length) in enumerate(form.slopes):
            distribution, arguments = _prior(family, data.get(f"slopes_{number}_prior"))
            slopes.append(distribution(f"slopes_{number}", **arguments, shape=length))
        if slopes:
            logodds = logodds + data["predictors"] @ pt.concatenate(slopes)
        if form.has_offset:
            logodds = logodds + data["offset"]
        for number, term in enumerate(form.terms):
            level = data[f"level_{number}"]
            for column, u in enumerate(_effects(number, term, form, data["sd_prior"])):
                weight = 1.0 if term.is_random_intercept else data[f"design_{number}"][column]
                logodds = logodds + u[level] * weight

        # pm.Binomial would work out a constant for every row at every step, and wrap big counts.
        successes = data["successes"]
        if form.binary:
            log_loss = pt.softplus((1.0 - 2.0 * successes) * logodds)
        else:
            log_loss = successes * pt.softplus(-logodds) + data["failures"] * pt.softplus(logodds)
        pm.Potential("likelihood", -log_loss.sum())
    return graph


def _prior(family: str, arguments: Any) -> tuple[Any, dict[str, Any]]:
    distribution, names = for_family(family, _DISTRIBUTIONS)
    return distribution, {name: arguments[index] for index, name in enumerate(names)}


def _intercept(form: Form, data: dict[str, Any]) -> Any:
    if form.intercept is None:
        return 0.0
    if form.intercept == "beta":
        # On the log-odds, Jacobian included. A rate in (0, 1) would round to 1 past 36.
        logodds, (a, b) = pm.Flat("intercept"), data["intercept_prior"]
        pm.Potential("beta", -a * pt.softplus(-logodds) - b * pt.softplus(logodds))
        return logodds
    distribution, arguments = _prior(form.intercept, data.get("intercept_prior"))
    return distribution("intercept", **arguments)


def _effects(number: int, term: TermForm, form: Form, sd_prior: Any) -> list[Any]:
    """For each of the term's columns, a vector of the levels' effects."""
    name, (distribution, arguments) = f"effects_{number}", _prior(form.sd, sd_prior)
    if term.columns == 1:
        sd = distribution(f"group_sd_{number}", **arguments)
        effects = pm.Normal(name, 0.0, sd if form.centered else 1.0, shape=term.levels)
        return [effects if form.centered else sd * effects]
    packed = pm.LKJCholeskyCov(
        f"packed_cholesky_{number}",
        n=term.columns,
        eta=form.eta,
        sd_dist=distribution.dist(**arguments, shape=term.columns),
        compute_corr=False,
    )
    factor = pm.math.expand_packed_triangular(term.columns, packed)
    shape = term.levels, term.columns
    if form.centered:
        u = pm.MvNormal(name, np.zeros(term.columns), chol=factor, shape=shape)
    else:
        u = pm.Normal(name, shape=shape) @ factor.T
    return [u[:, column] for column in range(term.columns)]


def draws_from(variables: Mapping[str, Any], model: Model, centered: bool) -> dict[str, Floats]:
    """PyMC packs a term's sds and correlations into one Cholesky factor, of the covariance."""
    sites = dict(variables)
    for number, term in enumerate(model.terms):
        if term.pairs:
            packed, columns = sites[f"packed_cholesky_{number}"], len(term.columns)
            factor = np.zeros((*packed.shape[:2], columns, columns))
            factor[..., *np.tril_indices(columns)] = packed
            sites[f"group_sd_{number}"] = sds = np.linalg.norm(factor, axis=-1)
            sites[f"cholesky_{number}"] = factor / sds[..., None]
    return named_draws(sites, model, centered)
