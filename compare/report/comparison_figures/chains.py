"""How the chains move."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from compare.report.canvas import legend_of, panels
from compare.report.comparison_figures.scene import Scene

_ROW_HEIGHT = 0.72  # of the space from one backend's row to the next


def warmup(scene: Scene) -> Figure | None:
    starts = {label: data.start for label, data in scene.backends.items() if data.start}
    if not starts:
        return None
    figure, axes = panels(len(starts), 1, 0.5 + 2.0 * len(starts))
    for (ax,), (label, start) in zip(axes, starts.items(), strict=True):
        exact = scene.case.reference.parameters[start.parameter]
        ax.axhspan(exact.lower, exact.upper, color="0.88", linewidth=0)
        ax.plot(start.trace.x, start.trace.y.T, linewidth=0.8)
        ax.set(title=scene.name(label, 80), ylabel=scene.title(start.parameter, 24), xmargin=0)
        ax.set_xlabel(f"iteration, of {start.warmup:,} in warm-up", loc="right")
    return figure


def traces(scene: Scene) -> Figure | None:
    """The backends are rows within two axes: axes of their own would take twice as long to draw."""
    mixing = {label: data.mixing for label, data in scene.backends.items() if data.mixing}
    if not mixing:
        return None
    layout: dict[str, Any] = {"width_ratios": (3, 1), "gridspec_kw": {"wspace": 0.12}}
    figure, ((trace, ranks),) = panels(1, 2, 0.9 + 1.05 * len(mixing), left=1.0, **layout)
    most = max(2, *(math.ceil(each.ranks.y.max()) for each in mixing.values()))
    value_ticks, share_ticks = dict[float, str](), dict[float, str]()
    for row, (label, each) in enumerate(mixing.items()):
        low, high = each.trace.y.min(), each.trace.y.max()
        for ax in (trace, ranks):
            ax.set_prop_cycle(None)  # each row's chains take the same colours
            ax.spines.left.set_visible(False)
        trace.plot(each.trace.x, _in_row(each.trace.y.T, low, high, row), linewidth=0.4, alpha=0.7)
        title = f"{scene.name(label)}: {scene.title(each.parameter)}"
        trace.text(0, _ROW_HEIGHT + 0.04 - row, title, fontsize=10)
        rounded = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [tick for tick in rounded if low <= tick <= high]
        value_ticks |= {_in_row(tick, low, high, row): f"{tick:.10g}" for tick in ticks or [low]}

        shares = np.vstack([each.ranks.y.T, each.ranks.y.T[-1]])
        ranks.plot(each.ranks.x, _in_row(shares, 0, most, row), drawstyle="steps-post", lw=0.8)
        share_ticks |= {_in_row(share, 0, most, row): str(share) for share in (1, most)}
    for ax, labels in ((trace, value_ticks), (ranks, share_ticks)):
        ax.set_yticks(list(labels), labels.values())
        ax.set(ylim=(0.95 - len(mixing), _ROW_HEIGHT + 0.02), xmargin=0)
    trace.set_xlabel("draw")
    trace.locator_params(axis="x", nbins=5)
    ranks.set_title("share of ranks (1 is even)")
    ranks.set_xticks([0, 1], ["low", "high"])
    return figure


def _in_row(values: Any, low: float, high: float, row: int) -> Any:
    return _ROW_HEIGHT * (values - low) / ((high - low) or 1) - row


def autocorrelation(scene: Scene) -> Figure | None:
    mixing = {label: data.mixing for label, data in scene.backends.items() if data.mixing}
    if not mixing:
        return None
    names = {each.parameter for each in mixing.values()}
    figure, ((ax,),) = panels(1, 1, 2.4, legend=scene.names(mixing))
    ax.axhline(0, color="0.6", linewidth=0.8)
    for label, each in mixing.items():
        curve = each.autocorrelation
        ax.plot(curve.x, curve.y, color=scene.colour(label), label=scene.name(label))
    subject = scene.title(names.pop()) if len(names) == 1 else "the parameters traced above"
    ax.set(title=f"autocorrelation of {subject}", xlabel="lag", xmargin=0, yticks=[0, 0.5, 1])
    lags = [each.autocorrelation.x[-1] for each in mixing.values()]
    if max(lags) > 5 * min(lags):  # or one slow sampler would squeeze the others into a line
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xlim(0, max(lags))
    else:
        ax.locator_params(axis="x", nbins=5, integer=True, steps=[1, 2, 5, 10])
    legend_of(figure, [ax])
    return figure
