"""Everything that a comparison's figures draw, computed from the draws and the reference."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from backends.contract import Draws
from backends.model import Floats, inv_logit
from compare.judge import curves, ties
from compare.judge.chains import equally_weighted
from compare.judge.curves import Curve
from compare.records.comparison import BackendResult, Finding
from compare.reference import Marginal, Reference

_CHAINS, _TRACE_DRAWS, _SCATTER_POINTS, _FEWEST_FIRST_DRAWS = 8, 1000, 3000, 100


@dataclass(frozen=True)
class Selection:
    """The parameters that each figure shows. `funnel` is a group sd, with its effects."""

    densities: Sequence[str]
    cdfs: Sequence[str]
    traces: Mapping[str, str]
    funnel: tuple[str, Sequence[str]] | None


@dataclass(frozen=True, eq=False)
class Mixing:
    """One parameter in one run: the first, or if it is at fault, that with its farthest draw."""

    parameter: str
    trace: Curve
    ranks: Curve
    autocorrelation: Curve


@dataclass(frozen=True, eq=False)
class Start:
    """The chains' first iterations. The first `warmup` of the whole run were discarded."""

    parameter: str
    trace: Curve
    warmup: int


@dataclass(frozen=True, eq=False)
class Funnel:
    draws: Curve
    divergences: Curve


@dataclass(frozen=True, eq=False)
class BlockGaps:
    """A histogram of one gap for each parameter of a block, in posterior sds."""

    histogram: Curve
    average: float


@dataclass(frozen=True, eq=False)
class PlotData:
    """One backend's. Like the verdict, `histograms` and `cdf_gaps` pool its runs."""

    histograms: dict[str, Curve]
    cdf_gaps: dict[str, Curve]
    mixing: Mixing | None
    start: Start | None
    funnel: Funnel | None
    pair: Curve | None
    block: BlockGaps | None


def plot_data(
    label: str, result: BackendResult, runs: Iterable[Draws], reference: Reference, of: Selection
) -> PlotData:
    marginals, evened = reference.marginals, map(equally_weighted, runs)
    first = next(evened)
    names = [name for name in (*of.densities, *of.cdfs) if name in result.parameters]
    parts = {name: [_as_tested(first, name, marginals)] for name in names}
    fault = result.finding if result.verdict == "disagrees" else None
    traced = first
    for run in evened:
        for name, columns in parts.items():
            columns.append(_as_tested(run, name, marginals))
        if fault and fault.parameter in run.names:
            traced = max(traced, run, key=partial(_farthest, fault.parameter, marginals))
    pooled = {name: np.concatenate(columns) for name, columns in parts.items()}

    return PlotData(
        histograms={
            n: curves.histogram(pooled[n], marginals[n]) for n in of.densities if n in pooled
        },
        cdf_gaps={
            n: curves.cdf_gap(pooled[n], marginals[n], _pooled_ess(result, n, pooled[n].size))
            for n in of.cdfs
            if n in pooled
        },
        mixing=_mixing(traced, of.traces[label]) if label in of.traces else None,
        start=_start(first, marginals),
        funnel=_funnel(first, *of.funnel) if of.funnel else None,
        pair=_pair(first, fault) if fault else None,
        block=_block_gaps(result, marginals, fault) if fault else None,
    )


def _column(draws: Draws, name: str) -> Floats:
    if name == "pi" and name not in draws.names:  # one rate is stored as its log-odds
        return inv_logit(draws.values[..., 0])
    return draws.values[..., draws.names.index(name)]


def _as_tested(draws: Draws, name: str, marginals: Mapping[str, Marginal]) -> Floats:
    """The verdict undoes rounding, which must not show as a fault here either."""
    if name not in draws.names:
        return inv_logit(_as_tested(draws, "logodds", marginals))
    rounded = draws.statistics.get("rounded")
    return ties.as_tested(_column(draws, name), rounded, marginals[name]).ravel()


def _farthest(name: str, marginals: Mapping[str, Marginal], draws: Draws) -> float:
    return float(np.abs(_column(draws, name) - marginals[name].mean).max())


