"""The same posterior from fewer rows, or from more."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from backends.model.terms import Floats, Integers

if TYPE_CHECKING:
    from backends.model.model import Model


def collapsed(model: Model) -> Model:
    keys = [*model.predictors.T] if model.offset is None else [*model.predictors.T, model.offset]
    for term in model.terms:
        if not term.is_random_intercept:
            keys.extend(term.design.T)
    keys.extend(term.level for term in reversed(model.terms))  # the last key sorts first
    order = np.lexsort(keys) if keys else np.arange(len(model.trials))
    is_new = np.arange(len(order)) == 0
    for key in keys:
        in_order = key[order]
        is_new[1:] |= in_order[1:] != in_order[:-1]
    starts = np.flatnonzero(is_new)
    successes = np.add.reduceat(model.successes[order], starts)
    return _with_rows(model, order[starts], successes, np.add.reduceat(model.trials[order], starts))


def expanded(model: Model) -> Model:
    if not model.trials.any():
        return model
    counts = np.column_stack([model.successes, model.failures]).astype(np.intp)
    rows = np.repeat(np.arange(len(counts)), counts.sum(axis=1))
    successes = np.repeat(np.tile([1.0, 0.0], len(counts)), counts.ravel())
    return _with_rows(model, rows, successes, np.ones(len(rows)))


def _with_rows(model: Model, rows: Integers, successes: Floats, trials: Floats) -> Model:
    return replace(
        model,
        successes=successes,
        trials=trials,
        predictors=model.predictors[rows],
        offset=None if model.offset is None else model.offset[rows],
        terms=tuple(replace(t, level=t.level[rows], design=t.design[rows]) for t in model.terms),
    )
