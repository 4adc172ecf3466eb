"""The figures of `estimate`."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from compare.estimates.densities import Densities
from compare.judge.curves import Curve
from compare.records.estimates import Estimates
from compare.report.canvas import Drawing, colour, legend_beside, panels, render
from compare.report.estimates import posteriors


def draw_all(record: Estimates, densities: Densities) -> dict[str, bytes]:
    drawings: dict[str, Drawing] = {
        "errors": partial(_errors, record),
        "conjugate": partial(_densities, densities.conjugate),
        "predictive": partial(_predictive, record),
    }
    if densities.logit_normal:
        drawings["logit-normal"] = partial(_densities, densities.logit_normal)
    if record.prior_grid:
        drawings |= {"evidence": partial(_evidence, record), "priors": partial(_priors, record)}
    if record.frequentist.maximum_likelihood not in (None, 0, 1):
        drawings["sampling"] = partial(_sampling, record)
    return render(drawings)


def _sampling(record: Estimates) -> Figure:
    distributions = record.frequentist.sampling_distributions
    comparable = distributions[-1].trials <= 100 * distributions[0].trials
    figure, axes = panels(1, len(distributions), 3.0, sharex=comparable)
    for ax, each in zip(axes[0], distributions, strict=True):
        ax.stairs(each.shares, each.edges, fill=True, alpha=0.7, linewidth=0.8, ec=colour(0))
        ax.axvline(record.frequentist.maximum_likelihood, color="black", ls="--", linewidth=0.8)
        ax.set(title=f"N = {each.trials:,}", xlabel="estimate", ylabel="share of samples")
        ax.locator_params(nbins=5)
    return figure


def _errors(record: Estimates) -> Figure:
    errors = record.frequentist.errors
    rates = list(dict.fromkeys(each.rate for each in errors))
    figure, axes = panels(1, 3, 3.0, legend=["rate 0.05"], gridspec_kw={"wspace": 0.4})
    absolute, bias, squared = axes[0]
    for index, rate in enumerate(rates):
        own = [each for each in errors if each.rate == rate]
        sizes = np.array([each.trials for each in own])
        points: dict[str, Any] = {"marker": "o", "markersize": 3, "ls": "", "color": colour(index)}
        absolute.plot(sizes, [each.error for each in own], **points)
        bars = [2 * (each.bias_standard_error or 0) for each in own]
        bias.errorbar(sizes * 1.2 ** (index - 1), [each.bias for each in own], bars, **points)
        squared.plot(sizes, [e.mean_squared_error for e in own], label=f"rate {rate}", **points)
        squared.plot(sizes, [each.exact_mean_squared_error for each in own], color=colour(index))
    absolute.set(title="mean absolute error", yscale="log")
    bias.set(title="bias")
    squared.set(title="mean squared error", yscale="log")
    for ax in axes[0]:
        ax.set(xlabel="N", xscale="log")
        ax.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
        ax.minorticks_off()
    bias.axhline(0, color="0.6", linewidth=0.8)
    bias.locator_params(axis="y", nbins=5)
    legend_beside(squared)
    return figure


def _densities(curves_by_title: dict[str, dict[str, Curve]]) -> Figure:
    labels = next(iter(curves_by_title.values()))
    figure, axes = panels(1, len(curves_by_title), 3.0, legend=labels)
    for ax, (title, curves) in zip(axes[0], curves_by_title.items(), strict=True):
        for (label, curve), style in zip(curves.items(), ("-", "--", "-"), strict=False):
            layer = 3 if style == "--" else 2  # where curves coincide, both still show
            ax.plot(curve.x, curve.y, style, label=label, zorder=layer)
        ax.set(xlabel="pi", ylabel="density", ylim=(0, None))
        if len(curves_by_title) > 1:
            ax.set_title(title, loc="center")  # the left corner is for the axis's power of ten
        ax.locator_params(nbins=5)
    legend_beside(axes[0, -1])
    return figure


def _grid(record: Estimates) -> tuple[list[float], list[float]]:
    cells = record.prior_grid
    return sorted({cell.mu for cell in cells}), sorted({cell.sigma for cell in cells})


def _evidence(record: Estimates) -> Figure:
    figure, axes = panels(1, 3, 3.2, sharey=True, gridspec_kw={"wspace": 0.3, "right": 0.94})
    mus, sigmas = _grid(record)
    exact = np.reshape([cell.log_evidence for cell in record.prior_grid], (len(mus), -1)).T
    sampled = np.reshape([cell.monte_carlo.value for cell in record.prior_grid], (len(mus), -1)).T
    shared: dict[str, Any] = {"vmin": min(exact.min(), sampled.min()), "vmax": exact.max()}
    gap: dict[str, Any] = {"norm": "log", "cmap": "magma_r"}
    for ax, title, values, options in zip(
        axes[0],
        ("exact log evidence", "by Monte Carlo", "the gap between them"),
        (exact, sampled, np.maximum(np.abs(sampled - exact), 0.01)),
        (shared, shared, gap),
        strict=True,
    ):
        figure.colorbar(ax.pcolormesh(mus, sigmas, values, **options), ax=ax).minorticks_off()
        ax.set(title=title, xlabel="mu of the prior", xticks=mus[::2])
    axes[0, 0].set_ylabel("sigma of the prior")
    return figure


def _priors(record: Estimates) -> Figure:
    figure, ((ax,),) = panels(1, 1, 3.0, legend=["observed rate"])
    mus, sigmas = _grid(record)
    for index, sigma in enumerate([sigmas[0], sigmas[1], sigmas[4], sigmas[-1]]):
        means, sds = np.array([(c.mean, c.sd) for c in record.prior_grid if c.sigma == sigma]).T
        at = np.add(mus, 0.06 * (index - 1.5))
        ax.errorbar(at, means, 2 * sds, marker="o", markersize=3, label=f"sigma {sigma}")
    if (estimate := record.frequentist.maximum_likelihood) is not None:
        ax.axhline(estimate, color="black", linestyle="--", linewidth=0.8, label="observed rate")
    ax.set(xlabel="mu of the prior", ylabel="posterior mean of pi")
    legend_beside(ax)
    return figure


def _predictive(record: Estimates) -> Figure:
    models, future = posteriors(record), record.predictive.future
    figure, axes = panels(1, len(models), 3.0, legend=["posterior"], sharey=True)
    edges = np.arange(future + 2) - 0.5
    for ax, (title, model) in zip(axes[0], models.items(), strict=True):
        ax.stairs(model.prior_predictive, edges, fill=True, alpha=0.5, label="prior")
        ax.stairs(model.posterior_predictive, edges, fill=True, alpha=0.5, label="posterior")
        ax.set(title=title if len(models) > 1 else "", xlabel=f"successes in the next {future}")
        ax.locator_params(axis="x", integer=True)
    axes[0, 0].set_ylabel("chance")
    legend_beside(axes[0, -1])
    return figure
