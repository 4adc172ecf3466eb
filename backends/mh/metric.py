"""The metric: the map from a nearly standard normal point to a position, and the chain rule."""

from typing import NamedTuple

from backends.mh.compiled import inlined, part, use_widest_vectors
from backends.mh.elementary import exp
from backends.mh.linear import add_dots, add_rows, assign, fill
from backends.model import Floats


class Metric(NamedTuple):
    """A point is [shared, own]: the coefficients, sds and correlations, then one for each effect.

    Its position is `mean + [shared @ factor, shift + exp(stretch) * scale * own]`, where
    `[shift, stretch]` is the sds' and correlations' part of `shared`, times `trend`. The matrices
    are flat, and `trend` is empty where it would not pay.
    """

    mean: Floats
    factor: Floats
    scale: Floats
    trend: Floats


@inlined
def fill_position(metric: Metric, p: int, point: Floats, position: Floats, room: Floats) -> float:
    """Return the log Jacobian. There are p coefficients, and `room` keeps [shift, exp(stretch)]."""
    use_widest_vectors()
    effects, total = len(metric.scale), 0.0
    shared = len(point) - effects
    assign(position[:shared], metric.mean)
    add_rows(position[:shared], metric.factor, point[:shared])
    noise, own, mean = position[shared:], point[shared:], metric.mean[shared:]
    if len(metric.trend):
        fill(room, 0.0)
        add_rows(room, metric.trend, point[p:shared])
        shift, stretch = part(room, 0, effects), part(room, 1, effects)
        for j in range(effects):
            total += stretch[j]
            stretch[j] = exp(min(stretch[j], 700.0)) * metric.scale[j]
        for j in range(effects):
            noise[j] = mean[j] + shift[j] + stretch[j] * own[j]
    else:
        for j in range(effects):
            noise[j] = mean[j] + metric.scale[j] * own[j]
    return total


@inlined
def fill_point_gradient(
    metric: Metric, p: int, point: Floats, d_position: Floats, gradient: Floats, room: Floats
) -> None:
    """The chain rule for `fill_position`."""
    use_widest_vectors()
    effects = len(metric.scale)
    shared = len(point) - effects
    fill(gradient[:shared], 0.0)
    add_dots(gradient[:shared], metric.factor, d_position[:shared])
    d_noise, own, d_own = d_position[shared:], point[shared:], gradient[shared:]
    if len(metric.trend):
        stretch = part(room, 1, effects)
        for j in range(effects):
            d_own[j] = stretch[j] * d_noise[j]
            stretch[j] = d_own[j] * own[j] + 1.0
        assign(part(room, 0, effects), d_noise)
        add_dots(gradient[p:shared], metric.trend, room)
    else:
        for j in range(effects):
            d_own[j] = metric.scale[j] * d_noise[j]
