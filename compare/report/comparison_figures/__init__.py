"""The figures of `run` and `check`."""

from functools import partial

from compare.report.canvas import render
from compare.report.comparison_figures import chains, faults, posterior, speed
from compare.report.comparison_figures.scene import Scene
from compare.report.comparison_figures.selection import select

__all__ = ["Scene", "draw_all", "select"]

# Each gives None where it has nothing to show.
_FIGURES = {
    "groups": posterior.groups,
    "posterior": posterior.densities,
    "ecdf": posterior.cdf_gaps,
    "intervals": posterior.intervals,
    "dependence": faults.dependence,
    "pooled": faults.pooled,
    "gradients": faults.gradients,
    "funnel": faults.funnel,
    "warmup": chains.warmup,
    "traces": chains.traces,
    "autocorrelation": chains.autocorrelation,
    "speed": speed.ess_a_second,
    "error": speed.error_against_seconds,
}


def draw_all(scene: Scene) -> dict[str, bytes]:
    return render({name: partial(draw, scene) for name, draw in _FIGURES.items()})
