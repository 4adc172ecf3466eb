"""Adapt the importance sampler on pilot runs, then run it until every marginal is accurate."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from backends.model import Floats
from backends.settings import usable_cores
from compare.reference.copula import adapted
from compare.reference.joint_moments import MAX_PARAMETERS
from compare.reference.sampler import Batch, ImportanceSampler
from compare.reference.tally import Tally
from compare.reference.weights import effective_size

# Work is in estimated seconds of one core.
_PILOT_WORK, _CHEAP_WORK = 0.1, 0.4
_USUAL_WORK, _MOST_WORK, _WORK_PER_ESS = 60.0, 180.0, 0.008
_WORK_BETWEEN_REPORTS = 3.0
_USUAL_ESS = 5000
_CHEAP_POINTS, _MOST_POINTS = 2**18, 2**22
_MOST_PILOTS, _PILOT_ESS = 12, 1000
_MIN_LEADING_POINTS, _MAX_LEADING_VALUES = 2**14, 2**22
USABLE_ESS = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """`leading` is (parameter, point): the first parameters' values at the first points."""

    sampler: ImportanceSampler
    log_weights: Floats
    tally: Tally
    leading: Floats

    @property
    def leading_weights(self) -> Floats:
        return np.asarray(special.softmax(self.log_weights[: self.leading.shape[1]]))


def is_affordable(nanoseconds: float) -> bool:
    """Whether points of this cost could give a usable reference."""
    return 3 * USABLE_ESS * nanoseconds < 1e9 * _USUAL_WORK


def importance_sample(
    sampler: ImportanceSampler, ess: float | None, progress: Callable[[str], None]
) -> Sample:
    seeds = np.random.SeedSequence(0)
    sampler, scores, pilot_weights = _adapt(sampler, seeds)
    typical = special.logsumexp(pilot_weights) - math.log(len(pilot_weights))
    resampled = np.searchsorted(
        np.cumsum(special.softmax(pilot_weights)), (np.arange(128) + 0.5) / 128
    )
    tally = Tally.around(sampler.weigh(scores[resampled], np.random.default_rng(0)).values)

    per_second = 1e9 / sampler.nanoseconds
    wanted, efficiency = ess or _USUAL_ESS, effective_size(pilot_weights) / len(pilot_weights)
    work = min(max(_USUAL_WORK, _WORK_PER_ESS * wanted), _MOST_WORK)
    most = min(work * per_second, _MOST_POINTS)
    # A cheap model gets more than it needs, since the judge can use any accuracy.
    count = max(min(_CHEAP_WORK * per_second, _CHEAP_POINTS), wanted / max(efficiency, 0.25))
    log_weights: list[Floats] = []
    leading: list[Floats] = []
    done = reported = 0
    leading_rows = sampler.rows[: max(sampler.n_leading, MAX_PARAMETERS)]
    leading_count = max(_MIN_LEADING_POINTS, _MAX_LEADING_VALUES // len(leading_rows))
    while True:
        count = min(count, most)
        for batch in _batches(sampler, count - done, seeds):
            tally.add(batch.values, np.exp(np.minimum(batch.log_weights - typical, 300.0)))
            log_weights.append(batch.log_weights)
            if done < leading_count:
                leading.append(batch.values[leading_rows])
            done += len(batch.log_weights)
            if done - reported > _WORK_BETWEEN_REPORTS * per_second:
                progress(f"Finding the reference posterior ({done:,} of {count:,.0f}+ points)")
                reported = done
        sampling, binning = tally.errors()  # more points cannot make up for much of the second
        reached = 1 / np.max(sampling + np.minimum(binning, 0.5 / wanted))
        is_hopeless = effective_size(np.concatenate(log_weights)) * most / done < USABLE_ESS
        if reached >= wanted or done >= most or is_hopeless:
            return Sample(sampler, np.concatenate(log_weights), tally, np.hstack(leading))
        count = done * min(1.05 * wanted / reached, 1.6)


def _adapt(
    sampler: ImportanceSampler, seeds: np.random.SeedSequence
) -> tuple[ImportanceSampler, Floats, Floats]:
    """The last sampler that was nearly the best, with its pilot's scores and log weights.

    They are compared by the perplexity of their weights (Cappe and others, 2008), which a short
    pilot estimates far better than it does the ESS.
    """
    count = float(np.clip(1e9 * _PILOT_WORK / sampler.nanoseconds, 512, 8192))
    work, stalls, best = 0.0, 0, 0.0
    for _ in range(_MOST_PILOTS):
        parts = [(batch.scores, batch.log_weights) for batch in _batches(sampler, count, seeds)]
        scores, log_weights = map(np.concatenate, zip(*parts, strict=True))
        work += len(scores) * sampler.nanoseconds / 1e9
        log_weights = _truncated(log_weights)
        perplexity = math.exp(special.entr(special.softmax(log_weights)).sum()) / len(scores)
        if perplexity > 0.8 * best:
            chosen = sampler, scores, log_weights
        stalls = 0 if perplexity > 1.1 * best else stalls + 1
        best = max(best, perplexity)
        if best > 0.78 or stalls >= (1 if best > 0.5 else 3) or work > _USUAL_WORK / 6:
            break
        copula = adapted(sampler.proposal.copula, scores, _tempered(log_weights))
        sampler = replace(sampler, proposal=replace(sampler.proposal, copula=copula))
        # The worse the proposal, the longer the main run, and the more a better fit is worth.
        count = max(count, min(_PILOT_ESS / perplexity**2, 4 * count, 2**14))
    return chosen


def _truncated(log_weights: Floats) -> Floats:
    """Capped at root n times their mean (Ionides, 2008), for a pilot's steadier estimates."""
    cap = special.logsumexp(log_weights) - math.log(len(log_weights)) / 2
    return np.asarray(np.minimum(log_weights, cap))


def _tempered(log_weights: Floats) -> Floats:
    """Weights flattened until a twentieth of them count, so that no lucky point decides all."""
    power = 1.0
    while effective_size(power * log_weights) < len(log_weights) / 20 and power > 1e-12:
        power *= 0.8
    return np.asarray(special.softmax(power * log_weights))


def _batches(
    sampler: ImportanceSampler, count: float, seeds: np.random.SeedSequence
) -> Iterator[Batch]:
    """At least `count` points. They are the same on any number of threads."""
    size, threads = sampler.batch_size, min(len(usable_cores()), 8)
    waiting = seeds.spawn(math.ceil(count / size))
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda seed: sampler.draw(size, np.random.default_rng(seed)), waiting)
