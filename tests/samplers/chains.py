"""Correct samplers whose draws depend on each other in every usual way: `chains.py:kind=NAME`."""

import numpy as np
from scipy import optimize, signal, special


def autoregressive(model, settings, correlation=0.0, hold=0.0, ragged=False, shift=0.0, stick=0):
    """For a Beta posterior. Normal scores follow an AR(1) process, and with chance `hold` a
    draw repeats the last. One draw in 2,000 is kept for `stick` draws. `ragged` chains stop at
    different lengths. A `shift` of the log-odds, in posterior sds, is an error of a known size."""
    prior, wins = model.priors.intercept, model.successes.sum()
    a, b = prior.a + wins, prior.b + model.trials.sum() - wins
    shape = (settings.chains, settings.draws)

    def sample(seed):
        rng = np.random.default_rng(seed)
        noise = rng.standard_normal(shape)
        noise[:, 1:] *= np.sqrt(1 - correlation**2)
        scores = signal.lfilter([1], [1, -correlation], noise)
        latest = np.maximum.accumulate((rng.random(shape) >= hold) * np.arange(shape[1]), axis=1)
        if stick:
            for chain, start in np.argwhere(rng.random(shape) < 1 / 2000):
                latest[chain, start : start + stick] = latest[chain, start]
        pi = special.betaincinv(a, b, special.ndtr(np.take_along_axis(scores, latest, axis=1)))
        if shift:
            sd = np.sqrt(special.polygamma(1, a) + special.polygamma(1, b))
            pi = special.expit(special.logit(pi) + shift * sd)
        if ragged:
            pi = [chain[: rng.integers(len(chain) // 5, len(chain) + 1)] for chain in pi]
        return {"pi": pi}

    return sample


def laplace_fit(model):
    """The mode, and a square root of the inverse Hessian there."""

    def negated(x):
        value, gradient = model.log_density_and_gradient(x)
        return -value, -gradient

    mode = optimize.minimize(negated, np.zeros(model.dimension), jac=True).x
    steps = 1e-5 * np.eye(model.dimension)
    up, down = (model.log_density_and_gradient(mode + side * steps)[1] for side in (1, -1))
    return mode, np.linalg.cholesky(np.linalg.inv((down - up) / 2e-5))


def ensemble(model, settings, walkers=32, steps=2000, flat=True):
    """Goodman and Weare's stretch move. The flat chain lists every walker at each step, as
    emcee's does; otherwise the array is (step, walker), which is emcee's other layout."""
    mode, root = laplace_fit(model)
    half = walkers // 2

    def sample(seed):
        rng = np.random.default_rng(seed)
        x = mode + rng.standard_normal((walkers, model.dimension)) @ root.T
        density, trace = model.log_density(x), []
        for _ in range(steps + 200):
            for moved, others in ((slice(half), x[half:]), (slice(half, None), x[:half])):
                stretch = (1 + rng.random(half)) ** 2 / 2
                partners = others[rng.integers(half, size=half)]
                proposal = partners + stretch[:, None] * (x[moved] - partners)
                proposed = model.log_density(proposal)
                log_ratio = (model.dimension - 1) * np.log(stretch) + proposed - density[moved]
                accept = -rng.exponential(size=half) < log_ratio
                x[moved][accept], density[moved][accept] = proposal[accept], proposed[accept]
            trace.append(x.copy())
        draws = np.array(trace[200:])
        return {"x": [draws.reshape(-1, model.dimension)] if flat else list(draws)}

    return sample


def importance(model, settings, width=1.5, shift=0.5, pool=None, weighted=True):
    """From a Student-t around the mode. With a `pool` size, those particles are resampled.

    Without one the weights are returned, unless `weighted` is false, which is a fault.
    """
    mode, root = laplace_fit(model)
    shape = (settings.chains, settings.draws)

    def sample(seed):
        rng, count = np.random.default_rng(seed), pool or settings.chains * settings.draws
        t = rng.standard_normal((count, model.dimension)) / np.sqrt(rng.gamma(4, 1 / 4, (count, 1)))
        x = mode + (shift + width * t) @ root.T
        log_proposal = -(8 + model.dimension) / 2 * np.log1p(np.sum(t**2, axis=1) / 8)
        log_weights = model.log_density(x) - log_proposal
        if pool:
            return {"x": x[rng.choice(count, shape, p=special.softmax(log_weights))]}
        weights = {"log_weights": log_weights.reshape(shape)} if weighted else {}
        return {"x": x.reshape(*shape, -1), **weights}

    return sample


def resample_move(model, settings, moves=3):
    """SMC's last step: one population, resampled in random order and then moved a little."""
    resampled, (_, root) = importance(model, settings, 3.0, 2.0, pool=2000), laplace_fit(model)

    def sample(seed):
        x, rng = resampled(seed)["x"], np.random.default_rng([seed, 1])
        for _ in range(moves):
            proposal = x + rng.standard_normal(x.shape) @ root.T / np.sqrt(model.dimension)
            log_ratio = model.log_density(proposal) - model.log_density(x)
            x = np.where((-rng.exponential(size=x.shape[:2]) < log_ratio)[..., None], proposal, x)
        return {"x": x}

    return sample


def random_walk(model, settings):
    """All chains at once, as a sampler in JAX would run hundreds of short ones."""
    mode, root = laplace_fit(model)
    shape = (settings.chains, model.dimension)

    def sample(seed):
        rng = np.random.default_rng(seed)
        x = mode + rng.standard_normal(shape) @ root.T
        density, trace = model.log_density(x), []
        for _ in range(settings.warmup + settings.draws):
            proposal = x + 2.4 / np.sqrt(model.dimension) * rng.standard_normal(shape) @ root.T
            proposed = model.log_density(proposal)
            accept = -rng.exponential(size=len(x)) < proposed - density
            x, density = np.where(accept[:, None], proposal, x), np.where(accept, proposed, density)
            trace.append(x)
        return {"x": np.stack(trace[settings.warmup :], axis=1)}

    return sample


KINDS = (autoregressive, ensemble, importance, resample_move, random_walk)


def prepare(model, settings, kind="autoregressive", **options):
    return {each.__name__: each for each in KINDS}[kind](model, settings, **options)
