"""PyMC's mean-field ADVI, as `pm.fit` runs it by default."""

import copy
from typing import Any

import numpy as np
import pymc as pm
from pymc.pytensorf import compile as compile_function
from pymc.pytensorf import reseed_rngs

from backends.contract import Sampler
from backends.model import Model
from backends.pymc.program import build, draws_from, form_and_data
from backends.settings import Settings


def prepare(
    model: Model, settings: Settings, centered: bool = False, iterations: int = 10_000
) -> Sampler:
    graph = build(*form_and_data(model, centered))
    # pm.fit would compile its step anew on every call, inside the sampling time.
    with graph:
        inference = pm.ADVI(random_seed=0)
        # With no score to return, the step would draw the same noise every time.
        step = inference.objective.step_function(score=True)
        draw = _drawing_function(inference.approx, graph, settings.chains * settings.draws)
    # The approximation's parameters, the optimiser's state and the random number generators.
    shared = list(dict.fromkeys([*step.get_shared(), *draw.get_shared()]))
    unfitted = [variable.get_value() for variable in shared]
    rngs = [v for v in shared if isinstance(v.get_value(borrow=True), np.random.Generator)]

    def run(seed: int, iterations: int) -> dict[str, Any]:
        for variable, value in zip(shared, unfitted, strict=True):
            variable.set_value(copy.deepcopy(value))
        reseed_rngs(rngs, seed)
        for _ in range(iterations):
            step()
        variables = {
            variable.name: values.reshape(settings.chains, settings.draws, *values.shape[1:])
            for variable, values in zip(graph.free_RVs, draw(), strict=True)
        }
        draws = draws_from(variables, model, centered)
        return {**draws, "gradient_evaluations": iterations, "approximate": True}

    run(0, 1)
    return lambda seed: run(seed, iterations)


def _drawing_function(approximation: Any, graph: pm.Model, size: int) -> Any:
    """All the draws in one call. `approximation.sample` constrains them one at a time."""
    variables = []
    for variable in graph.free_RVs:
        values = approximation.rslice(graph.rvs_to_values[variable].name)
        if transform := graph.rvs_to_transforms[variable]:
            values = transform.backward(values, *variable.owner.inputs)
        variables.append(values)
    return compile_function([], approximation.set_size_and_deterministic(variables, size, 0))
