"""Whether the chains mixed well enough to agree, and what would help if they did not."""

from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.judge.batch_means import MANY_CHAINS
from compare.judge.pathologies import Drift
from compare.judge.pooling import Pooled
from compare.judge.run_summary import RunSummary
from compare.reference.weights import PARETO_LIMIT

ENOUGH_ESS = 400
# Among hundreds of well-mixed parameters, some R-hat passes the usual 1.01 by chance.
_USUAL_R_HAT, _WORST_R_HAT = 1.02, 1.1
_MIN_EFFECTIVE_STEPS = 10  # of an ensemble: a random walk's estimated ESS is under this


@dataclass(frozen=True)
class PoorMixing:
    """`draws_needed`, for each chain, is given only where the ESS is a fair guide to it."""

    cause: str
    advice: str
    draws_needed: int | None = None


def dependent_chains(runs: list[RunSummary]) -> str | None:
    for run in runs:
        if len(set(run.chain_digests)) < len(run.chain_digests):
            return "some chains are duplicates; give each chain its own seed"
        if run.coupled:
            return "some chains step together, as if duplicated; give each chain its own seed"
    digests = [each for run in runs for each in run.chain_digests]
    if len(set(digests)) < len(digests):
        return "different seeds gave duplicate chains; derive each chain's seed from the run's"
    return None


def heavy_tailed_weights(runs: list[RunSummary]) -> str | None:
    """Such weights make a correct sampler look biased, and their error look small."""
    k = float(np.median([run.pareto_k or 0.0 for run in runs]))
    if k < PARETO_LIMIT:
        return None
    return (
        f"its weights have a Pareto k of {k:.2f}, over {PARETO_LIMIT}, so they estimate nothing "
        "reliably; use a wider proposal"
    )


def unmixed(pooled: Pooled) -> str | None:
    """Chains so far from mixed that no number of draws can be promised."""
    runs = pooled.runs
    if constant := sum(run.constant_chains for run in runs):
        return f"{constant} of the chains stayed constant, so the chains have not mixed"
    if runs[0].approximate:  # its draws are not a Markov chain's
        return None
    r_hats = _r_hats(pooled)
    run, index = np.unravel_index(r_hats.argmax(), r_hats.shape)
    where = (
        f" (the {_r_hat_name(pooled)} of {pooled.title(pooled.names[index])} is {r_hats.max():.2f})"
    )
    is_high = r_hats.max() > _WORST_R_HAT
    if drift := _find_common_drift(runs):
        direction = "rises" if drift.is_increasing else "falls"
        trend = f"the {drift.statistic} of {pooled.title(drift.parameter)} {direction}"
        return f"the chains drift: {trend} from start to end" + (where if is_high else "")
    if (is_high and runs[run].stuck_apart) or 2 * sum(r.stuck_apart for r in runs) >= len(runs):
        return "the chains have not mixed, and are stuck apart" + (where if is_high else "")
    return f"the chains have not mixed{where}" if is_high else None


def poor_mixing(pooled: Pooled) -> PoorMixing | None:
    poor, reason = _too_short(pooled), unmixed(pooled)
    is_constant = any(run.constant_chains for run in pooled.runs)
    drift = _find_common_drift(pooled.runs)
    if reason and (poor or drift or is_constant or _r_hats(pooled).max() > _WORST_R_HAT):
        advice = "look at the traces, and at the tuning and starting points"
        if drift:
            advice = "lengthen the warm-up, and check that adaptation stops after it"
        if pooled.runs[0].chains == 1:
            advice += ", or shuffle the draws if they are sorted particles"
        return PoorMixing(reason, advice)
    return _check_movement(pooled) or poor


def _find_common_drift(runs: list[RunSummary]) -> Drift | None:
    """Return the first run's drift among those that have one, if at least half of them do."""
    drifts = [run.drift for run in runs if run.drift]
    return drifts[0] if 2 * len(drifts) >= len(runs) else None


def _check_movement(pooled: Pooled) -> PoorMixing | None:
    """Many chains that stay near their starts show the starting points, and not the sampler.

    For an AR(1) chain, equal variances within and between chains leave a correlation of 0.08
    between its first and last draws.
    """
    runs = pooled.runs
    if runs[0].chains < MANY_CHAINS:  # split R-hat covers this
        return None
    within = np.mean([run.scores.within_chains for run in runs], axis=0)
    between = np.mean([run.scores.between_chains for run in runs], axis=0)
    is_static = np.any(within < between, axis=0)
    if 2 * sum(run.is_ensemble for run in runs) >= len(runs):
        effective_steps = pooled.ess[:2].min(axis=0) / len(runs) / runs[0].chains
        is_static |= effective_steps < _MIN_EFFECTIVE_STEPS
    if not is_static.any():
        return None
    name = pooled.title(pooled.names[is_static.argmax()])
    return PoorMixing(
        f"the chains barely move in {name}, so the draws test only their starting points",
        "run longer chains, or take larger steps",
    )


def _r_hats(pooled: Pooled) -> Floats:
    return np.nan_to_num([run.diagnostics.r_hat for run in pooled.runs], nan=2.0, posinf=99.0)


def _too_short(pooled: Pooled) -> PoorMixing | None:
    runs, ess = pooled.runs, pooled.ess[:4].min(axis=0)
    times = max(1.5 * ENOUGH_ESS / float(ess.min()), 2.0)  # with a margin
    usual = np.median([run.diagnostics.r_hat for run in runs], axis=0)
    if ess.min() < ENOUGH_ESS:
        distinct = sum(run.distinct for run in runs)
        if distinct < 1.1 * ess.min() and runs[0].distinct < runs[0].chains * runs[0].draws / 2:
            return PoorMixing(
                f"repeated values or uneven weights leave the draws worth {int(distinct)} "
                f"distinct ones, under {ENOUGH_ESS}",
                "use more particles, or keep more digits",
            )
        kind = ("bulk", "spread", "tail", "tail")[pooled.ess[:4, ess.argmin()].argmin()]
        name = pooled.title(pooled.names[ess.argmin()])
        reason = f"the {kind} ESS of {name} is {int(ess.min())}, under {ENOUGH_ESS}"
    elif usual.max() > _USUAL_R_HAT and not runs[0].approximate:
        name = pooled.title(pooled.names[usual.argmax()])
        times = max(2 * (usual.max() - 1) / (_USUAL_R_HAT - 1), times)
        r_hat = np.ceil(1000 * usual.max()) / 1000
        reason = f"the {_r_hat_name(pooled)} of {name} is {r_hat:.3f}, over {_USUAL_R_HAT}"
    elif ess.min() / pooled.overdispersion < ENOUGH_ESS:
        return PoorMixing(
            "its chains or seeds lie further apart than their ESS allows",
            "more seeds would show whether that is chance",
        )
    else:
        return None
    needed = int(float(f"{runs[0].draws * times:.1e}"))
    return PoorMixing(reason, f"about {needed:,} kept draws a chain should settle it", needed)


def _r_hat_name(pooled: Pooled) -> str:
    return "nested R-hat" if pooled.runs[0].chains >= MANY_CHAINS else "R-hat"
