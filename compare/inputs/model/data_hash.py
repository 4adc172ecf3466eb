"""A hash of a model's data, by which a baseline is matched to a later run."""

from collections.abc import Iterator

import numpy as np

from backends.cache import digest
from backends.model import Floats, Model

_RESOLUTION = 2**24  # steps up to a column's largest magnitude


def compute_data_hash(model: Model) -> str:
    """Hash the counts, design and levels of a collapsed `model`, whose rows are sorted.

    Unlike `model.fingerprint`, it ignores names, priors and the last digits of computed columns,
    which differ between machines.
    """
    integers = [model.successes, model.trials, *(term.level for term in model.terms)]
    parts = [digest(values.astype("<i8").tobytes()) for values in integers]
    return digest(*parts, *map(_hash_column, _iterate_columns(model)))


def _iterate_columns(model: Model) -> Iterator[Floats]:
    """Yield each column in the data's units, so that no copy of the whole design is made."""
    for column, scale, center in zip(model.predictors.T, model.scales, model.centers, strict=True):
        yield column * scale + center
    for term in model.terms:
        for column, scale in zip(term.design.T, term.scales, strict=True):
            yield column * scale
    if model.offset is not None:
        yield model.offset


def _hash_column(column: Floats) -> str:
    scale = float(np.abs(column).max(initial=0.0)) or 1.0
    return digest(f"{scale:.9g}", np.rint(column * (_RESOLUTION / scale)).astype("<i4").tobytes())
