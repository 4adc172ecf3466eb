"""Small models of every kind of term and prior, built without the input layer."""

import numpy as np

from backends.model import GroupTerm, Model
from backends.priors import Priors


def small_model(terms=(), predictors=0, rows=40, trials=5, offset=False, seed=0, **fields):
    """`terms` are (name, levels, columns). Every row has up to `trials` trials, or exactly 1."""
    rng = np.random.default_rng(seed)

    def term(name, levels, columns):
        design = np.where(
            np.array(columns) == "intercept", 1, rng.normal(size=(rows, len(columns)))
        )
        labels = tuple(f"{name[0]}{number}" for number in range(levels))
        scales = np.array([1.0 if column == "intercept" else 2.0 for column in columns])
        level = rng.permutation(rows) % levels
        return GroupTerm(name, labels, level, tuple(columns), design, scales)

    counts = rng.integers(0, trials + 1, rows) if trials > 1 else np.ones(rows, int)
    return Model(
        successes=rng.binomial(counts, 0.4).astype(float),
        trials=counts.astype(float),
        predictors=rng.normal(size=(rows, predictors)),
        predictor_names=tuple("abcdef"[:predictors]),
        terms=tuple(term(*each) for each in terms),
        offset=rng.normal(size=rows) if offset else None,
        centers=np.full(predictors, 3.0 if fields.get("has_intercept", True) else 0.0),
        scales=np.full(predictors, 0.5),
        **{"priors": Priors()} | fields,
    )
