"""PyMC's own NUTS."""

import copy
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.backends import NDArray

from backends.contract import Sampler
from backends.forked_chains import Chain, run_forked_chains
from backends.model import Model
from backends.pymc.program import build, draws_from, form_and_data
from backends.settings import MAX_TREEDEPTH, TARGET_ACCEPT, Settings

_STATISTICS = ("diverging", "n_steps", "acceptance_rate")


def prepare(
    model: Model,
    settings: Settings,
    centered: bool = False,
    target_accept: float = TARGET_ACCEPT,
    max_treedepth: int = MAX_TREEDEPTH,
    metric: str = "diagonal",
) -> Sampler:
    graph = build(*form_and_data(model, centered))
    init = {"diagonal": "jitter+adapt_diag", "dense": "jitter+adapt_full"}[metric]
    # pm.sample would compile NUTS and the trace anew on every call, inside the sampling time.
    _, step = pm.init_nuts(
        init=init,
        model=graph,
        random_seed=0,
        progressbar=False,
        target_accept=target_accept,
        max_treedepth=max_treedepth,
    )
    support_point, untuned = graph.initial_point(), step.sampling_state
    template = NDArray(model=graph, test_point=support_point)

    def run_chain(seed: int, warmup: int, draws: int) -> Chain:
        rng = np.random.default_rng(seed)
        step.sampling_state = copy.deepcopy(untuned)  # or it would start where it last stopped
        trace = pm.sample(
            draws=draws,
            tune=warmup,
            chains=1,
            cores=1,
            step=step,
            trace=NDArray(
                model=graph, vars=template.vars, fn=template.fn, test_point=support_point
            ),
            nuts_sampler="pymc",
            initvals=_jittered(support_point, rng),
            random_seed=rng,
            model=graph,
            progressbar=False,
            compute_convergence_checks=False,
            discard_tuned_samples=False,
        )
        variables = {rv.name: trace.posterior[rv.name].values[0] for rv in graph.free_RVs}
        statistics = {name: trace.sample_stats[name].values[0] for name in _STATISTICS}
        warmup_steps = trace.warmup_sample_stats["n_steps"].values.sum() if warmup else 0
        # Each iteration also evaluates its starting point.
        gradient_count = warmup_steps + statistics["n_steps"].sum() + warmup + draws
        return variables, statistics | {"gradient_evaluations": gradient_count}

    def sample(seed: int) -> dict[str, Any]:
        # PyMC's own parallel chains wait for the parent after every draw. On a small model, that
        # makes two cores slower than one.
        run_full_chain = partial(run_chain, warmup=settings.warmup, draws=settings.draws)
        variables, statistics = run_forked_chains(run_full_chain, seed, settings)
        return draws_from(variables, model, centered) | statistics

    run_chain(0, warmup=1, draws=1)  # Numba compiles on the first call
    return sample


def _jittered(point: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """PyMC's usual start: within 1 of its support point, on the unconstrained scale."""
    # As tensors, because the transform of a Cholesky factor takes no NumPy array.
    return {name: pt.as_tensor(x + rng.uniform(-1, 1, x.shape)) for name, x in point.items()}