def _pooled_ess(result: BackendResult, name: str, draws: int) -> float:
    """No quantile counts for more than the bulk or the tails do."""
    summary = result.parameters[name]
    return min(len(result.runs) * min(summary.ess_bulk or 1, summary.ess_tail or 1), draws)


def _shown_chains(chains: Floats) -> list[int]:
    """Those with the lowest and the highest draw and mean, where a fault would be, then any."""
    means = chains.mean(axis=1)
    extremes = [chains.min(axis=1).argmin(), chains.max(axis=1).argmax()]
    extremes += [means.argmin(), means.argmax()]
    return sorted(list(dict.fromkeys([*map(int, extremes), *range(len(chains))]))[:_CHAINS])


def _thinned(chains: Floats) -> Curve:
    """The lowest and the highest draw are always kept."""
    length = chains.shape[1]
    extremes = np.array([chains.argmin(), chains.argmax()]) % length
    kept = np.union1d(np.arange(0, length, max(length // _TRACE_DRAWS, 1)), extremes)
    return Curve(kept * 1.0, chains[:, kept][_shown_chains(chains)])


def _mixing(draws: Draws, name: str) -> Mixing:
    chains = _column(draws, name)
    ranks = curves.rank_histograms(chains)
    shown = Curve(ranks.x, ranks.y[_shown_chains(chains)])
    return Mixing(name, _thinned(chains), shown, curves.autocorrelation(chains))


def _start(draws: Draws, marginals: Mapping[str, Marginal]) -> Start | None:
    """Long enough to see the chains arrive, and then stay, unless they started there."""
    if draws.warmup is None or not draws.warmup.size:
        return None
    name, chains = draws.names[0], draws.warmup
    if not (burn_in := curves.burn_in(chains, marginals[name])):
        return None
    shown = max(3 * burn_in, _FEWEST_FIRST_DRAWS)
    if "pi" in marginals and "pi" not in draws.names:
        name, chains = "pi", inv_logit(chains)
    return Start(name, _thinned(chains[:, :shown]), chains.shape[1])


def _funnel(draws: Draws, sd_name: str, effect_names: Sequence[str]) -> Funnel | None:
    """Each draw shows the next group's effect, so that the funnel is that of them all."""
    position = {name: index for index, name in enumerate(draws.names)}
    columns = [position[name] for name in effect_names if name in position]
    if sd_name not in position or not columns:
        return None
    values = draws.values.reshape(-1, len(position))
    effects = values[np.arange(len(values)), np.resize(columns, len(values))]
    sds, shown = values[:, position[sd_name]], _spread_over(len(values))
    diverged = np.flatnonzero(draws.statistics.get("diverging", np.zeros(0)))
    return Funnel(Curve(effects[shown], sds[shown]), Curve(effects[diverged], sds[diverged]))


def _spread_over(count: int) -> list[int]:
    return list(np.linspace(0, count - 1, min(count, _SCATTER_POINTS), dtype=int))


def _pair(draws: Draws, fault: Finding) -> Curve | None:
    """Two parameters, standardised, whose correlation is not the reference's."""
    if fault.partner is None or fault.expected is None:
        return None
    columns = (_column(draws, name).ravel() for name in (fault.parameter, fault.partner))
    x, y = ((each - each.mean()) / (each.std() or 1.0) for each in columns)
    shown = _spread_over(len(x))
    return Curve(x[shown], y[shown])


def _block_gaps(
    result: BackendResult, marginals: Mapping[str, Marginal], fault: Finding
) -> BlockGaps | None:
    if not fault.members or fault.batch_means:  # the gradients' faults are not in the marginals
        return None
    statistic = "mean" if fault.feature == "location" else "sd"
    gaps = [
        (getattr(result.parameters[name], statistic) - getattr(marginals[name], statistic))
        / marginals[name].sd
        for name in fault.members
    ]
    counts, edges = np.histogram(gaps, "sqrt")
    return BlockGaps(Curve(edges, counts.astype(np.float64)), float(np.mean(gaps)))
