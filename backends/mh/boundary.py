"""The exact motion under a standard normal density, with walls where an sd would turn negative.

It is a rotation of point and momentum, and the momentum is reflected at a wall: Pakman and
Paninski (2014), "Exact Hamiltonian Monte Carlo for truncated multivariate Gaussians". Both keep
volume and are reversible.
"""

import math

from backends.mh.compiled import inlined, routine, use_widest_vectors
from backends.mh.groups import Groups
from backends.mh.metric import Metric
from backends.model import Floats


@routine
def rotate(point: Floats, momentum: Floats, cos: float, sin: float) -> None:
    use_widest_vectors()
    for k in range(len(point)):
        was = point[k]
        point[k] = cos * was + sin * momentum[k]
        momentum[k] = cos * momentum[k] - sin * was


@inlined
def reflect(
    groups: Groups | None, metric: Metric, point: Floats, momentum: Floats, time: float
) -> None:
    """Change the start so that `rotate` for this time ends where the motion with walls would."""
    if groups is None:
        return
    p, shared = len(groups.axes.centre), len(point) - len(metric.scale)
    x, v, elapsed = point[p:shared], momentum[p:shared], 0.0
    while True:
        # After a time t an sd's position is mean + a cos t + b sin t. No mean is negative, so
        # half a period passes before the same wall is met again unaided.
        soonest, wall = time - elapsed, -1
        for s in range(p, p + len(groups.sd_unit)):
            a, b = _along(metric, shared, s, x), _along(metric, shared, s, v)
            amplitude = math.sqrt(a * a + b * b)
            if amplitude > metric.mean[s]:
                hit = math.atan2(b, a) + math.acos(-metric.mean[s] / amplitude)
                if hit < soonest:
                    soonest, wall = hit, s
        if wall < 0:
            break
        rotate(x, v, math.cos(soonest), math.sin(soonest))
        elapsed += soonest
        squared_length = 0.0
        for k in range(p, shared):
            squared_length += metric.factor[k * shared + wall] ** 2
        twice = 2.0 * _along(metric, shared, wall, v) / squared_length
        for k in range(p, shared):
            momentum[k] -= twice * metric.factor[k * shared + wall]
    if elapsed:
        rotate(x, v, math.cos(elapsed), -math.sin(elapsed))


@inlined
def _along(metric: Metric, shared: int, s: int, last: Floats) -> float:
    """What the last of the shared coordinates add to position s."""
    total = 0.0
    for k in range(len(last)):
        total += last[k] * metric.factor[(shared - len(last) + k) * shared + s]
    return total
