"""A random-walk Metropolis sampler to start from.

sampler-compare run --backend examples/my_sampler.py --backend stan
"""

import numpy as np


def prepare(model, settings):
    if not model.is_one_rate:
        raise NotImplementedError("this sampler is for one rate")

    def chain(rng):
        logodds, step, draws = rng.normal(), 1.0, []
        density = model.log_density([logodds])
        for i in range(settings.warmup + settings.draws):
            proposal = logodds + step * rng.normal()
            proposal_density = model.log_density([proposal])
            accepted = np.log(rng.random()) < proposal_density - density
            if accepted:
                logodds, density = proposal, proposal_density
            if i < settings.warmup:  # tune the step until 44% of proposals are accepted
                step *= np.exp((accepted - 0.44) / (i + 1) ** 0.5)
            draws.append(logodds)  # a rejected proposal repeats the draw
        return draws[settings.warmup :]

    def sample(seed):
        rngs = np.random.default_rng(seed).spawn(settings.chains)
        return {"logodds": np.array([chain(rng) for rng in rngs])}

    return sample
