"""A model's rows and group terms, arranged so that the largest factor can be integrated out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from backends.model import Floats, Integers, Model

_MOST_OUTER_EFFECTS = 600
_ROWS_AT_ONCE = 512  # without group terms, the rows are cut into levels that have no effects


@dataclass(frozen=True, eq=False)
class Factor:
    """The group terms that share their levels, as `(1 + x || g)` makes two.

    Its `columns` are (rows, columns), and `effects` (levels, columns) holds each effect's place
    among the model's parameters. `terms` are indices into the model's.
    """

    terms: tuple[int, ...]
    level: Integers
    columns: Floats
    effects: Integers

    @cached_property
    def places(self) -> Integers:
        """(rows, columns): which of this factor's effects each entry of `columns` multiplies."""
        return np.arange(self.effects.size).reshape(self.effects.shape)[self.level]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return _sparse_rows(self.columns, self.places, self.effects.size)


@dataclass(frozen=True, eq=False)
class Design:
    """The rows are sorted by the level of the `inner` factor, which has the most effects.

    Given the *outer* unknowns, which are the other factors' effects and then the coefficients, the
    inner levels are independent of each other.
    """

    model: Model
    successes: Floats
    trials: Floats
    offset: Floats
    predictors: Floats
    inner: Factor
    outer: tuple[Factor, ...]
    most_operations: float = 1.5e9

    @property
    def factors(self) -> tuple[Factor, ...]:
        return (self.inner, *self.outer)

    @cached_property
    def outer_blocks(self) -> list[slice]:
        """Where each outer factor's effects lie among the outer unknowns."""
        ends = np.cumsum([0, *(factor.effects.size for factor in self.outer)]).tolist()
        return list(map(slice, ends[:-1], ends[1:], strict=True))

    @property
    def n_outer_effects(self) -> int:
        return sum(factor.effects.size for factor in self.outer)

    @property
    def n_outer(self) -> int:
        return self.n_outer_effects + self.model.n_coefficients

    @property
    def is_too_large(self) -> bool:
        """For dense matrices over the outer unknowns, within `most_operations` for each."""
        operations = (self.inner.effects.size + self.n_outer) * self.n_outer**2
        is_over = self.n_outer_effects > _MOST_OUTER_EFFECTS or operations > self.most_operations
        return bool(self.outer) and is_over

    @cached_property
    def outer_columns(self) -> Floats:
        return np.hstack([np.empty((len(self.trials), 0)), *(f.columns for f in self.outer)])

    @cached_property
    def outer_places(self) -> Integers:
        places = (f.places + b.start for f, b in zip(self.outer, self.outer_blocks, strict=True))
        return np.hstack([np.empty((len(self.trials), 0), np.intp), *places])

    @cached_property
    def outer_matrix(self) -> sparse.csr_array:
        return _sparse_rows(self.outer_columns, self.outer_places, self.n_outer_effects)


def design_of(model: Model) -> Design:
    model = model.collapsed()
    rows = len(model.trials)
    inner, *outer = sorted(_factors(model), key=lambda factor: -factor.effects.size) or [
        Factor(
            (),
            np.arange(rows) // _ROWS_AT_ONCE,
            np.empty((rows, 0)),
            np.empty((1 + (rows - 1) // _ROWS_AT_ONCE, 0), np.intp),
        )
    ]
    # Within a level, rows with equal columns come together, and so can share an exponential.
    order = np.lexsort((*inner.columns.T, inner.level))

    def in_order(factor: Factor) -> Factor:
        return replace(factor, level=factor.level[order], columns=factor.columns[order])

    return Design(
        model=model,
        successes=model.successes[order],
        trials=model.trials[order],
        offset=np.zeros(rows) if model.offset is None else model.offset[order],
        predictors=model.design()[order],
        inner=in_order(inner),
        outer=tuple(map(in_order, outer)),
    )


def _factors(model: Model) -> list[Factor]:
    sharing: dict[tuple[int, bytes], list[int]] = {}
    for index, term in enumerate(model.terms):
        sharing.setdefault((len(term.labels), term.level.tobytes()), []).append(index)
    places = [
        np.arange(model.dimension)[blocks.effects].reshape(term.shape)
        for term, blocks in zip(model.terms, model.term_blocks, strict=True)
    ]
    return [
        Factor(
            terms=tuple(terms),
            level=model.terms[terms[0]].level,
            columns=np.hstack([model.terms[term].design for term in terms], dtype=np.float64),
            effects=np.hstack([places[term] for term in terms]),
        )
        for terms in sharing.values()
    ]


def _sparse_rows(values: Floats, places: Integers, width: int) -> sparse.csr_array:
    starts = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), places.ravel(), starts), shape=(len(values), width))
