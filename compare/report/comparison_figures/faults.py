"""The faults that no one parameter's density would show."""

import math

import numpy as np
from matplotlib.figure import Figure

from compare.report.canvas import literal, plain_log_labels, wrapped_panels
from compare.report.comparison_figures.scene import Scene
from compare.report.parameters import fault_of

_ELLIPSE_RADIUS = math.sqrt(-2 * math.log(0.1))  # holds 90% of a bivariate normal


def dependence(scene: Scene) -> Figure | None:
    pairs = {label: data.pair for label, data in scene.backends.items() if data.pair}
    if not pairs:
        return None
    figure, axes = wrapped_panels(len(pairs), 3.2)
    angles = np.linspace(0, 2 * np.pi, 100)
    for ax, (label, pair) in zip(axes, pairs.items(), strict=True):
        fault, shade = scene.case.backends[label].finding, scene.colour(label)
        assert fault is not None
        ax.plot(pair.x, pair.y, ".", markersize=2, alpha=0.25, color=shade)
        for whose, correlation, line in (
            ("draws", fault.observed, shade),
            ("posterior", fault.expected, "black"),
        ):
            if correlation is not None:
                # Two cosines that lag by an angle have its cosine for their correlation.
                lag = math.acos(min(max(correlation, -1), 1))
                x, y = _ELLIPSE_RADIUS * np.cos([angles, angles + lag])
                ax.plot(x, y, color=line, label=f"{whose}: correlation {correlation:.2f}")
        ax.set(title=scene.name(label), xlim=(-4, 4), ylim=(-4, 5.5), yticks=[-2, 0, 2], aspect=1)
        ax.set_xlabel(f"{scene.title(fault.parameter, 28)}, standardised")
        ax.set_ylabel(f"{scene.title(str(fault.partner), 28)}, standardised")
        ax.legend(loc="upper left", fontsize=8)
    return figure


def pooled(scene: Scene) -> Figure | None:
    blocks = {label: data.block for label, data in scene.backends.items() if data.block}
    if not blocks:
        return None
    figure, axes = wrapped_panels(len(blocks), 2.3)
    for ax, (label, block) in zip(axes, blocks.items(), strict=True):
        fault, shade = scene.case.backends[label].finding, scene.colour(label)
        assert fault is not None
        ax.stairs(block.histogram.y, block.histogram.x, fill=True, color=shade, alpha=0.4)
        ax.axvline(0, color="black", ymax=0.8, label="correct")
        ax.axvline(block.average, color=shade, ymax=0.8, label=f"average, {block.average:+.2g}")
        statistic = "mean" if fault.feature == "location" else "sd"
        ax.set(title=scene.name(label), ylabel=literal(fault.parameter, 30))
        ax.set(xlabel=f"gap in each {statistic}, in posterior sds")
        ax.set_ylim(0, 1.3 * block.histogram.y.max())  # room for the legend
        ax.locator_params(axis="x", nbins=5)
        ax.locator_params(axis="y", nbins=4, integer=True)
        ax.legend(loc="upper center", ncols=2, fontsize=8)
    return figure


def gradients(scene: Scene) -> Figure | None:
    """A fault that the gradient of the log density found, which may show in no marginal."""
    found = {label: fault_of(result) for label, result in scene.case.backends.items()}
    faults = {label: fault for label, fault in found.items() if fault and fault.batch_means}
    if not faults:
        return None
    figure, axes = wrapped_panels(len(faults), 2.4, left=0.9, gridspec_kw={"wspace": 0.35})
    for ax, (label, fault) in zip(axes, faults.items(), strict=True):
        ax.plot(fault.batch_means, "o", markersize=3, color=scene.colour(label))
        ax.axhline(0, color="black")
        subject = " and ".join(scene.title(n, 24) for n in (fault.parameter, fault.partner) if n)
        ax.set_title(f"{scene.name(label)}\n{fault.feature} of {subject}", fontsize=8)
        ax.set(xlabel="stretches of the chains", xticks=[], ylabel="0 if correct")
        ax.locator_params(axis="y", nbins=5)
    return figure


def funnel(scene: Scene) -> Figure | None:
    funnels = {label: data.funnel for label, data in scene.backends.items() if data.funnel}
    if not (funnels and scene.selection.funnel):
        return None
    sd, _ = scene.selection.funnel
    figure, axes = wrapped_panels(len(funnels), 2.4, sharex=True, sharey=True)
    for ax, (label, each) in zip(axes, funnels.items(), strict=True):
        ax.plot(each.draws.x, each.draws.y, ".", markersize=1.5, alpha=0.4, c=scene.colour(label))
        ax.plot(each.divergences.x, each.divergences.y, "x", color="black", markersize=4)
        ax.axhline(scene.case.reference.parameters[sd].lower, color="0.3", linestyle="--")
        ax.set(title=scene.name(label, 32), xlabel="group effects", yscale="log")
        ax.tick_params(labelbottom=True)
    axes[0].set_ylabel(scene.title(sd))
    plain_log_labels(axes[0].yaxis)
    return figure
