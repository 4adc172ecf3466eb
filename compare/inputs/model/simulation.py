"""Data for `--simulate`."""

import math
from dataclasses import replace

import numpy as np

from backends.model import Floats, GroupTerm, Model
from backends.priors import Priors
from compare.errors import InputError
from compare.inputs.model.simulation_syntax import Simulation

GROUP_SD = 0.5


def _predictor_names(simulation: Simulation) -> tuple[str, ...]:
    return tuple(f"x{number + 1}" for number in range(simulation.predictors))


def simulate(simulation: Simulation, priors: Priors) -> Model:
    """Predictors are standard normal, and together move the log-odds by about 1."""
    rng = np.random.default_rng([simulation.seed, 0x5EED])  # apart from any sampler's stream
    rows, columns = simulation.rows, simulation.predictors
    model = Model.from_counts(0, rows, priors)
    if columns or simulation.groups:
        own, shared = rng.standard_normal((rows, columns)), rng.standard_normal((rows, 1))
        correlation = simulation.correlation
        predictors = math.sqrt(1 - correlation) * own + math.sqrt(correlation) * shared
        model = replace(
            model,
            successes=np.zeros(rows),
            trials=np.ones(rows),
            predictors=predictors,
            predictor_names=_predictor_names(simulation),
            terms=_crossed_terms(simulation, predictors, rng),
        )
    if simulation.rate is None:
        if not all(prior.is_proper for prior in model.coefficient_priors):
            raise InputError("a flat prior has no draws; give --simulate a rate, or proper priors")
        return model.simulate(model.draw_from_prior(rng), rng)
    parameters = np.zeros(model.dimension)  # the effects of a group are uncorrelated
    with np.errstate(divide="ignore"):
        parameters[0] = np.log(simulation.rate) - np.log1p(-simulation.rate)
    parameters[1 : 1 + columns] = rng.normal(0, 1 / math.sqrt(columns or 1), columns)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        parameters[blocks.sds] = GROUP_SD
        parameters[blocks.effects] = rng.normal(0, GROUP_SD, math.prod(term.shape))
    return model.simulate(parameters, rng)


def _crossed_terms(
    simulation: Simulation, predictors: Floats, rng: np.random.Generator
) -> tuple[GroupTerm, ...]:
    """Every combination of levels in turn if there are the rows, or else balanced at random."""
    rows, slopes = simulation.rows, simulation.slopes
    columns = ("intercept", *_predictor_names(simulation)[:slopes])
    design = np.column_stack([np.ones(rows), predictors[:, :slopes]])
    terms, cells = [], 1
    for number, size in enumerate(simulation.groups, 1):
        if cells * size <= rows:
            level = np.arange(rows) // cells % size
        else:
            level = rng.permutation(rows) % size
        cells *= size
        name = "group" if len(simulation.groups) == 1 else f"group{number}"
        labels = tuple(f"g{index + 1}" for index in range(size))
        terms.append(GroupTerm(name, labels, level, columns, design, np.ones(len(columns))))
    return tuple(terms)
