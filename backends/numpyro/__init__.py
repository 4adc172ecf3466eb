"""NumPyro's NUTS: one compiled function for a whole chain, run on threads."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np
import numpyro
from numpyro.infer import NUTS
from numpyro.util import fori_collect

from backends.contract import Sampler, chain_seeds
from backends.form import Form, data_of, form_of, named_draws, stack_chains
from backends.model import Model
from backends.numpyro.program import program
from backends.settings import MAX_TREEDEPTH, TARGET_ACCEPT, Settings

numpyro.set_platform("cpu")
numpyro.enable_x64()
jax.config.update("jax_cpu_enable_async_dispatch", False)  # or the chains queue for one thread

# With YNNPACK's fusions, the heap grows by about a value for each row at every gradient until the
# chain ends: over 20 GB on 20,000 rows. XLA's own loops are no slower here.
_XLA_OPTIONS = {"xla_cpu_experimental_ynn_fusion_type": ""}


def _chain(key: Any, data: Any, form: Form, warmup: int, draws: int, options: Any) -> Any:
    """The loop of `MCMC.run`, which would not count the gradients of warm-up."""
    kernel = NUTS(partial(program, form, data), **dict(options))

    def step(carry: Any) -> Any:
        state = kernel.sample(carry[0], (), {})
        return state, carry[1] + state.num_steps

    def kept(carry: Any) -> Any:
        state = carry[0]
        return state.z, {
            "diverging": state.diverging,
            "n_steps": state.num_steps,
            "acceptance_rate": state.accept_prob,
        }

    start = kernel.init(key, warmup, model_args=(), model_kwargs={}), 0
    (positions, statistics), (_, gradients) = fori_collect(
        warmup, warmup + draws, step, start, kept, progbar=False, return_last_val=True
    )
    sites = jax.vmap(kernel.postprocess_fn((), {}))(positions)
    return sites, statistics | {"gradient_evaluations": gradients}


_jitted_chain = jax.jit(_chain, static_argnums=(2, 3, 4, 5))


def prepare(
    model: Model,
    settings: Settings,
    centered: bool = False,
    target_accept: float = TARGET_ACCEPT,
    max_treedepth: int = MAX_TREEDEPTH,
    metric: str = "diagonal",
) -> Sampler:
    data = dict(jax.device_put(data_of(model)))
    options = {
        "target_accept_prob": target_accept,
        "max_tree_depth": max_treedepth,
        "dense_mass": metric == "dense",
    }
    static = (form_of(model, centered), settings.warmup, settings.draws, tuple(options.items()))
    chain = _jitted_chain.lower(jax.random.PRNGKey(0), data, *static).compile(_XLA_OPTIONS)
    # JAX makes other threads wait out a function's first call, so make it here. On NaN counts
    # each path ends at its first step.
    chain(np.zeros(2, np.uint32), data | {"successes": jax.device_put(model.trials * np.nan)})

    def run_chain(seed: int) -> Any:
        return jax.device_get(chain(np.array([0, seed], np.uint32), data))

    def sample(seed: int) -> dict[str, Any]:
        with ThreadPoolExecutor(settings.cores) as pool:
            chains = list(pool.map(run_chain, chain_seeds(seed, settings.chains)))
        draws, statistics = map(stack_chains, zip(*chains, strict=True))
        return named_draws(draws, model, centered) | statistics

    return sample
