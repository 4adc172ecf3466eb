"""Random-walk Metropolis beyond one rate: a normal step in the coordinates of the Laplace fit.

The step starts at 2.38 / sqrt(dimension) posterior sds, and warm-up adapts it towards an
acceptance rate of 0.234. Both are the best for a normal density: Roberts, Gelman and Gilks (1997).
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from backends.contract import Sampler
from backends.mh.compiled import kernel, run_chains
from backends.mh.linear import assign
from backends.mh.metric import Metric
from backends.mh.textbook import dispersed_starts
from backends.mh.whitened import Posterior, is_allowed, log_density, record, starting_points, whiten
from backends.model import Floats, Model
from backends.settings import Settings

_TARGET_ACCEPT = 0.234


def sampler(model: Model, settings: Settings, scale: float | None = None) -> Sampler:
    chains = settings.chains
    step_size = float(scale or 2.38 / math.sqrt(model.dimension))

    def sample(seed: int) -> dict[str, Any]:
        posteriors, metric = whiten(model, chains)
        rngs = np.random.default_rng(seed).spawn(chains)
        points = starting_points(model, rngs)
        # A random walk crosses the posterior in about `dimension` iterations.
        points[:, 0] = dispersed_starts(rngs, settings.warmup / model.dimension)
        warmup = np.empty((chains, settings.warmup, model.dimension - len(metric.scale)))
        values = np.empty((chains, settings.draws, model.dimension))
        accepted = np.empty((chains, settings.warmup + settings.draws))

        def run(c: int) -> None:
            chain = posteriors[c], metric, points[c], np.empty((2, model.dimension)), rngs[c]
            adapted = _run_chain(*chain, step_size, scale is None, warmup[c], accepted[c])
            _run_chain(*chain, adapted, False, values[c], accepted[c, settings.warmup :])

        run_chains(run, chains, settings.cores)
        model.to_data_units(warmup)
        return {
            **{name: values[..., block] for name, block in model.blocks.items()},
            "acceptance_rate": accepted[:, settings.warmup :],
            "n_steps": np.ones(values.shape[:2], np.int8),
            "warmup_draws": warmup[..., 0],
        }

    return sample


@kernel
def _run_chain(
    posterior: Posterior,
    metric: Metric,
    current: Floats,
    room: Floats,
    rng: Generator,
    step_size: float,
    adapting: bool,
    values: Floats,
    accepted: Floats,
) -> float:
    """Advance `current` in place, and return the step size."""
    groups, work, proposal = posterior.groups, posterior.work, room[0]
    parameters, density = room[1, : values.shape[1]], -math.inf
    # Iteration -1 stands still, to evaluate the start. A second call would be compiled twice.
    for i in range(-1, len(values)):
        for k in range(len(current)):
            proposal[k] = current[k] + (step_size * rng.standard_normal() if i >= 0 else 0.0)
        proposed_density = log_density(posterior, metric, proposal, True)
        accept = math.log(rng.random()) < proposed_density - density and is_allowed(groups, work)
        if accept or i < 0:
            assign(current, proposal)
            record(groups, work, parameters)
            density = proposed_density
        if i < 0:
            continue
        assign(values[i], parameters)
        accepted[i] = accept
        if adapting:
            step_size *= math.exp((accept - _TARGET_ACCEPT) / (i + 5.0) ** 0.7)
    return step_size
