"""What each backend's draws cost. One backend alone has nothing to be drawn against."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from compare.report import numbers
from compare.report.answer import ess_per_second, is_ranked, seconds_to_error
from compare.report.canvas import label_margin, legend_of, panels
from compare.report.comparison_figures.scene import Scene


def _decades(axis: Any, low: float, high: float, written: Callable[[float], str]) -> None:
    """A log axis for values that are plotted as their log10, which is far quicker to draw."""
    first = math.floor(low)
    last = max(high, first + 1)
    powers = range(first, math.floor(last) + 1, 1 + int(last - first) // 7)
    axis.set_ticks(powers, [written(10.0**power) for power in powers])
    axis.axes.set(**{f"{axis.axis_name}lim": (first, last + 0.06 * (last - first))})
    axis.grid(color="0.92")


def _plain(value: float) -> str:
    return f"{value:,.0f}" if 1 <= value < 1e10 else f"{value:g}"


def _duration(seconds: float) -> str:
    return f"{_plain(seconds)} s" if seconds >= 1 else f"{1000 * seconds:g} ms"


def ess_a_second(scene: Scene) -> Figure | None:
    case = scene.case
    timed = {label: r for label, r in case.backends.items() if ess_per_second(r)}
    if len(timed) < 2:
        return None
    titles = [scene.name(label) for label in timed]
    figure, ((ax,),) = panels(1, 1, 1.0 + 0.3 * len(timed), label_margin(titles))
    spans = np.log10([result.ess_per_second_range or () for result in timed.values()])
    for row, (label, result) in enumerate(timed.items()):
        speed, shade, text = result.ess_per_second or 1.0, scene.colour(label), ""
        if not is_ranked(result, case):
            text = f" ({result.verdict})"
        ax.plot(spans[row], [row, row], color=shade)
        ax.plot(np.log10(speed), row, "o", color=shade, markerfacecolor="white" if text else shade)
        at = spans[row, 1], row
        ax.annotate(numbers.rough(speed) + text, at, (7, -3), textcoords="offset points")
    ax.set_yticks(range(len(timed)), titles)
    ax.set(xlabel="effective draws a second", ylim=(len(timed) - 0.5, -0.5))
    _decades(ax.xaxis, spans.min() - 0.1, spans.max() + 0.2 * np.ptp(spans) + 0.3, _plain)
    return figure


def error_against_seconds(scene: Scene) -> Figure | None:
    case = scene.case
    points = {
        label: (seconds_to_error(result), abs(result.error.sds), result.error.mcse)
        for label, result in case.backends.items()
        if result.error and result.error.sds and seconds_to_error(result)
    }
    if len(points) < 2:
        return None
    figure, ((ax,),) = panels(1, 1, 3.0, legend=[*scene.names(points), "tolerance"])
    for label, (seconds, error, mcse) in points.items():
        x, y, shade = math.log10(seconds), math.log10(error), scene.colour(label)
        ax.plot([x, x], np.log10([max(error - mcse, error / 100), error + mcse]), color=shade)
        marker = "^" if case.backends[label].approximate else "o"
        ax.plot(x, y, marker, color=shade, label=scene.name(label), clip_on=False)
    times, errors, _ = np.transpose(list(points.values()))
    if case.tolerance:
        errors = np.append(errors, case.tolerance)
        ax.axhline(math.log10(case.tolerance), color="black", ls="--", lw=0.8, label="tolerance")
    _decades(ax.xaxis, np.log10(times.min()), np.log10(times.max()), _duration)
    _decades(ax.yaxis, np.log10(errors.min()) - 0.1, np.log10(errors.max()) + 0.2, _plain)
    ax.set(xlabel="sampling time", ylabel="error, in posterior sds")
    legend_of(figure, [ax])
    return figure
