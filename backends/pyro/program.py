"""The model in Pyro."""

from collections.abc import Callable
from typing import Any

import pyro
import pyro.distributions as dist
import torch
from torch.nn.functional import logsigmoid

from backends.form import Form, TermForm, data_of, for_family, form_of
from backends.model import Model

_DISTRIBUTIONS: dict[str, Any] = {
    "normal": dist.Normal,
    "student_t": dist.StudentT,
    "cauchy": dist.Cauchy,
    "flat": lambda: dist.Normal(0.0, 1.0).mask(False),  # ImproperUniform gives no starting point
    "halfnormal": dist.HalfNormal,
    "halfstudent_t": lambda nu, sigma: dist.FoldedDistribution(dist.StudentT(nu, 0.0, sigma)),
    "halfcauchy": dist.HalfCauchy,
    "exponential": dist.Exponential,
}


def program_of(model: Model, centered: bool) -> Callable[[], None]:
    model = model.binary_if_cheap()
    form = form_of(model, centered)
    data = {name: torch.tensor(values) for name, values in data_of(model).items()}
    signs = 2 * data["successes"] - 1
    # torch.compile leaves a matrix product to BLAS, but gives a vector's a slower loop of its own.
    columns = data["predictors"].T.contiguous() if form.slopes else None

    # The priors are built here, so that the compiled graph does not build them at every step.
    def prior(name: str, family: str) -> Any:
        return for_family(family, _DISTRIBUTIONS)(*data.get(f"{name}_prior", ()))

    is_beta = form.intercept == "beta"
    if is_beta:
        intercept, (a, b) = _DISTRIBUTIONS["flat"](), data["intercept_prior"]
    else:
        intercept = prior("intercept", form.intercept) if form.intercept else None
    slopes = {
        f"slopes_{number}": prior(f"slopes_{number}", family).expand([length]).to_event(1)
        for number, (family, length) in enumerate(form.slopes)
    }
    sd_prior = prior("sd", form.sd) if form.terms else None

    def program() -> None:
        logodds = 0.0 if intercept is None else pyro.sample("intercept", intercept)
        if is_beta:
            # On the log-odds, Jacobian included. A rate in (0, 1) would round to 1 past 36.
            pyro.factor("beta", a * logsigmoid(logodds) + b * logsigmoid(-logodds))
        if slopes:
            runs = [pyro.sample(name, distribution) for name, distribution in slopes.items()]
            logodds = logodds + (torch.cat(runs)[None] @ columns)[0]
        if form.has_offset:
            logodds = logodds + data["offset"]
        for number, term in enumerate(form.terms):
            for column, u in enumerate(_effects(number, term, form, sd_prior)):
                by_row = u.index_select(0, data[f"level_{number}"])
                if not term.is_random_intercept:
                    by_row = by_row * data[f"design_{number}"][column]
                logodds = logodds + by_row

        # dist.Binomial would work out a constant for every row at every step.
        if form.binary:
            likelihood = logsigmoid(signs * logodds)
        else:
            likelihood = data["successes"] * logsigmoid(logodds)
            likelihood = likelihood + data["failures"] * logsigmoid(-logodds)
        pyro.factor("likelihood", likelihood.sum())

    return program


def _effects(number: int, term: TermForm, form: Form, sd_prior: Any) -> list[Any]:
    """For each of the term's columns, a vector of the levels' effects."""
    name = f"effects_{number}"
    if term.columns == 1:
        sd = pyro.sample(f"group_sd_{number}", sd_prior)
        normal = dist.Normal(torch.zeros(term.levels), sd if form.centered else 1.0)
        effects = pyro.sample(name, normal.to_event(1))
        return [effects if form.centered else sd * effects]
    sds = pyro.sample(f"group_sd_{number}", sd_prior.expand([term.columns]).to_event(1))
    cholesky = pyro.sample(f"cholesky_{number}", dist.LKJCholesky(term.columns, form.eta))
    factor, zeros = sds[:, None] * cholesky, torch.zeros(term.levels, term.columns)
    if form.centered:
        u = pyro.sample(name, dist.MultivariateNormal(zeros, scale_tril=factor).to_event(1))
    else:
        u = pyro.sample(name, dist.Normal(zeros, 1.0).to_event(2)) @ factor.T
    return list(u.unbind(1))
