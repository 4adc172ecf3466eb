"""The figures of `sweep`."""

from collections import defaultdict
from functools import partial
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from compare.records.plan import PlanResults
from compare.report.answer import seconds_to_error
from compare.report.canvas import colour, legend_beside, literal, panels, plain_log_labels, render

_MARKERS = "os^Dv"  # one for each kind of hardware
_LINE_STYLES: tuple[Any, ...] = ("--", ":", "-.", "-")


def draw_all(results: PlanResults) -> dict[str, bytes]:
    return render({"size": partial(_size, results), "error": partial(_error, results)})


def _marker(results: PlanResults, hardware: str | None) -> str:
    kinds = sorted({rank.hardware for case in results.cases for rank in case.ranking})
    return _MARKERS[kinds.index(hardware) % len(_MARKERS)] if hardware in kinds else "o"


def _backend_keys(results: PlanResults) -> dict[str, Line2D]:
    return {
        literal(label): Line2D([], [], color=colour(index), marker="o")
        for index, label in enumerate(results.verdicts)
    }


def _size(results: PlanResults) -> Figure | None:
    """A panel for each kind of model, with a line through the cases that differ only in size."""
    lines: dict[str, dict[Any, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for case in results.cases:
        data = case.data
        kind = "groups" if data.groups else "regression" if data.predictors else "one rate"
        terms = tuple(tuple(term.columns) for term in data.terms)
        alike = data.predictors, terms, next(iter(data.priors.values())), case.settings["draws"]
        for rank in case.ranking:
            size = data.groups or max(data.trials, 1)
            lines[kind][rank.backend, rank.hardware, alike].append((size, rank.ess_per_second))
    if not lines:
        return None

    counts = sorted({case.data.predictors for case in results.cases} - {0})
    styles = dict(zip(counts, cycle(_LINE_STYLES))) if len(counts) > 1 else {}
    keys = _backend_keys(results)
    for count, style in styles.items():
        keys[f"predictors: {count}"] = Line2D([], [], color="grey", linestyle=style)
    figure, axes = panels(
        1, len(lines), 3.6, sharey=True, legend=keys, gridspec_kw={"wspace": 0.15}
    )
    for ax, (kind, own) in zip(axes[0], lines.items(), strict=True):
        for (label, hardware, (predictors, *_)), points in own.items():
            ax.plot(
                *zip(*sorted(points), strict=True),
                marker=_marker(results, hardware),
                markersize=4,
                linestyle=styles.get(predictors, "-"),
                color=colour(list(results.verdicts).index(label)),
            )
        xlabel = "groups" if kind == "groups" else "observations"
        ax.set(title=kind, xlabel=xlabel, xscale="log", yscale="log")
        plain_log_labels(ax.xaxis)
    plain_log_labels(axes[0, 0].yaxis)
    axes[0, 0].set_ylabel("effective draws a second")
    legend_beside(axes[0, -1], list(keys.values()), list(keys))
    return figure


def _error(results: PlanResults) -> Figure | None:
    points = [
        (index, result, abs(result.error.sds))
        for case in results.cases
        for index, result in enumerate(case.backends[label] for label in results.verdicts)
        if result.error and result.error.sds
    ]
    if not points:
        return None
    keys = _backend_keys(results)
    figure, ((ax,),) = panels(1, 1, 3.6, legend=keys)
    for index, result, error in points:
        ax.plot(
            seconds_to_error(result),
            error,
            _marker(results, result.runs[0].hardware),
            markersize=5,
            color=colour(index),
            fillstyle="full" if result.verdict == "agrees" else "none",
        )
    ax.set(
        xlabel="seconds of sampling", ylabel="error, in posterior sds", xscale="log", yscale="log"
    )
    plain_log_labels(ax.xaxis)
    plain_log_labels(ax.yaxis)
    legend_beside(ax, list(keys.values()), list(keys))
    return figure
