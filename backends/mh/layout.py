"""The order of mh's `values`: the coefficients, then the effects of each group term.

The terms go from fewest effects to most. Within one, the effects go column by column, so that
loops over its levels vectorise.
"""

import math
from typing import NamedTuple

import numpy as np

from backends.model import Floats, GroupTerm, Integers, Model, TermBlocks


class Place(NamedTuple):
    """A term's `blocks` among the model's parameters, and its `effects` among the values."""

    term: GroupTerm
    blocks: TermBlocks
    effects: slice


def places_of(model: Model) -> list[Place]:
    terms = zip(model.terms, model.term_blocks, strict=True)
    places, start = [], model.n_coefficients
    for term, blocks in sorted(terms, key=lambda each: math.prod(each[0].shape)):
        levels, columns = term.shape
        places.append(Place(term, blocks, slice(start, start := start + levels * columns)))
    return places


def row_columns(model: Model) -> list[tuple[Integers, Floats]]:
    """For each column of each term: where every row's effect lies, and what multiplies it."""
    return [
        (effects.start + column * len(term.labels) + term.level, design)
        for term, _, effects in places_of(model)
        for column, design in enumerate(term.design.T)
    ]


def parameter_of_each_effect(model: Model) -> Integers:
    return np.concatenate(
        [
            np.arange(blocks.effects.start, blocks.effects.stop).reshape(term.shape).T.ravel()
            for term, blocks, _ in places_of(model)
        ]
    )
