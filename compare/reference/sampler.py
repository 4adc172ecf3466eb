"""Weighted draws of every parameter, in batches that threads can share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backends.model import Floats, Integers
from compare.reference import hyperparameters, proposal
from compare.reference.design import Design, Factor
from compare.reference.fit import Fit
from compare.reference.likelihood import Likelihood, likelihood_of, tuned

_NANOSECONDS_PER_VALUE = 10  # to put one in the data's units, and tally it
_BATCH_NANOSECONDS = 4e7
_MOST_VALUES = 2**21  # in one batch


@dataclass(frozen=True, eq=False)
class Batch:
    """`values` is (row, point): the parameters in the data's units, but with the log of each sd
    and the atanh of each correlation."""

    scores: Floats
    log_weights: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class ImportanceSampler:
    design: Design
    proposal: proposal.Proposal
    likelihood: Likelihood

    @property
    def n_leading(self) -> int:
        """The parameters before the effects."""
        return self.design.model.n_coefficients + hyperparameters.count(self.design.model)

    @cached_property
    def rows(self) -> Integers:
        """Each parameter's row of a batch's values. Levels with the same data share one."""
        design, model = self.design, self.design.model
        first = self.n_leading
        rows, size = np.arange(model.dimension), design.inner.columns.shape[1]
        for factor, block in zip(design.outer, design.outer_blocks, strict=True):
            rows[factor.effects.ravel()] = first + np.arange(block.start, block.stop)
        first += design.n_outer_effects
        rows[design.inner.effects] = first + size * self.likelihood.distinct[:, None] + range(size)
        return rows

    @property
    def overhead(self) -> float:
        """A point's nanoseconds outside the likelihood."""
        values = int(self.rows.max()) + 1
        return proposal.nanoseconds(self.design, self.proposal) + _NANOSECONDS_PER_VALUE * values

    @property
    def nanoseconds(self) -> float:
        return self.overhead + self.likelihood.nanoseconds

    @property
    def batch_size(self) -> int:
        """A power of two, as Sobol points need."""
        size = min(_BATCH_NANOSECONDS / self.nanoseconds, _MOST_VALUES / (self.rows.max() + 1))
        return int(2 ** np.clip(round(math.log2(size)), 7, 13))

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        return self.weigh(self.proposal.copula.draw_scores(count, rng), rng)

    def weigh(self, scores: Floats, rng: np.random.Generator) -> Batch:
        design, model = self.design, self.design.model
        with np.errstate(all="ignore"):  # a point beyond arithmetic gets no weight
            points = proposal.propose(design, self.proposal, scores)
            roots = hyperparameters.root(model, design.inner, points.theta)
            log_likelihood, inner = self.likelihood.integrate(points.outer, roots, rng)
            log_weights = points.log_ratio + log_likelihood
            effects, coefficients = np.split(points.outer, [design.n_outer_effects], axis=1)
            leading = np.hstack([coefficients, hyperparameters.constrained(model, points.theta)])
            model.to_data_units(leading)

        sds = slice(model.n_coefficients, model.n_coefficients + hyperparameters.n_sds(model))
        leading[:, sds] = np.log(leading[:, sds])
        leading[:, sds.stop :] = np.arctanh(np.clip(leading[:, sds.stop :], 1e-16 - 1, 1 - 1e-16))
        effects = effects.T / _scales(design, *design.outer)[:, None]
        inner /= _column_scales(design, design.inner)[:, None]
        values = np.vstack([leading.T, effects, inner.reshape(-1, len(scores))])
        usable = np.isfinite(log_weights) & np.isfinite(values.sum(axis=0))
        values[:, ~usable] = 0.0
        return Batch(scores, np.where(usable, log_weights, -np.inf), np.ascontiguousarray(values))


def _column_scales(design: Design, factor: Factor) -> Floats:
    return np.concatenate([[], *(design.model.terms[term].scales for term in factor.terms)])


def _scales(design: Design, *factors: Factor) -> Floats:
    return np.concatenate(
        [[], *(np.tile(_column_scales(design, f), len(f.effects)) for f in factors)]
    )


def first_sampler(design: Design, fit: Fit) -> ImportanceSampler:
    sampler = ImportanceSampler(
        design, proposal.first_proposal(design, fit), likelihood_of(design, fit.moments.z[0])
    )
    scores = np.random.default_rng(0).normal(size=(32, len(sampler.proposal.copula.maps)))
    points = proposal.propose(design, sampler.proposal, scores)
    roots = hyperparameters.root(design.model, design.inner, points.theta)
    likelihood = tuned(sampler.likelihood, points.outer, roots, sampler.overhead)
    return replace(sampler, likelihood=likelihood)
