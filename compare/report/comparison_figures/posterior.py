"""The posterior, and each backend's draws against it."""

from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from backends.model import Floats
from compare.report.canvas import label_margin, legend_of, literal, panels, wrapped_panels
from compare.report.comparison_figures.scene import Scene
from compare.report.parameter_tables import COMPARED_PARAMETERS, best_posterior
from compare.report.parameters import is_one_rate, shown_parameters, terms

_NAMED_GROUPS, _DRAWN_GROUPS = 20, 300
_WIDE_TICKS = (-1000, -100, -30, -10, 0, 10, 30, 100, 1000)


def densities(scene: Scene) -> Figure | None:
    drawn = {name for data in scene.backends.values() for name in data.histograms}
    names = [name for name in scene.densities if name in drawn]
    if not names:
        return None
    legend = [*scene.names(scene.backends), *scene.densities[names[0]]]
    figure, axes = wrapped_panels(len(names), 2.6 if len(names) < 3 else 1.9, legend)
    for ax, name in zip(axes, names, strict=True):
        for label, data in scene.backends.items():
            if bars := data.histograms.get(name):
                steps = np.repeat(bars.x, 2), np.pad(np.repeat(bars.y, 2), 1)
                ax.plot(*steps, color=scene.colour(label), label=scene.name(label), linewidth=1)
        curves = scene.densities[name]
        for (label, curve), style in zip(curves.items(), ("-", "--", ":"), strict=False):
            ax.plot(curve.x, curve.y, ":" if label == "prior" else style, color="k", label=label)
        ax.set(xlabel=scene.folded_title(name, 26), yticks=[], ylim=(0, None))
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_ylabel("density")
    legend_of(figure, axes)
    return figure


def cdf_gaps(scene: Scene) -> Figure | None:
    drawn = {name for data in scene.backends.values() for name in data.cdf_gaps}
    names = [name for name in scene.selection.cdfs if name in drawn]
    if not names:
        return None
    figure, axes = wrapped_panels(len(names), 2.3, scene.names(scene.backends))
    levels = (0.01, 0.5, 0.99) if len(names) > 2 else (0.01, 0.1, 0.5, 0.9, 0.99)
    for ax, name in zip(axes, names, strict=True):
        ax.axhspan(-scene.band, scene.band, color="0.9", linewidth=0)
        for label, data in scene.backends.items():
            if gap := data.cdf_gaps.get(name):
                ax.plot(gap.x, gap.y, color=scene.colour(label), label=scene.name(label))
        low, high = ax.get_ylim()
        ax.set_ylim(min(low, -1.5 * scene.band), max(high, 1.5 * scene.band))
        if high - low > 10 * scene.band:  # or the band would shrink to a line
            ax.set_yscale("asinh", linear_width=scene.band)
            ticks = [tick for tick in _WIDE_TICKS if low <= tick <= high]
            ax.set_yticks(ticks, map(str, ticks))
            ax.minorticks_off()
        ax.set_xticks(list(map(NormalDist().inv_cdf, levels)), [f"{p:.0%}" for p in levels])
        title = "pi" if is_one_rate(scene.case) else scene.folded_title(name, 26)
        ax.set_title(title, fontsize=9)
        ax.set(xlabel="quantile of the posterior", xmargin=0)
    axes[0].set_ylabel("CDF gap, in Monte Carlo errors")
    legend_of(figure, axes)
    return figure


def intervals(scene: Scene) -> Figure | None:
    case = scene.case
    results = {label: case.backends[label] for label in scene.backends}
    names = shown_parameters(case, COMPARED_PARAMETERS)
    if not results or names == scene.selection.densities:  # which say the same, and more
        return None
    titles = [scene.title(name) for name in names]
    height = 1.1 + (0.16 + 0.045 * len(results)) * len(names)
    figure, ((ax,),) = panels(1, 1, height, label_margin(titles), scene.names(results))
    exact = [case.reference.parameters[name] for name in names]

    def in_sds(summaries: list[Any], field: str) -> Floats:
        pairs = zip(summaries, exact, strict=True)
        return np.array([(getattr(s, field, np.nan) - e.mean) / e.sd for s, e in pairs])

    rows, low = np.arange(len(names)), in_sds(exact, "lower")
    ax.barh(rows, in_sds(exact, "upper") - low, left=low, height=0.85, color="0.9")
    ax.axvline(0, color="0.5", linewidth=0.8)
    for index, (label, result) in enumerate(results.items()):
        theirs, shade = [result.parameters.get(name) for name in names], scene.colour(label)
        at = rows + 0.7 * ((index + 0.5) / len(results) - 0.5)
        ax.hlines(at, in_sds(theirs, "lower"), in_sds(theirs, "upper"), color=shade)
        ax.plot(in_sds(theirs, "mean"), at, "o", markersize=3, color=shade, label=scene.name(label))
    ax.set_yticks(rows, titles)
    ax.use_sticky_edges = False
    ax.set(xlabel="posterior sds from the reference's mean", ylim=(len(names) - 0.5, -0.5))
    legend_of(figure, [ax])
    return figure


def groups(scene: Scene) -> Figure | None:
    """A caterpillar plot for each column of each term."""
    posterior, _ = best_posterior(scene.case)
    columns = [
        (
            term,
            column,
            [name for name in term.effects[index :: len(term.columns)] if name in posterior],
        )
        for term in terms(scene.case)
        for index, column in enumerate(term.columns)
    ]
    columns = [(term, column, names) for term, column, names in columns if names]
    if not columns:
        return None
    named = any(len(names) <= _NAMED_GROUPS for *_, names in columns)
    room: dict[str, Any] = {"left": 1.3, "gridspec_kw": {"wspace": 0.55}} if named else {}
    figure, axes = wrapped_panels(len(columns), 2.7, **room)
    for ax, (term, column, names) in zip(axes, columns, strict=True):
        ordered = sorted(names, key=lambda name: posterior[name].mean)
        rows = np.linspace(0, len(names) - 1, min(len(names), _DRAWN_GROUPS), dtype=int)
        shown = [posterior[ordered[row]] for row in rows]
        ax.hlines(rows, [s.lower for s in shown], [s.upper for s in shown], color="0.75", lw=1)
        ax.plot([s.mean for s in shown], rows, ".", color="black", markersize=3)
        ax.axvline(0, color="0.5", linewidth=0.8)
        if len(names) <= _NAMED_GROUPS:
            levels = (
                n.removeprefix(f"{term.group}[").removesuffix(f", {column}]") for n in ordered
            )
            ax.set_yticks(rows, [literal(_closed(level), 14) for level in levels], fontsize=8)
        else:
            ax.set(yticks=[], ylabel=f"{len(names):,} groups")
        ax.set(title=literal(f"{column} by {term.group}", 32), xlabel="effect on the log-odds")
        ax.locator_params(axis="x", nbins=5)
    return figure


def _closed(level: str) -> str:
    """Less the bracket that closed the parameter's name."""
    return level if "[" in level else level.removesuffix("]")
