"""Plain Hamiltonian Monte Carlo for any model, to start from (Neal, 2011).

sampler-compare run --group genre --backend examples/hmc.py --backend stan
"""

import numpy as np


def prepare(model, settings, max_steps=20, target_accept=0.85):
    def transition(rng, start, step_sizes):
        """`start` is a position, its log density and its gradient."""
        x, log_density, gradient = start
        momentum = rng.standard_normal(model.dimension)
        energy = momentum @ momentum / 2 - log_density
        for _ in range(rng.integers(max_steps) + 1):  # a fixed length could resonate
            momentum = momentum + step_sizes * gradient / 2
            x = x + step_sizes * momentum
            log_density, gradient = model.log_density_and_gradient(x)
            momentum = momentum + step_sizes * gradient / 2
        error = momentum @ momentum / 2 - log_density - energy
        acceptance = np.exp(-max(error, 0)) if np.isfinite(error) else 0.0
        return (x, log_density, gradient) if rng.random() < acceptance else start, acceptance

    def chain(rng):
        x = rng.uniform(-2, 2, model.dimension)
        state, draws = (x, *model.log_density_and_gradient(x)), []
        step_size, sds, tuned = 0.1, np.ones(model.dimension), 0
        for i in range(settings.warmup + settings.draws):
            state, acceptance = transition(rng, state, rng.uniform(0.5, 1) * step_size * sds)
            draws.append(state[0])
            if i < settings.warmup:
                tuned += 1
                step_size *= np.exp(2 * (acceptance - target_accept) / tuned**0.6)
            if i == settings.warmup // 2 >= 50:  # a diagonal metric, from warm-up's second quarter
                sds, step_size, tuned = np.std(draws[i // 2 :], axis=0), 0.5, 0
        return draws[settings.warmup :]

    def sample(seed):
        rngs = np.random.default_rng(seed).spawn(settings.chains)
        with np.errstate(all="ignore"):  # a trajectory that overflows is rejected
            return {"x": np.array([chain(rng) for rng in rngs])}

    return sample
