"""Real Metropolis samplers for one rate, each with one classic fault: `broken.py:fault=NAME`.

With `corrected=true` the same sampler runs without its fault.
"""

import math
import random

import numpy as np

from backends.priors import Beta, Normal

# Each fault, with counts and a prior on which it shifts the posterior.
FAULTS = {
    "missing-hastings": ((70, 100), Beta(4, 4)),
    "upside-down-hastings": ((3, 200), Beta(1, 1)),
    "missing-jacobian": ((2, 10), Beta(1, 1)),
    "prior-ignored": ((5, 10), Beta(10, 10)),
    "precision-for-sd": ((2, 10), Normal(0, 2)),
    "rejections-unrecorded": ((70, 100), Beta(4, 4)),
    "warmup-left-in": ((3327, 12279), Normal(0, 1)),
    "one-seed": ((70, 100), Beta(4, 4)),
    "clipped-tail": ((70, 100), Beta(4, 4)),
    "float32": ((270_000_000, 1_000_000_000), Normal(0, 1)),
}


def softplus(x):
    return max(x, 0) + math.log1p(math.exp(-abs(x)))


def log_density_of(model, fault):
    """Of the log-odds."""
    wins, prior = float(model.successes.sum()), model.priors.intercept
    losses = float(model.trials.sum()) - wins
    if fault == "prior-ignored":
        prior = Beta(1, 1)
    if isinstance(prior, Beta):
        wins, losses, mu, sigma = wins + prior.a, losses + prior.b, 0.0, math.inf
    else:
        mu, sigma = prior.mu, prior.sigma**-2 if fault == "precision-for-sd" else prior.sigma
    if fault == "missing-jacobian":
        wins, losses = wins - 1, losses - 1

    def log_density(z):
        value = -wins * softplus(-z) - losses * softplus(z) - 0.5 * ((z - mu) / sigma) ** 2
        return float(np.float32(value)) if fault == "float32" else value

    return log_density


def beta_move(pi, rng):
    def log_q(to, start):
        a, b = 10 * start, 10 * (1 - start)
        return (a - 1) * math.log(to) + (b - 1) * math.log1p(-to) - math.lgamma(a) - math.lgamma(b)

    new = rng.betavariate(10 * pi, 10 * (1 - pi))
    return new, log_q(pi, new) - log_q(new, pi) if 1e-200 < new < 1 else math.nan


def window_move(pi, rng):
    def width(centre):
        return min(centre + 0.1, 1) - max(centre - 0.1, 0)

    new = max(pi - 0.1, 0) + width(pi) * rng.random()
    return new, math.log(width(pi) / width(new)) if 0 < new < 1 else math.nan


def rate_chain(log_density, move, hastings_sign, iterations, rng):
    """A walk on the rate itself, with an asymmetric proposal."""
    pi, density, draws = 0.5, log_density(0.0) + math.log(4), []
    for _ in range(iterations):
        new, hastings = move(pi, rng)
        if not math.isnan(hastings):
            new_density = log_density(math.log(new / (1 - new))) - math.log(new * (1 - new))
            if -rng.expovariate(1) < new_density - density + hastings_sign * hastings:
                pi, density = new, new_density
        draws.append(math.log(pi / (1 - pi)))
    return draws


def logodds_chain(log_density, start, warmup, iterations, record_rejections, rng):
    """A random walk on the log-odds, which tunes its step during warm-up."""
    z, density, step, draws = start, log_density(start), 1.0, []
    while len(draws) < iterations:
        new = z + step * rng.gauss(0, 1)
        new_density = log_density(new)
        if accepted := -rng.expovariate(1) < new_density - density:
            z, density = new, new_density
        if len(draws) < warmup:
            step *= math.exp((accepted - 0.44) / (len(draws) + 1) ** 0.5)
        if accepted or record_rejections or len(draws) < warmup:
            draws.append(z)
    return draws


def prepare(model, settings, fault, corrected=False):
    if not model.is_one_rate:
        raise NotImplementedError("one rate only")
    active = None if corrected else fault
    log_density, warmup = log_density_of(model, active), settings.warmup
    iterations = warmup + settings.draws

    def chain(seed, number):
        rng = random.Random(f"{seed}" if active == "one-seed" else f"{seed} {number}")
        if fault == "missing-hastings":
            draws = rate_chain(log_density, beta_move, int(corrected), iterations, rng)
        elif fault == "upside-down-hastings":
            draws = rate_chain(log_density, window_move, 1 if corrected else -1, iterations, rng)
        else:
            record = active != "rejections-unrecorded"
            draws = logodds_chain(log_density, number - 1.5, warmup, iterations, record, rng)
        return draws[: settings.draws] if active == "warmup-left-in" else draws[warmup:]

    def sample(seed):
        draws = np.array([chain(seed, number) for number in range(settings.chains)])
        if active == "clipped-tail":
            draws = np.minimum(draws, np.quantile(draws, 0.99))
        return {"logodds": draws}

    return sample
