"""Pyro's NUTS, on the model's compiled potential."""

from typing import Any

import numpy as np
import pyro
import torch
from pyro.infer import MCMC, NUTS
from pyro.infer.mcmc.util import initialize_model

from backends.contract import Sampler
from backends.forked_chains import Chain, run_forked_chains
from backends.form import named_draws
from backends.model import Model
from backends.pyro.compilation import compile_with_gradient
from backends.pyro.program import program_of
from backends.settings import MAX_TREEDEPTH, TARGET_ACCEPT, Settings


def compile_potential(model: Model, centered: bool) -> tuple[dict[str, Any], Any, dict[str, Any]]:
    """Return a starting point, the compiled potential, and transforms to unconstrained space."""
    program = program_of(model, centered)
    start, potential, transforms, _ = initialize_model(program, max_plate_nesting=0)
    names = list(start)
    compiled = compile_with_gradient(
        lambda *values: potential(dict(zip(names, values, strict=True))),
        [torch.zeros(start[name].shape, requires_grad=True) for name in names],
    )
    return start, lambda point: compiled(*(point[name] for name in names)), transforms


def prepare(
    model: Model,
    settings: Settings,
    centered: bool = False,
    target_accept: float = TARGET_ACCEPT,
    max_treedepth: int = MAX_TREEDEPTH,
    metric: str = "diagonal",
) -> Sampler:
    start, potential, transforms = compile_potential(model, centered)

    def run_chain(seed: int) -> Chain:
        gradients, totals = 0, [0]

        def counted(point: dict[str, Any]) -> Any:
            nonlocal gradients
            gradients += 1
            return potential(point)

        pyro.set_rng_seed(seed)
        mcmc = MCMC(
            NUTS(
                potential_fn=counted,
                target_accept_prob=target_accept,
                max_tree_depth=max_treedepth,
                full_mass=metric == "dense",
            ),
            num_samples=settings.draws,
            warmup_steps=settings.warmup,
            initial_params={name: 4 * torch.rand(x.shape) - 2 for name, x in start.items()},
            transforms=transforms,
            hook_fn=lambda *_: totals.append(gradients),
            disable_progbar=True,
        )
        mcmc.run()
        draws = {name: values.numpy() for name, values in mcmc.get_samples().items()}
        # MCMC.diagnostics() would also compute ESS and R-hat, inside the sampling time.
        divergent = mcmc._diagnostics[0]["divergences"]
        return draws, {
            "diverging": np.isin(np.arange(settings.draws), divergent),
            "n_steps": np.diff(totals)[settings.warmup :],
            "gradient_evaluations": gradients,
        }

    def sample(seed: int) -> dict[str, Any]:
        # Pyro's own parallel chains keep a core idle, and seed themselves with seed + chain.
        draws, statistics = run_forked_chains(run_chain, seed, settings)
        return named_draws(draws, model, centered) | statistics

    return sample
