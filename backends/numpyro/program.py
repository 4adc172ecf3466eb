"""The model in NumPyro."""

from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax.nn import log_sigmoid

from backends.form import Form, TermForm, for_family

_DISTRIBUTIONS: dict[str, Any] = {
    "normal": dist.Normal,
    "student_t": dist.StudentT,
    "cauchy": dist.Cauchy,
    "flat": lambda: dist.Normal().mask(False),
    "halfnormal": dist.HalfNormal,
    "halfstudent_t": lambda nu, sigma: dist.FoldedDistribution(dist.StudentT(nu, 0.0, sigma)),
    "halfcauchy": dist.HalfCauchy,
    "exponential": dist.Exponential,
}


def program(form: Form, data: dict[str, Any]) -> None:
    logodds = _intercept(form, data)
    slopes = [
        numpyro.sample(f"slopes_{i}", _prior(f"slopes_{i}", family, data).expand([length]))
        for i, (family, length) in enumerate(form.slopes)
    ]
    if slopes:
        logodds = logodds + data["predictors"] @ jnp.concatenate(slopes)
    if form.has_offset:
        logodds = logodds + data["offset"]
    for number, term in enumerate(form.terms):
        for column, u in enumerate(_effects(number, term, form, _prior("sd", form.sd, data))):
            weight = 1.0 if term.is_random_intercept else data[f"design_{number}"][column]
            logodds = logodds + u[data[f"level_{number}"]] * weight

    # One exp and one log a row. dist.Binomial would also work out a constant at every step.
    successes = data["successes"]
    failures = 1 - successes if form.binary else data["failures"]
    terms = jnp.where(logodds >= 0, -failures, successes) * logodds
    terms -= (successes + failures) * jnp.log1p(jnp.exp(-jnp.abs(logodds)))
    numpyro.factor("likelihood", terms.sum())


def _prior(name: str, family: str, data: dict[str, Any]) -> Any:
    return for_family(family, _DISTRIBUTIONS)(*data.get(f"{name}_prior", ()))


def _intercept(form: Form, data: dict[str, Any]) -> Any:
    if form.intercept is None:
        return 0.0
    if form.intercept == "beta":
        # On the log-odds, Jacobian included. A rate in (0, 1) would round to 1 past 36.
        logodds = numpyro.sample("intercept", _DISTRIBUTIONS["flat"]())
        a, b = data["intercept_prior"]
        numpyro.factor("beta", a * log_sigmoid(logodds) + b * log_sigmoid(-logodds))
        return logodds
    return numpyro.sample("intercept", _prior("intercept", form.intercept, data))


def _effects(number: int, term: TermForm, form: Form, sd_prior: Any) -> list[Any]:
    """For each of the term's columns, a vector of the levels' effects."""
    name = f"effects_{number}"
    if term.columns == 1:
        sd = numpyro.sample(f"group_sd_{number}", sd_prior)
        normal = dist.Normal(0, sd if form.centered else 1)
        effects = numpyro.sample(name, normal.expand([term.levels]))
        return [effects if form.centered else sd * effects]
    sds = numpyro.sample(f"group_sd_{number}", sd_prior.expand([term.columns]))
    cholesky = numpyro.sample(f"cholesky_{number}", dist.LKJCholesky(term.columns, form.eta))
    factor = sds[:, None] * cholesky
    if form.centered:
        u = numpyro.sample(name, dist.MultivariateNormal(scale_tril=factor).expand([term.levels]))
    else:
        u = numpyro.sample(name, dist.Normal().expand([term.levels, term.columns])) @ factor.T
    return list(u.T)
