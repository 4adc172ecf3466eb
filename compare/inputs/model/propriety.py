"""Flat priors are accepted only where the data alone pin their coefficients down."""

from typing import Any

import numpy as np

from backends.model import GroupTerm, Model
from backends.priors import Prior
from compare.errors import InputError, listed

_FAR = 1e12


def refuse_improper(model: Model) -> None:
    """For a collapsed model.

    Under flat priors the posterior is proper if and only if the design has full rank and there is
    no separation: then the likelihood falls exponentially in every direction. A proper prior on a
    centred intercept can make up for separation, but then a slope rests on that prior's tail
    alone, so that is refused too.
    """
    priors = model.coefficient_priors
    is_flat = np.array([not prior.is_proper for prior in priors])
    if not is_flat.any():
        return
    from compare.inputs.model import geometry  # SciPy is slow to import

    names = np.array(model.parameter_names[: model.n_coefficients])
    if not model.trials.any():
        raise _improper("there are no observations", names[is_flat], model)
    free = is_flat.copy()
    free[0] |= model.has_intercept
    columns = geometry.conditioned(model, free)
    if (tied := geometry.collinear(columns, 1e-10)).any():
        cause = "never varies" if tied.sum() == 1 else "are collinear"
        raise _improper(f"{listed(names[free][tied])} {cause}", names[free][tied], model)
    # A heavy tail may not hold a coefficient back either, if flat ones can go along with it.
    loose = free | [not prior.is_log_concave for prior in priors]
    for chosen in (free, loose) if (loose != free).any() else (free,):
        involved = chosen.copy()
        involved[chosen] = geometry.separating(model, geometry.conditioned(model, chosen))
        if (involved & is_flat).any() or (involved.any() and chosen is free):
            cause = "every outcome is the same"
            if not model.is_one_rate:
                cause = geometry.cause_of_separation(model, names[involved])
            flat = involved & is_flat if (involved & is_flat).any() else is_flat
            raise _improper(f"there is separation ({cause})", names[flat], model)
    for term in model.terms:
        if "intercept" in term.columns and _sd_escapes(model, term, is_flat):
            raise InputError(
                f"too few levels of {term.name} have both outcomes to bound its sd, so under flat "
                "priors the posterior is improper; give --group-prior exponential:1, or proper "
                "--prior and --slope-prior"
            )


def _improper(cause: str, names: Any, model: Model) -> InputError:
    is_intercept = model.has_intercept and list(names) == [model.parameter_names[0]]
    option = "--prior" if is_intercept else "--slope-prior"
    return InputError(
        f"{cause}, so a flat prior on {listed(names)} leaves the posterior improper, or all but; "
        f"give a proper one, such as {option} normal:0,2.5"
    )


def tail_power(prior: Prior) -> float:
    """Far out the density is x ** -power: 2 for a Cauchy, and huge if the tail is light."""
    return round(-_FAR * float(prior.gradient(np.array(_FAR))), 6)


def _sd_escapes(model: Model, term: GroupTerm, is_flat: Any) -> bool:
    """Whether the posterior of a random intercept's sd has a tail too heavy to integrate.

    As the sd grows, each level that has both outcomes costs the likelihood a factor of 1 / sd.
    Each flat direction that is constant within those levels gains a factor of sd, since the
    effects can offset it. The prior's tail, sd ** -power, has to outweigh what is left.
    """
    power = tail_power(model.priors.group_sd)
    successes, trials = (np.bincount(term.level, part) for part in (model.successes, model.trials))
    has_both = (successes > 0) & (successes < trials)
    if is_flat.sum() - has_both.sum() - power < -1:
        return False
    rows = has_both[term.level] & (model.trials > 0)
    columns = model.design()[np.ix_(rows, is_flat)]
    _, first, level = np.unique(term.level[rows], return_index=True, return_inverse=True)
    within = np.linalg.matrix_rank(columns - columns[first][level]) if rows.any() else 0
    return bool(is_flat.sum() - within - has_both.sum() - power >= -1)
