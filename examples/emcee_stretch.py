"""emcee's stretch move. Each walker is returned as a chain."""

import emcee
import numpy as np


def prepare(model, settings):
    walkers = max(16, 4 * model.dimension)

    def sample(seed):
        rng = np.random.RandomState(seed)
        start = rng.uniform(-2, 2, (walkers, model.dimension))
        sampler = emcee.EnsembleSampler(walkers, model.dimension, model.log_density, vectorize=True)
        sampler.random_state = rng.get_state()
        sampler.run_mcmc(start, settings.warmup + settings.draws)
        steps = sampler.get_chain(discard=settings.warmup)  # (step, walker, parameter)
        return {"x": list(steps.swapaxes(0, 1))}  # a list may hold any number of chains

    return sample
