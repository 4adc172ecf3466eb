"""A Metropolis sampler as tutorials often list it, and with `hastings=true`, fixed.

docs/your-sampler.md walks through it.
"""

from math import inf, lgamma, log

import numpy as np


def log_proposal(to, start):
    """The density of Beta(10 * start, 10 * (1 - start)) at `to`, less a constant."""
    a, b = 10 * start, 10 * (1 - start)
    return (a - 1) * log(to) + (b - 1) * log(1 - to) - lgamma(a) - lgamma(b)


def prepare(model, settings, hastings=False):
    if not model.is_one_rate:
        raise NotImplementedError("this sampler is for one rate")

    def log_posterior(pi):
        # The model's density is that of the log-odds, so take the Jacobian out again.
        return model.log_density([log(pi / (1 - pi))]) - log(pi * (1 - pi))

    def chain(rng):
        pi, density, draws = 0.5, log_posterior(0.5), []
        for _ in range(settings.warmup + settings.draws):
            proposal, log_ratio = rng.beta(10 * pi, 10 * (1 - pi)), -inf
            if 0 < proposal < 1:
                proposal_density = log_posterior(proposal)
                log_ratio = proposal_density - density
                if hastings:
                    log_ratio += log_proposal(pi, proposal) - log_proposal(proposal, pi)
            if log(rng.random()) < log_ratio:
                pi, density = proposal, proposal_density
            draws.append(pi)
        return draws[settings.warmup :]

    def sample(seed):
        rngs = np.random.default_rng(seed).spawn(settings.chains)
        return {"pi": np.array([chain(rng) for rng in rngs])}

    return sample
