"""The default beyond one rate: Hamiltonian Monte Carlo with a fitted metric.

The integrator is that of Shahbaba, Lan, Johnson and Neal (2014), "Split Hamiltonian Monte Carlo".
The standard normal part of the density is integrated exactly, as a rotation of position and
momentum, and only the remainder's gradient is applied in steps. Where the fit is good, a whole
trajectory takes one step.
"""

import math
import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from backends.contract import Sampler
from backends.mh.adaptation import Window, adapted, add_to_window, empty_window
from backends.mh.boundary import reflect, rotate
from backends.mh.compiled import buffers, kernel, run_chains, use_widest_vectors
from backends.mh.linear import assign, dot
from backends.mh.metric import Metric
from backends.mh.whitened import (
    Posterior,
    fill_gradient,
    is_allowed,
    log_density,
    record,
    starting_points,
    whiten,
)
from backends.model import Floats, Model
from backends.settings import Settings

_MAX_STEPS = 1024
_WINDOW_ENDS = (0.1, 0.35, 0.85, 1.0)  # of warm-up: settle, adapt the metric twice, then the step
_SHORTEST_WINDOW = 20  # that anything is learned from
# Of a trajectory, in radians. At pi / 2 a normal posterior's draws are independent. A little longer
# makes them antithetic, as NUTS's are: means gain much, and variances lose a little.
_SHORTEST_TIME, _LONGEST_TIME = 1.6, 2.4


class Trace(NamedTuple):
    """One chain's record of some iterations. Warm-up keeps no `values`."""

    values: Floats
    accepted: Floats
    n_steps: Floats


class Tuning(NamedTuple):
    """A `target_accept` above 0 adapts the step size.

    One share of the trajectories take steps a third as long. Another share last four times as
    long, and that share of those four times as long again.
    """

    step_size: float
    target_accept: float
    short_step_share: float = 0.02
    long_share: float = 0.0


def sampler(model: Model, settings: Settings, target_accept: float) -> Sampler:
    chains, p = settings.chains, model.n_coefficients
    sds = slice(p, p + sum(len(term.columns) for term in model.terms))

    def sample(seed: int) -> dict[str, Any]:
        posteriors, metric = whiten(model, chains)
        rngs = np.random.default_rng(seed).spawn(chains)
        points = starting_points(model, rngs)
        rooms = [tuple(buffers(*[model.dimension] * 4)) for _ in rngs]
        step_sizes, gradients = np.ones(chains), 0.0

        def advance(length: int, target: float, *shares: float) -> tuple[Trace, Window]:
            kept, adapting = (0, length) if target else (length, 0)
            trace = Trace(np.empty((chains, kept, model.dimension)), *np.empty((2, chains, length)))
            window = empty_window(metric, sds.start, chains, adapting)

            def run(c: int) -> None:
                tuning = Tuning(step_sizes[c], target, *shares)
                chain = posteriors[c], metric, points[c], rooms[c], rngs[c]
                mine = Trace(*(each[c] for each in trace)), Window(*(each[c] for each in window))
                step_sizes[c], _ = _run_chain(*chain, tuning, *mine)

            run_chains(run, chains, settings.cores)
            return trace, window

        lengths = np.diff([0] + [round(end * settings.warmup) for end in _WINDOW_ENDS])
        for number, length in enumerate(lengths.tolist()):
            trace, window = advance(length, float(target_accept))
            gradients += trace.n_steps.sum() + chains
            step_sizes[:] = statistics.median(step_sizes.tolist())
            if number in (1, 2) and length >= _SHORTEST_WINDOW:
                metric = adapted(metric, window, sds, points)
        trace, _ = advance(settings.draws, 0.0, *_shares(trace, window))
        return {
            **{name: trace.values[..., block] for name, block in model.blocks.items()},
            "acceptance_rate": trace.accepted,
            "n_steps": trace.n_steps,
            "gradient_evaluations": gradients + trace.n_steps.sum() + chains,
        }

    return sample


def _shares(trace: Trace, window: Window) -> tuple[float, ...]:
    """Those of `Tuning`, from the end of warm-up.

    Rejections show that the posterior is not normal, and may have corners to stick in.
    Autocorrelation shows a tail or a ridge that a usual trajectory is too short to cross.
    """
    if trace.accepted.shape[1] < _SHORTEST_WINDOW:
        return 0.5, 0.0
    rejected, x = 1.0 - trace.accepted.mean(), window.shared[:, :, 0]
    squared_jumps = np.mean(np.diff(x, axis=1) ** 2, axis=(0, 1))
    autocorrelation = 1.0 - np.min(squared_jumps / (2.0 * x.var(axis=(0, 1)) + 1e-300))
    return min(max(3.0 * (rejected - 0.04), 0.02), 0.5), min(max(autocorrelation - 0.45, 0.0), 0.3)


@kernel
def _run_chain(
    posterior: Posterior,
    metric: Metric,
    current: Floats,
    room: tuple[Floats, ...],
    rng: Generator,
    tuning: Tuning,
    trace: Trace,
    window: Window,
) -> tuple[float, float]:
    """Advance `current` in place. Return the adapted step size, and the last log density."""
    use_widest_vectors()
    step_size, target_accept, short_step_share, long_share = tuning
    size, groups, work = len(current), posterior.groups, posterior.work
    current_gradient, point, gradient, momentum = room
    density = -math.inf

    # Iteration -1 stands still, to evaluate the start. A second call would be compiled twice.
    for i in range(-1, len(trace.accepted)):
        duration, n_steps = 0.0, 1
        if i >= 0:
            duration = _SHORTEST_TIME + (_LONGEST_TIME - _SHORTEST_TIME) * rng.random()
            for _ in range(2):
                if not (long_share and rng.random() < long_share):
                    break
                duration *= 4.0
            n_steps = math.ceil(duration / step_size)
            n_steps *= 3 if rng.random() < short_step_share else 1
        angle, n_steps = duration / n_steps, min(n_steps, _MAX_STEPS)
        cos, sin = math.cos(angle), math.sin(angle)

        for k in range(size):
            momentum[k] = rng.standard_normal()
        log_ratio = 0.5 * dot(momentum, momentum) - density
        for k in range(size):
            momentum[k] += 0.5 * angle * (current_gradient[k] + current[k])
        assign(point, current)
        for left in range(n_steps - 1, -1, -1):
            reflect(groups, metric, point, momentum, angle)
            rotate(point, momentum, cos, sin)
            proposed_density = log_density(posterior, metric, point, not left)
            fill_gradient(posterior, metric, point, gradient)
            time = angle if left else 0.5 * angle
            for k in range(size):
                momentum[k] += time * (gradient[k] + point[k])
        log_ratio += proposed_density - 0.5 * dot(momentum, momentum)

        probability = math.exp(min(log_ratio, 0.0)) if log_ratio < math.inf else 0.0
        accept = i < 0 or (rng.random() < probability and is_allowed(groups, work))
        if accept:
            assign(current, point)
            assign(current_gradient, gradient)
            density = proposed_density
            if len(trace.values):
                record(groups, work, trace.values[max(i, 0)])
        elif len(trace.values) and i:
            assign(trace.values[i], trace.values[i - 1])
        if i < 0:
            continue
        trace.accepted[i], trace.n_steps[i] = accept, n_steps
        if target_accept:
            add_to_window(window, i, current, current_gradient)
            step_size *= math.exp(2.0 * (probability - target_accept) / (i + 5.0) ** 0.7)
            step_size = min(max(step_size, 1e-6), 2.0 * _LONGEST_TIME)
    return step_size, density
