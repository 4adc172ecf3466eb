"""Dependence among some of the parameters, where the gradients cannot be had without the rest."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from backends.model import Floats, Integers, Model
from compare.reference import Reference

_REFERENCE_ERROR = 0.03  # of its correlations, on Fisher's z scale


@dataclass(frozen=True, eq=False)
class Correlations:
    """Among the judged parameters at `places`."""

    places: Integers
    observed: Floats
    expected: Floats


def correlations_of(
    values: Floats, names: tuple[str, ...], model: Model, reference: Reference
) -> Correlations | None:
    """For those that the reference has them for, unless heavy tails make them erratic."""
    if reference.correlation is None or reference.doubt:
        return None
    known = {n: i for i, n in enumerate(model.parameter_names[: len(reference.correlation)])}
    places = np.flatnonzero([n in known and reference.marginals[n].has_light_tails for n in names])
    if len(places) < 2:
        return None
    with np.errstate(all="ignore"):
        observed = np.asarray(np.corrcoef(values.reshape(-1, len(names))[:, places].T))
    rows = [known[names[place]] for place in places]
    return Correlations(places, np.nan_to_num(observed), reference.correlation[np.ix_(rows, rows)])


def fisher_gaps(observed: Floats, expected: Floats) -> Floats:
    """On this scale a correlation's Monte Carlo error does not depend on its size."""
    return np.asarray(np.abs(np.arctanh(0.99999 * observed) - np.arctanh(0.99999 * expected)))


def worst_pair(found: Correlations, ess: float) -> tuple[int, int, float, float]:
    """Its row and column, its Monte Carlo errors, and a p-value that allows for the others."""
    # A normal posterior would give a variance of 1 / ESS. The rest allows for other shapes.
    errors = fisher_gaps(found.observed, found.expected) / np.sqrt(3 / ess + _REFERENCE_ERROR**2)
    np.fill_diagonal(errors, 0.0)
    i, j = map(int, np.unravel_index(errors.argmax(), errors.shape))
    return i, j, float(errors[i, j]), float(special.ndtr(-errors[i, j]) * errors.size)
