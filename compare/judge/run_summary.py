"""One run's draws, reduced to what the verdict needs. Runs pool without their draws."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy import special

from backends.cache import digest
from backends.contract import Draws
from backends.model import Floats, Model, inv_logit
from compare.judge import features, ordering, ties
from compare.judge.batch_means import MANY_CHAINS, plan_batches
from compare.judge.blocks import BlockScores, BlockTotals, blocks_of
from compare.judge.chains import equally_weighted, stride_for
from compare.judge.combinations import measure_joint_moments
from compare.judge.correlations import Correlations, correlations_of
from compare.judge.diagnostics import Diagnostics, are_stuck_apart, diagnose, ess_of_mean
from compare.judge.feature_scores import Scores, scores_of
from compare.judge.moments import Moments, moments_of
from compare.judge.pathologies import Drift, find_drift, find_sticking
from compare.judge.stein import SteinSummary, summarize_gradients
from compare.reference import Reference
from compare.reference.joint_moments import JointMoments
from compare.reference.weights import pareto_k

_AT_A_TIME = 2**19  # values, to bound the memory that the features take
_LARGEST = 1e140  # beyond any posterior here, and its square does not overflow


@dataclass(frozen=True, eq=False)
class RunSummary:
    """`pi` goes with `logodds`. Repeated values leave the draws worth `distinct` at most.

    The chains depend on each other if the run `is_ensemble`. If it `is_unordered`, its draws may be
    shuffled particles. `sticking_length` is the longest abnormal run of one value, or 0.
    """

    model: Model
    names: tuple[str, ...]
    chains: int
    draws: int
    approximate: bool
    moments: Moments
    pi: Moments | None
    diagnostics: Diagnostics
    scores: Scores
    blocks: list[BlockScores]
    stein: SteinSummary | None
    correlations: Correlations | None
    joint_moments: JointMoments | None
    distinct: float
    scattered_repeats: bool
    is_ensemble: bool
    is_unordered: bool
    sticking_length: int
    drift: Drift | None
    pareto_k: float | None
    chain_digests: list[str]
    constant_chains: int
    stuck_apart: bool
    coupled: bool


def summarize_run(given: Draws, model: Model, reference: Reference) -> RunSummary:
    draws, stride = equally_weighted(given), stride_for(given)
    values, names = _at_least_two_chains(draws.values), draws.names
    if max(values.max(), -values.min()) > _LARGEST:
        values = values.clip(-_LARGEST, _LARGEST)
    chains, length, parameters = values.shape
    is_many = chains >= MANY_CHAINS
    tested = values
    if model.is_one_rate:  # before its ties are counted, since rounding makes ties too
        marks = draws.statistics.get("rounded")
        marks = None if marks is None else _at_least_two_chains(marks)[..., None]
        tested = ties.as_tested(values, marks, reference.marginals["logodds"])
    repeats = ties.repeats_in(tested.reshape(-1, parameters))
    distinct = chains * length / repeats.copies.mean()
    is_ensemble = ordering.is_ensemble(draws.values)
    is_unordered = repeats.scattered or (
        not (is_ensemble or repeats.nearby)
        and ordering.lacks_autocorrelation(values.reshape(-1, parameters))
    )

    parts = _by_parameter(values)
    diagnostics = _joined([diagnose(part, is_many, is_ensemble) for _, part in parts])
    constant = np.all(values == values[:, :1], axis=1)
    if is_many and constant.any(axis=1).mean() < 0.1:  # short chains may refuse every proposal
        constant[:] = False
    # ArviZ gives a constant chain a perfect ESS. A lucky ESS above the draws is not relied on.
    most = np.fmin(np.where(constant.any(axis=0), chains, distinct), diagnostics.ess_bulk)
    min_ess = np.fmin(most, diagnostics.ess_tail)
    batches = plan_batches(chains, length, float(min_ess.min()), is_ensemble)
    edges, copies = batches.edges, batches.flatten(repeats.copies.reshape(chains, length))

    scores, moments, rounding = [], [], 0.0
    totals = [BlockTotals(block, edges) for block in blocks_of(model, names)]
    for place, part in _by_parameter(tested):
        cdf = np.empty(part.shape)
        for row, name in enumerate(names[place]):
            exact = reference.marginals[name]
            spread = ties.spread_if_rounded(own := part[row], exact)
            cdf[row] = exact.cdf(spread)
            if spread is not own:
                rounding = max(rounding, float(np.std(spread - own)) / exact.sd)
        series = features.feature_values(cdf)
        scores.append(scores_of(cdf, series, (most[place], min_ess[place]), copies, batches))
        for total in totals:
            total.add(place, *(batches.flatten(each, chain_axis=1) for each in series[:2]))
        part = part if tested is values else np.moveaxis(values, 2, 0)
        ess = scores[-1].tested_ess[:4].copy()
        # ArviZ's own MCSE of the mean, unless repeats that it cannot see make that too small.
        is_repeated = ess[0] < 0.9 * diagnostics.ess_bulk[place].clip(max=len(copies) / 2)
        ess[0] = np.where(is_repeated, ess[0], ess_of_mean(part, is_ensemble))
        moments.append(moments_of(part.reshape(len(part), -1), ess))

    moving = draws.values[~np.all(draws.values == draws.values[:, :1], axis=(1, 2)), :, :8]
    worst = int(np.nan_to_num(diagnostics.ess_bulk).argmin())
    slowest_index = int(min_ess.argmin())
    flat = batches.flatten(values)
    stein = None
    if names == model.parameter_names and not model.is_one_rate:
        stein = summarize_gradients(flat, model, reference, edges, copies, rounding)
    return RunSummary(
        model=model,
        names=names,
        chains=len(draws.values),
        draws=draws.values.shape[1] * stride,
        approximate=given.approximate,
        moments=_joined(moments) if stride == 1 else _with_extremes(_joined(moments), given),
        pi=moments_of(inv_logit(values).reshape(1, -1), ess) if model.is_one_rate else None,
        diagnostics=diagnostics,
        scores=_joined(scores),
        blocks=[total.finish() for total in totals],
        stein=stein,
        correlations=None if stein else correlations_of(values, names, model, reference),
        joint_moments=measure_joint_moments(flat, names, reference, batches),
        distinct=float(distinct),
        scattered_repeats=repeats.scattered,
        is_ensemble=is_ensemble,
        is_unordered=is_unordered,
        # Resampling by weight also makes runs of one value.
        sticking_length=0 if "log_weights" in given.statistics else find_sticking(values),
        drift=find_drift(draws.values[..., slowest_index], names[slowest_index]),
        pareto_k=_pareto_k(given),
        chain_digests=[digest(chain.tobytes()) for chain in moving],
        constant_chains=int(constant.any(axis=1).sum()),
        stuck_apart=are_stuck_apart(values[..., worst]),
        coupled=len(draws.values) > 1 and _share_random_numbers(given.values[:64, :5000, 0]),
    )


def _by_parameter(values: Floats) -> Iterator[tuple[slice, Floats]]:
    """A few parameters at a time, as (parameter, chain, draw)."""
    width = max(_AT_A_TIME // values[..., 0].size, 1)
    for start in range(0, values.shape[2], width):
        place = slice(start, start + width)
        yield place, np.ascontiguousarray(np.moveaxis(values[..., place], 2, 0))


def _joined[Record: (Diagnostics, Moments, Scores)](parts: list[Record]) -> Record:
    """Records of a few parameters each, as one."""
    columns = ([getattr(part, each.name) for part in parts] for each in fields(parts[0]))
    return type(parts[0])(*(np.concatenate(each, axis=-1) for each in columns))


def _at_least_two_chains(values: Any) -> Any:
    """One chain is compared with itself, half against half."""
    chains, length = values.shape[:2]
    halves = values[:, length % 2 :]
    return values if chains > 1 else halves.reshape(2, length // 2, *values.shape[2:])


def _with_extremes(moments: Moments, draws: Draws) -> Moments:
    """One impossible draw convicts, even if it is not among those that are tested."""
    if "log_weights" in draws.statistics or "rounded" in draws.statistics:
        return moments
    lowest, highest = (ends.reduce(draws.values, axis=(0, 1)) for ends in (np.fmin, np.fmax))
    return replace(moments, lowest=lowest.clip(-_LARGEST), highest=highest.clip(max=_LARGEST))


def _pareto_k(draws: Draws) -> float | None:
    if "log_weights" not in draws.statistics:
        return None
    log_weights = draws.statistics["log_weights"][~np.isnan(draws.values[..., 0])]
    # Among nearly equal weights k is erratic, and moot while no one of them matters.
    is_level = special.softmax(log_weights).max() < max(0.005, 3 / len(log_weights))
    return None if is_level else pareto_k(log_weights)


def _share_random_numbers(chains: Floats) -> bool:
    """Whether two chains step up and down together, as one seed with different starts makes them.

    Independent chains agree on half of their steps. The bar is three quarters, of at least 400.
    """
    directions = np.nan_to_num(np.sign(np.diff(chains)))
    both_moved, net_agreement = np.abs(directions) @ np.abs(directions).T, directions @ directions.T
    return bool(np.triu((both_moved >= 400) & (net_agreement > both_moved / 2), k=1).any())
