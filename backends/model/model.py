"""The record that every sampler gets. Its mathematics is in the modules beside this one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from backends.arrays import array_namespace
from backends.cache import digest
from backends.model import density, gradient, layout, rows, transforms
from backends.model.likelihood import inv_logit
from backends.model.terms import Floats, GroupTerm, Integers, TermBlocks, term_blocks
from backends.priors import Prior, Priors


@dataclass(frozen=True, eq=False)
class Model:
    """Counts are floats, because several libraries wrap integers silently past 2**31.

    `predictors` is what the priors apply to: column j is the data's own column, less
    `centers[j]`, over `scales[j]`. Without an intercept the centers are zero.
    """

    successes: Floats
    trials: Floats
    predictors: Floats
    priors: Priors = Priors()
    predictor_names: tuple[str, ...] = ()
    terms: tuple[GroupTerm, ...] = ()
    offset: Floats | None = None
    has_intercept: bool = True
    centers: Floats = field(default_factory=lambda: np.zeros(0))
    scales: Floats = field(default_factory=lambda: np.ones(0))

    @classmethod
    def from_counts(cls, successes: float, trials: float, priors: Priors = Priors()) -> Model:  # noqa: B008
        counts = np.array([[successes], [trials]], dtype=np.float64)
        return cls(counts[0], counts[1], np.empty((1, 0)), priors)

    @cached_property
    def failures(self) -> Floats:
        return self.trials - self.successes

    @cached_property
    def n_predictors(self) -> int:
        return len(self.predictor_names)

    @cached_property
    def n_coefficients(self) -> int:
        return int(self.has_intercept) + self.n_predictors

    @property
    def is_one_rate(self) -> bool:
        return self.has_intercept and self.offset is None and not (self.n_predictors or self.terms)

    @property
    def is_mixed(self) -> bool:
        """Whether the group terms are more than one random intercept."""
        return len(self.terms) > 1 or not all(term.is_random_intercept for term in self.terms)

    @property
    def is_binary(self) -> bool:
        """Whether every row is a single observation."""
        return bool(np.all(self.trials == 1))

    @property
    def group(self) -> Integers:
        """Each row's level of the one random intercept, or zeros if there is none."""
        return self.terms[0].level if self.n_groups else np.zeros(len(self.trials), np.intp)

    @property
    def group_labels(self) -> tuple[str, ...]:
        if self.is_mixed:  # so that a sampler written for one random intercept declines the model
            raise NotImplementedError("it takes no group terms beyond one random intercept")
        return self.terms[0].labels if self.terms else ()

    @property
    def n_groups(self) -> int:
        return len(self.group_labels)

    @cached_property
    def blocks(self) -> dict[str, int | slice]:
        """Where each variable lies in a vector of all the parameters."""
        return layout.blocks(self)

    @cached_property
    def term_blocks(self) -> tuple[TermBlocks, ...]:
        return term_blocks(self.terms, start=self.n_coefficients)

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        return layout.parameter_names(self)

    @cached_property
    def dimension(self) -> int:
        return self.term_blocks[-1].effects.stop if self.terms else self.n_coefficients

    @cached_property
    def coefficient_priors(self) -> tuple[Prior, ...]:
        """One for each column of the design."""
        by_name = dict(self.priors.by_name)
        slopes = tuple(by_name.get(name, self.priors.slopes) for name in self.predictor_names)
        return (self.priors.intercept, *slopes) if self.has_intercept else slopes

    @cached_property
    def prior_blocks(self) -> tuple[tuple[Prior, slice], ...]:
        """The coefficients, in runs that share a prior."""
        runs = groupby(range(self.n_coefficients), self.coefficient_priors.__getitem__)
        columns = [(prior, list(run)) for prior, run in runs]
        return tuple((prior, slice(run[0], run[-1] + 1)) for prior, run in columns)

    @cached_property
    def fingerprint(self) -> str:
        return digest(*_contents(self), *(part for term in self.terms for part in _contents(term)))

    def design(self) -> Floats:
        """The predictors, after a column of ones if there is an intercept."""
        return np.hstack([np.ones((len(self.trials), int(self.has_intercept))), self.predictors])

    def log_density(self, x: Any) -> Any:
        """The log posterior, up to a constant, of unconstrained vectors along the last axis.

        `x` may be a JAX or torch array, and the result is then one that they can differentiate.
        """
        xp = array_namespace(x)
        return density.log_density(self, self._vectors(np.asarray(x, float) if xp is np else x), xp)

    def log_density_and_gradient(self, x: ArrayLike) -> tuple[Any, Floats]:
        """In NumPy, at one unconstrained vector or at each of a batch."""
        return gradient.log_density_and_gradient(self, self._vectors(np.asarray(x, np.float64)))

    def _vectors(self, x: Any) -> Any:
        if x.ndim == 0:
            x = x[None]
        if x.shape[-1] != self.dimension:
            raise ValueError(f"x has shape {tuple(x.shape)}; it must end in {self.dimension}")
        return x

    def constrain(self, x: Floats) -> Floats:
        """Turn unconstrained vectors, along the last axis, into parameters."""
        return transforms.constrain(self, x)

    def unconstrain(self, values: Floats) -> Floats:
        return transforms.unconstrain(self, values)

    def to_data_units(self, values: Floats) -> None:
        """Undo the centring and scaling, in place. The vectors may stop after any block."""
        transforms.to_data_units(self, values)

    def from_data_units(self, values: Floats) -> None:
        transforms.from_data_units(self, values)

    def logodds(self, values: Floats) -> Floats:
        """(..., rows), from parameters on the model's own scale."""
        terms = zip(self.terms, self.term_blocks, strict=True)
        effects = [transforms.by_level(values, *each) for each in terms]
        logodds: Floats = density.linear_predictor(self, values, effects, np)
        return logodds + np.zeros(len(self.trials))

    def collapsed(self) -> Model:
        """Merge the rows that differ only in their counts, and sort them by the terms' levels."""
        return rows.collapsed(self)

    def expanded(self) -> Model:
        """One row per observation. A model of no observations keeps its empty rows."""
        return rows.expanded(self)

    def binary_if_cheap(self) -> Model:
        """Expand a few merged rows again: libraries' Bernoulli likelihoods are their fastest."""
        return self.expanded() if self.trials.sum() <= 1.25 * len(self.trials) else self

    def draw_from_prior(self, rng: np.random.Generator) -> Floats:
        """One vector of parameters."""
        values = np.empty(self.dimension)
        values[: self.n_coefficients] = [prior.draw(rng) for prior in self.coefficient_priors]
        for term, blocks in zip(self.terms, self.term_blocks, strict=True):
            columns = len(term.columns)
            values[blocks.sds] = sds = self.priors.group_sd.draw(rng, columns)
            y = np.array(self.priors.correlation.draw(rng, columns))
            factor = transforms.cholesky_factor(y, columns)
            values[blocks.correlations] = transforms.correlations_of(factor)
            values[blocks.effects] = (rng.standard_normal(term.shape) @ factor.T * sds).ravel()
        return values

    def simulate(self, parameters: Floats, rng: np.random.Generator) -> Model:
        """The same design, with new successes drawn at these parameters."""
        successes = rng.binomial(self.trials.astype(np.int64), inv_logit(self.logodds(parameters)))
        return replace(self, successes=successes.astype(np.float64))


def _contents(record: Model | GroupTerm) -> Iterator[str | bytes]:
    for name in (each.name for each in fields(record) if each.name != "terms"):
        value = getattr(record, name)
        yield value.tobytes() if isinstance(value, np.ndarray) else repr(value)
