"""Other libraries' ensemble and particle samplers: `libraries.py:kind=NAME`."""

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.ns import utils as nested_utils
from blackjax.smc import resampling
from numpyro import infer

jax.config.update("jax_enable_x64", True)

# Particle methods start from Normal(0, BASE_SD), and take the rest of the density as likelihood.
BASE_SD = 2.0


def split_density(model):
    """Return (log base density, log likelihood), whose sum is `model.log_density`."""

    def compute_log_base(x):
        return -0.5 * jnp.sum((x / BASE_SD) ** 2)

    return compute_log_base, lambda x: model.log_density(x) - compute_log_base(x)


def run_kernel(kernel, state, settings, draw_count, get_position):
    """Return the (draw, ...) positions of a NumPyro kernel after warm-up."""

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, get_position(state)

    return jax.lax.scan(step, state, length=settings.warmup + draw_count)[1][settings.warmup :]


def prepare_ensemble_slice(model, settings, walkers=16):
    """NumPyro's ESS at its defaults, which permutes the walkers at every step."""

    @jax.jit
    def run(key):
        start_key, *keys = jax.random.split(key, walkers + 1)
        start = jax.random.uniform(start_key, (walkers, model.dimension), minval=-2, maxval=2)
        kernel = infer.ESS(potential_fn=lambda x: -model.log_density(x))
        state = kernel.init(jnp.stack(keys), settings.warmup, start, (), {})
        return run_kernel(kernel, state, settings, settings.draws, lambda state: state.z)

    return lambda seed: {"x": list(np.swapaxes(run(jax.random.PRNGKey(seed)), 0, 1))}


def prepare_sample_adaptive(model, settings):
    """NumPyro's SA at its defaults. Each draw is one point of a slowly changing population."""

    def run_chain(key):
        start_key, key = jax.random.split(key)
        start = jax.random.uniform(start_key, (model.dimension,), minval=-2, maxval=2)
        kernel = infer.SA(potential_fn=lambda x: -model.log_density(x))
        state = kernel.init(key, settings.warmup, start, (), {})
        return run_kernel(kernel, state, settings, settings.draws, lambda state: state.z)

    run = jax.jit(lambda key: jax.lax.map(run_chain, jax.random.split(key, settings.chains)))
    return lambda seed: {"x": run(jax.random.PRNGKey(seed))}


def prepare_smc(model, settings, moves=2, step_size=0.05, shuffle=True):
    """BlackJAX's adaptive tempered SMC with HMC moves. One population fills all the chains."""
    shape = (settings.chains, settings.draws)
    tuning = {
        "step_size": step_size,
        "inverse_mass_matrix": jnp.ones(model.dimension),
        "num_integration_steps": 3,
    }
    smc = blackjax.adaptive_tempered_smc(
        *split_density(model),
        blackjax.hmc.build_kernel(),
        blackjax.hmc.init,
        blackjax.smc.extend_params(tuning),
        resampling.systematic,
        target_ess=0.5,
        num_mcmc_steps=moves,
    )

    def step(carry):
        key, step_key = jax.random.split(carry[0])
        return key, smc.step(step_key, carry[1])[0]

    @jax.jit
    def run(key):
        start_key, order_key, key = jax.random.split(key, 3)
        start = BASE_SD * jax.random.normal(start_key, (np.prod(shape), model.dimension))
        _, state = jax.lax.while_loop(
            lambda carry: carry[1].tempering_param < 1, step, (key, smc.init(start))
        )
        order = jax.random.permutation(order_key, len(start)) if shuffle else slice(None)
        return {
            "x": state.particles[order].reshape(*shape, -1),
            "log_weights": jnp.log(state.weights[order]).reshape(shape),
        }

    return lambda seed: run(jax.random.key(seed))


def prepare_nested(model, settings, live_points=1000):
    """BlackJAX's nested slice sampler: weighted points in order of increasing likelihood."""
    sampler = blackjax.nss(
        *split_density(model), max(5, 2 * model.dimension), num_delete=live_points // 10
    )
    initialize, step = jax.jit(sampler.init), jax.jit(sampler.step)

    def sample(seed):
        start_key, weight_key, key = jax.random.split(jax.random.key(seed), 3)
        state = initialize(BASE_SD * jax.random.normal(start_key, (live_points, model.dimension)))
        dead = []
        # Ten steps at a time, so that few distinct shapes are compiled.
        while len(dead) % 10 or not state.integrator.logZ_live < state.integrator.logZ - 3:
            state, info = step(jax.random.fold_in(key, len(dead)), state)
            dead.append(info)
        points = nested_utils.finalise(state, dead, update_info=False)
        log_weights = jax.nn.logsumexp(nested_utils.log_weights(weight_key, points, 20), axis=1)
        return {"x": [points.particles.position], "log_weights": [log_weights]}

    return sample


KINDS = {
    "ensemble_slice": prepare_ensemble_slice,
    "sample_adaptive": prepare_sample_adaptive,
    "smc": prepare_smc,
    "nested": prepare_nested,
}


def prepare(model, settings, kind, **options):
    return KINDS[kind](model, settings, **options)
