"""What a user should know about a design before trusting its coefficients."""

import numpy as np

from backends.model import Model
from compare.errors import listed
from compare.inputs.model.geometry import cause_of_separation, collinear, conditioned, separating
from compare.inputs.model.propriety import tail_power


def design_cautions(model: Model) -> list[str]:
    """For a collapsed model."""
    if not model.trials.any():
        return []
    names = np.array(model.parameter_names[: model.n_coefficients])
    columns = conditioned(model, np.ones(len(names), bool))
    cautions = []
    prior_of = dict(zip(names, model.coefficient_priors, strict=True))
    if not (varies := columns.any(axis=0)).all():
        cautions.append(
            f"{listed(names[~varies])} never varies, so only its prior gives its slope."
        )
        names, columns = names[varies], columns[:, varies]
    if not len(names):
        return cautions
    if (tied := collinear(columns, 1e-3)).any():
        degree = "collinear" if collinear(columns, 1e-8).any() else "nearly collinear"
        cautions.append(
            f"{listed(names[tied])} are {degree}: little but the prior tells their slopes apart."
        )
    if (involved := separating(model, columns)).any():
        cause = cause_of_separation(model, names[involved])
        cautions.append(
            f"There is separation: {cause}, so only the prior keeps the estimates finite."
        )
        if heavy := [name for name in names[involved] if tail_power(prior_of[name]) <= 2]:
            cautions.append(
                f"Under so heavy a prior {listed(heavy)} may have no mean or sd; go by quantiles."
            )
    return cautions
