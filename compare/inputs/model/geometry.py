"""Directions in which a design's likelihood does not fall: collinearity and separation."""

from typing import Any

import numpy as np
from scipy import optimize

from backends.model import Floats, Model
from compare.errors import listed

_SEPARATION_ROWS = 500  # added to the linear programme at a time


def conditioned(model: Model, chosen: Any) -> Floats:
    """The observed rows of the design's chosen columns, each with a mean square of 1 or 0.

    They are centred if the intercept is among them, which leaves their span as it is.
    """
    columns = model.design()[np.ix_(model.trials > 0, chosen)]
    if model.has_intercept and chosen[0]:
        columns[:, 1:] -= columns[0, 1:].copy()  # so that a constant becomes exactly zero
        columns[:, 1:] -= columns[:, 1:].mean(axis=0)
    sizes = np.sqrt(np.mean(columns**2, axis=0))
    return np.asarray(columns / np.where(sizes > 0, sizes, 1))


def collinear(columns: Floats, tolerance: float) -> Any:
    """Which columns take part in a combination whose mean square is under the tolerance."""
    sizes, directions = np.linalg.eigh(columns.T @ columns / len(columns))
    return (np.abs(directions[:, sizes < tolerance]) > 0.05).any(axis=1)


def separating(model: Model, columns: Floats) -> Any:
    """Which columns take part in a direction that makes no row less likely, and some likelier.

    It is the linear programme of Konis (2007), solved on more rows until none is left violated.
    """
    observed = model.trials > 0
    successes, trials = model.successes[observed], model.trials[observed]
    signed = np.vstack([columns[successes > 0], -columns[successes < trials]])
    chosen = np.unique(np.linspace(0, len(signed) - 1, _SEPARATION_ROWS).astype(int))
    total = signed.sum(axis=0)
    while True:
        best = optimize.linprog(-total, -signed[chosen], np.zeros(len(chosen)), bounds=(-1, 1))
        if not best.success or -best.fun < 1e-5:
            return np.zeros(columns.shape[1], bool)
        margins = signed @ best.x
        broken = np.setdiff1d(np.flatnonzero(margins < -1e-7), chosen)
        if not len(broken):
            return (np.abs(best.x) > 1e-6) & columns.any(axis=0)
        chosen = np.append(chosen, broken[np.argsort(margins[broken])[:_SEPARATION_ROWS]])


def cause_of_separation(model: Model, names: Any) -> str:
    slopes = [name for name in names if name != "intercept"]
    if slopes and 0 < model.successes.sum() < model.trials.sum():
        return f"{listed(slopes)} predicts some outcomes perfectly"
    return "every outcome is the same"
