"""The three random-walk proposals of the textbooks, for one rate.

Each returns a proposed log-odds and what must be added to the log ratio of the log-odds
densities: its Hastings term and, for a move made on the rate itself, the Jacobian.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from backends.contract import Sampler
from backends.mh.compiled import inlined, kernel, run_chains
from backends.mh.rate import Rate, log_density, mode_and_sd, rate_of
from backends.model import Floats, Model, inv_logit
from backends.settings import Settings

_PROPOSALS = ("uniform", "beta", "logit-normal", "random-walk")  # for one rate the last two are one


def sampler(model: Model, settings: Settings, proposal: str, width: float | None = None) -> Sampler:
    if not model.is_one_rate:
        raise NotImplementedError(f"the {proposal} proposal is for one rate only; use random-walk")
    warmup, kind = settings.warmup, _PROPOSALS.index(proposal)
    shape = settings.chains, warmup + settings.draws

    def sample(seed: int) -> dict[str, Any]:
        rate, rngs = rate_of(model), np.random.default_rng(seed).spawn(settings.chains)
        mode, sd = mode_and_sd(rate)
        chosen = float(width or _default_width(proposal, mode, sd))
        logodds, accepted = np.empty(shape), np.empty(shape, np.bool_)

        # A move on the rate itself would stick if it started too near 0 or 1.
        starts = mode + min(sd, 0.3) * dispersed_starts(rngs, warmup)

        def run(c: int) -> None:
            _run_chain(rate, kind, chosen, starts[c], rngs[c], logodds[c], accepted[c])

        run_chains(run, settings.chains, settings.cores)
        return {
            "logodds": logodds[:, warmup:],
            "acceptance_rate": accepted[:, warmup:],
            "n_steps": np.ones((settings.chains, settings.draws), np.int8),
            "warmup_draws": logodds[:, :warmup],
        }

    return sample


def dispersed_starts(rngs: list[Generator], warmup: float) -> Floats:
    """In sds, on alternate sides: far enough out to show burn-in, if warm-up leaves time for it."""
    farthest = min(2.0 + warmup / 25, 10.0)
    return np.array([(-1) ** c * farthest * rng.uniform(0.4, 1.0) for c, rng in enumerate(rngs)])


def _default_width(proposal: str, mode: float, sd: float) -> float:
    """Steps of 2.4 posterior sds, the best for a random walk on a normal density."""
    step, variance = 2.4 * sd, float(inv_logit(mode) * inv_logit(-mode))
    if proposal == "uniform":
        return min(math.sqrt(3.0) * step * variance, 1.0)
    if proposal == "beta":
        return max(1.0 / (step**2 * variance), 2.0)
    return step


@inlined
def _rate_move(pi: float, proposed: float, hastings: float) -> tuple[float, float]:
    jacobian = math.log(pi) + math.log1p(-pi) - math.log(proposed) - math.log1p(-proposed)
    return math.log(proposed) - math.log1p(-proposed), hastings + jacobian


@inlined
def _uniform(pi: float, delta: float, rng: Generator) -> tuple[float, float]:
    low, high = max(pi - delta, 0.0), min(pi + delta, 1.0)
    proposed = low + (high - low) * rng.random()
    # Near 0 or 1 the window is cut short, which makes each of its points likelier.
    window_back = min(proposed + delta, 1.0) - max(proposed - delta, 0.0)
    return _rate_move(pi, proposed, math.log((high - low) / window_back))


@inlined
def _log_beta_proposal(to: float, start: float, concentration: float) -> float:
    a, b = concentration * start, concentration * (1.0 - start)
    return (a - 1.0) * math.log(to) + (b - 1.0) * math.log1p(-to) - math.lgamma(a) - math.lgamma(b)


@inlined
def _beta(pi: float, concentration: float, rng: Generator) -> tuple[float, float]:
    proposed = rng.beta(concentration * pi, concentration * (1.0 - pi))
    back = _log_beta_proposal(pi, proposed, concentration)
    return _rate_move(pi, proposed, back - _log_beta_proposal(proposed, pi, concentration))


@inlined
def _logit_normal(logodds: float, scale: float, rng: Generator) -> tuple[float, float]:
    # On the rate's scale the Hastings term and the Jacobian cancel: the move is symmetric here.
    return logodds + scale * rng.standard_normal(), 0.0


@kernel
def _run_chain(
    rate: Rate,
    kind: int,
    width: float,
    current: float,
    rng: Generator,
    logodds: Floats,
    accepted: Any,
) -> None:
    density = log_density(rate, current)
    for i in range(len(logodds)):
        pi = 1.0 / (1.0 + math.exp(-current))
        if kind == 0:
            proposed, correction = _uniform(pi, width, rng)
        elif kind == 1:
            proposed, correction = _beta(pi, width, rng)
        else:
            proposed, correction = _logit_normal(current, width, rng)
        proposed_density = log_density(rate, proposed)
        log_ratio = proposed_density - density + correction
        # A rate that rounds to 0 or 1 has no finite ratio, and is rejected.
        accept = math.log(rng.random()) < log_ratio < math.inf
        if accept:
            current, density = proposed, proposed_density
        logodds[i], accepted[i] = current, accept
