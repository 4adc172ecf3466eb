"""Samplers for regression and groups, each with a fault that has been made in earnest.

`faulty.py:fault=NAME` has the fault, and with `corrected=true` it is the same sampler without it.
"""

import numpy as np
from scipy import special

from tests.samplers.chains import laplace_fit

REGRESSION = {"simulate": "0.4/60,predictors=3,correlation=0.6"}
GROUPS = {"simulate": "0.4/1200,groups=12"}
WIDE = {"simulate": "0.4/400,predictors=10"}

# Each fault, with data on which it matters.
FAULTS = {
    "stale-gibbs": REGRESSION,
    "stale-density": GROUPS,
    "no-accept-step": WIDE,
    "irreversible-integrator": WIDE,
    "no-subtree-check": {"simulate": "0.4/60,predictors=1"},
    "biased-subtree-choice": WIDE,
    "no-sd-jacobian": GROUPS,
    "shared-noise": GROUPS,
}


def whitened(model):
    """The log density and gradient in nearly standard normal coordinates, and the way back."""
    mode, root = laplace_fit(model)

    def density(z):
        value, gradient = model.log_density_and_gradient(mode + z @ root.T)
        return value, gradient @ root

    return density, lambda z: mode + z @ root.T


def gibbs(model, settings, fault):
    """Each coefficient in turn is drawn from its conditional, on a randomly placed grid.

    The fault conditions every coefficient on the last sweep's values, not on the newest.
    """
    mode, root = laplace_fit(model)
    design, widths = model.design(), np.diag(np.linalg.inv(root @ root.T)) ** -0.5
    points = 33

    def sample(rng):
        x, trace = np.tile(mode, (settings.chains, 1)), []
        for _ in range(settings.warmup // 10 + settings.draws):
            given = x.copy() if fault else x
            for j, prior in enumerate(model.coefficient_priors):
                step = widths[j] * rng.uniform(0.3, 0.5, (len(x), 1))
                moves = step * (np.arange(points) - rng.integers(points, size=step.shape))
                logodds = (given @ design.T)[:, None] + moves[..., None] * design[:, j]
                scores = logodds @ model.successes - np.log1p(np.exp(logodds)) @ model.trials
                scores += prior.log_density(given[:, j, None] + moves)
                chosen = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
                x[:, j] += moves[np.arange(len(x)), chosen]
            trace.append(x.copy())
        return {"x": np.stack(trace[-settings.draws :], axis=1)}

    return sample


def within_gibbs(model, settings, fault):
    """Centred random intercepts: random-walk steps for the groups, their mean and their sd."""
    shape, prior = (settings.chains, model.n_groups), model.priors

    def likelihood(logodds):
        return model.successes * logodds - model.trials * np.logaddexp(0, logodds)

    def hyper(groups, mean, log_sd):
        jacobian = 0.0 if fault == "no-sd-jacobian" else log_sd
        total = prior.intercept.log_density(mean) + prior.group_sd.log_density(np.exp(log_sd))
        squares = np.sum((groups - mean) ** 2, axis=1, keepdims=True) * np.exp(-2 * log_sd)
        return total + jacobian - model.n_groups * log_sd - squares / 2

    def sample(rng):
        def accepts(log_ratio):
            return -rng.exponential(size=log_ratio.shape) < log_ratio

        groups = special.logit((model.successes + 1) / (model.trials + 2)) + np.zeros(shape)
        mean, log_sd, trace = (
            groups.mean(1, keepdims=True),
            np.log(groups.std(1, keepdims=True)),
            [],
        )
        density = hyper(groups, mean, log_sd)
        for _ in range(settings.warmup // 10 + 2 * settings.draws):
            # Groups are accepted one by one, so each needs a step of its own.
            new = groups + 0.5 * rng.standard_normal(
                (shape[0], 1) if fault == "shared-noise" else shape
            )
            change = ((groups - mean) ** 2 - (new - mean) ** 2) * np.exp(-2 * log_sd) / 2
            groups = np.where(accepts(likelihood(new) - likelihood(groups) + change), new, groups)
            if fault != "stale-density":  # which would compare with the groups' old values
                density = hyper(groups, mean, log_sd)
            for moves_mean in (True, False):
                step = rng.standard_normal(mean.shape) * (0.35 if moves_mean else 0.5)
                proposal = (mean + step, log_sd) if moves_mean else (mean, log_sd + step)
                proposed = hyper(groups, *proposal)
                accept = accepts(proposed - density)
                mean, log_sd = np.where(accept, proposal, (mean, log_sd))
                density = np.where(accept, proposed, density)
            trace.append(np.hstack([mean, log_sd, (groups - mean) / np.exp(log_sd)]))
        return {"x": np.stack(trace[-2 * settings.draws :: 2], axis=1)}

    return sample


def hmc(model, settings, fault):
    """Three leapfrog steps. One fault keeps every proposal. The other makes the first momentum
    step whole and drops the last (symplectic Euler), which cannot be retraced."""
    density, to_model = whitened(model)
    first, last = (1.0, 0.0) if fault == "irreversible-integrator" else (0.5, 0.5)

    def sample(rng):
        z, trace = rng.standard_normal((settings.chains, model.dimension)), []
        value, gradient = density(z)
        for _ in range(settings.warmup // 10 + settings.draws):
            size, momentum = rng.uniform(0.5, 0.9), rng.standard_normal(z.shape)
            log_ratio, point = np.sum(momentum**2, axis=1) / 2 - value, z
            momentum += first * size * gradient
            for share in (1.0, 1.0, last):
                point = point + size * momentum
                new_value, new_gradient = density(point)
                momentum += share * size * new_gradient
            log_ratio += new_value - np.sum(momentum**2, axis=1) / 2
            accept = (-rng.exponential(size=len(z)) < log_ratio) | (fault == "no-accept-step")
            z, gradient = np.where(accept[:, None], (point, new_gradient), (z, gradient))
            value = np.where(accept, new_value, value)
            trace.append(z)
        return {"x": to_model(np.stack(trace[-settings.draws :], axis=1))}

    return sample


def nuts(model, settings, fault):
    """Multinomial NUTS (Betancourt 2017, appendix A).

    Both faults break a rule for subtrees. One draws from a new subtree though it turned within
    itself. The other favours the newer half inside subtrees, which is right only at the top.
    """
    density, to_model = whitened(model)

    def leapfrog(state, size):
        z, momentum, _, gradient = state
        momentum = momentum + size / 2 * gradient
        value, gradient = density(z := z + size * momentum)
        return z, momentum + size / 2 * gradient, value, gradient

    def turned(first, last, size):
        span = (last[0] - first[0]) * size
        return span @ first[1] < 0 or span @ last[1] < 0

    def subtree(start, depth, size, rng):
        """Its first and last states, its draw, its log weight, and whether it turned."""
        if depth == 0:
            state = leapfrog(start, size)
            return state, state, state, state[2] - state[1] @ state[1] / 2, False
        first, last, draw, weight, stop = subtree(start, depth - 1, size, rng)
        if not stop:
            _, last, other, other_weight, stop = subtree(last, depth - 1, size, rng)
            total = np.logaddexp(weight, other_weight)
            against = weight if fault == "biased-subtree-choice" else total
            draw = other if -rng.exponential() < other_weight - against else draw
            weight, stop = total, stop or turned(first, last, size)
        return first, last, draw, weight, stop

    def transition(z, value, gradient, rng):
        momentum, size = rng.standard_normal(len(z)), rng.uniform(0.7, 1.1)
        draw = (z, momentum, value, gradient)
        ends, weight = {1: draw, -1: draw}, value - momentum @ momentum / 2
        for depth in range(6):
            side = 1 if rng.random() < 0.5 else -1
            _, ends[side], other, other_weight, stop = subtree(ends[side], depth, side * size, rng)
            is_usable = not stop or fault == "no-subtree-check"
            if is_usable and -rng.exponential() < other_weight - weight:
                draw = other
            weight = np.logaddexp(weight, other_weight)
            if stop or turned(ends[-1], ends[1], size):
                break
        return draw[0], draw[2], draw[3]

    def chain(rng):
        z = rng.standard_normal(model.dimension)
        state, trace = (z, *density(z)), []
        for _ in range(settings.warmup // 20 + settings.draws):
            trace.append((state := transition(*state, rng))[0])
        return trace[-settings.draws :]

    return lambda rng: {"x": to_model(np.array([chain(rng) for _ in range(settings.chains)]))}


SAMPLERS = {
    "stale-gibbs": gibbs,
    **dict.fromkeys(("stale-density", "no-sd-jacobian", "shared-noise"), within_gibbs),
    **dict.fromkeys(("no-accept-step", "irreversible-integrator"), hmc),
    **dict.fromkeys(("no-subtree-check", "biased-subtree-choice"), nuts),
}


def prepare(model, settings, fault, corrected=False):
    sampler = SAMPLERS[fault]
    if model.is_mixed or bool(model.terms) != (sampler is within_gibbs) or model.is_one_rate:
        raise NotImplementedError("not its kind of model")
    if sampler is within_gibbs and (model.n_predictors or len(model.trials) != model.n_groups):
        raise NotImplementedError("one row a group only")
    sample = sampler(model, settings, None if corrected else fault)
    return lambda seed: sample(np.random.default_rng(seed))
