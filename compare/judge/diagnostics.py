"""ArviZ's diagnostics: effective sample sizes and R-hat.

Arrays here are (parameter, chain, draw). ArviZ would split and rank the same draws again for
each diagnostic, so that is done once, as in Vehtari et al. (2021), and it gets the result.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from backends.model import Floats
from compare.judge.batch_means import MANY_CHAINS

_SUPERCHAINS = 8  # as many as four split chains


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """One value per parameter."""

    ess_bulk: Floats
    ess_tail: Floats
    r_hat: Floats


def _compute_ess(values: Floats, method: str = "identity") -> Floats:
    with np.errstate(all="ignore"):  # constant chains, which the verdict reports itself
        return np.asarray(array_stats.ess(np.asarray(values, np.float64), method=method))


def _limit_to_ensemble(ess: Floats, values: Floats) -> Floats:
    """Return `ess`, or the ESS that the series of the mean over chains implies if that is lower."""
    series = values.mean(axis=1, keepdims=True)
    # One step is worth at most its walkers. A series that varies less has not yet explored.
    step_ess = (values.var(axis=(1, 2)) + 1e-150) / (series.var(axis=(1, 2)) + 1e-150)
    return np.fmin(ess, np.minimum(step_ess, values.shape[1]) * ess_of_mean(series))


def _compute_r_hat(split_scores: Floats, nested: bool) -> Floats:
    """Return the split R-hat, or the nested R-hat (Margossian et al. 2024) of the split chains.

    Nested R-hat is for many short chains, none of which need mix on its own. It compares
    superchains: here, equal parts of the first halves laid end to end, and of the second halves.
    So any number of chains can be used, and a drift that they all share is detected.
    """
    if nested:
        parameter_count = len(split_scores)
        flat = split_scores.reshape(parameter_count, -1)
        flat = flat[:, : flat.shape[1] // _SUPERCHAINS * _SUPERCHAINS]
        split_scores = flat.reshape(parameter_count, _SUPERCHAINS, -1)
    with np.errstate(all="ignore"):
        return np.asarray(array_stats.rhat(split_scores, method="identity"))


def _split(values: Floats) -> Floats:
    if (half := values.shape[2] // 2) < 4:  # ArviZ's shortest chain
        return values
    return np.concatenate([values[..., :half], values[..., -half:]], axis=1)


@lru_cache(maxsize=1)
def _scores_by_rank(count: int) -> Floats:
    """For ranks 1, 1.5, 2 and so on, since ties share their mean rank."""
    return np.asarray(special.ndtri((np.arange(2, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4)))


def _rank_normalized(values: Floats) -> Floats:
    flat = values.reshape(len(values), -1)
    scores, table = np.empty(flat.shape), _scores_by_rank(flat.shape[1])
    for row, result in zip(flat, scores, strict=True):
        order = np.argsort(row)
        starts = np.flatnonzero(np.diff(row[order], prepend=np.nan))
        counts = np.diff(starts, append=len(row))
        result[order] = np.repeat(table[2 * starts + counts - 1], counts)
    return scores.reshape(values.shape)


def compute_bulk_and_folded(values: Floats) -> tuple[Floats, Floats]:
    """Return the normal scores of the ranks of `values`, and of their distances from the median."""
    distances = np.abs(values - np.median(values, axis=(1, 2), keepdims=True))
    return _rank_normalized(values), _rank_normalized(distances)


def diagnose(values: Floats, nested: bool = False, is_ensemble: bool = False) -> Diagnostics:
    """Bulk ESS, tail ESS at 5% and 95%, and rank-normalized R-hat, split or `nested`."""
    halves = _split(values)
    bulk, folded = compute_bulk_and_folded(halves)
    ends = np.quantile(values, (0.05, 0.95), axis=(1, 2), keepdims=True)
    ess_bulk, tails = _compute_ess(bulk), [_compute_ess(halves <= end) for end in ends]
    if is_ensemble:
        ess_bulk = _limit_to_ensemble(ess_bulk, _rank_normalized(values))
        tails = [
            _limit_to_ensemble(ess, values <= end) for ess, end in zip(tails, ends, strict=True)
        ]
    return Diagnostics(
        ess_bulk=ess_bulk,
        ess_tail=np.minimum(*tails),
        r_hat=np.fmax(_compute_r_hat(bulk, nested), _compute_r_hat(folded, nested)),
    )


def ess_of_mean(values: Floats, is_ensemble: bool = False) -> Floats:
    # ArviZ takes a very narrow posterior for a constant, so standardise it first.
    centred = values - values.mean(axis=(1, 2), keepdims=True)
    scale = np.maximum(centred.std(axis=(1, 2), keepdims=True), 1e-150)
    standardized = centred / scale
    ess = _compute_ess(standardized, "mean")
    return _limit_to_ensemble(ess, standardized) if is_ensemble else ess


def are_stuck_apart(chains: Floats) -> bool:
    """Whether (chain, draw) values differ far more than the mixing within chains explains."""
    halves = _split(_rank_normalized(chains[None]))[0]
    within = halves - halves.mean(axis=1, keepdims=True)
    ess_of_each = float(ess_of_mean(within[None])[0]) / len(halves)
    means = halves.reshape(-1, len(chains), halves.shape[1]).mean(axis=(0, 2))
    apart = np.abs(means - np.median(means))
    if len(chains) >= MANY_CHAINS and apart.max() > 10 * np.median(apart):  # 6.7 normal sds
        return True
    # Slow chains look quicker once their means are taken out, so those are left to R-hat.
    is_quick = ess_of_each > 15 or within.var() == 0
    return bool(is_quick and halves.mean(axis=1).var(ddof=1) * ess_of_each > 8 * within.var())
