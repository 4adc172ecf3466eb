"""When a result earns more seeds. One false-alarm rate is shared out over all the looks."""

import math

from compare.records.comparison import BackendResult

# Each look's share. The first convicts only on overwhelming evidence, since a real fault grows
# with more seeds and a fluke fades (as in O'Brien and Fleming 1979).
LOOK_SHARES = (0.02, 0.18, 0.3, 0.5)
MOST_SEEDS, MOST_SECONDS = 32, 600.0
WANTED_SHIFT = 0.05  # posterior sds
MAX_ESS_LOSS = 200.0  # of shuffled particles: further seeds will show the true loss
_DOUBTFUL = 0.01  # a p-value, allowing for the result's other tests
_LARGEST_STEP = 8  # times the seeds: most faults show long before the wanted shift would


def is_doubtful(result: BackendResult) -> bool:
    """Whether more draws could change the verdict."""
    if result.verdict == "agrees":
        return result.finding is not None and result.finding.p_value < _DOUBTFUL
    return result.verdict == "inconclusive" and result.detectable_sds is not None


def is_too_coarse(result: BackendResult, tolerance: float | None) -> bool:
    """Whether a user's own sampler must go on, because a small shift would not yet have shown."""
    is_open = result.verdict in ("agrees", "inconclusive") and tolerance is None
    return is_open and (result.detectable_sds or 0.0) > WANTED_SHIFT


def seeds_wanted(result: BackendResult, is_users_own: bool, tolerance: float | None) -> int:
    """In all, for the next look. As many as it has, if it needs no other."""
    seeds, times = len(result.runs), 1.0
    # Chains that are far from mixed stay so under any seed.
    is_hopeless = result.verdict == "inconclusive" and (result.r_hat or math.inf) > 1.1
    if result.detectable_sds is None or result.verdict not in ("agrees", "inconclusive"):
        return seeds
    if is_doubtful(result) and (result.approximate or not is_hopeless):
        times = 4.0
    if is_users_own and is_too_coarse(result, tolerance):
        times = max(times, 1.15 * (result.detectable_sds / WANTED_SHIFT) ** 2)
    each = max(run.seconds.get("sample", 0.0) for run in result.runs)
    most = min(MOST_SEEDS, _LARGEST_STEP * seeds, MOST_SECONDS / (each + 1e-9))
    return max(seeds, min(math.ceil(times * seeds), int(most)))
