"""The priors in one form that kernels can evaluate. At a distance d from its location,

    log density = -precision d**2 / 2 - rate |d| - power log(1 + d**2 / width) + a constant.

A prior on an sd is the same function, of a positive argument.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from backends.mh.compiled import inlined
from backends.model import Floats
from backends.priors import Prior


class Shape(NamedTuple):
    location: float = 0.0
    precision: float = 0.0
    rate: float = 0.0
    power: float = 0.0
    width: float = 1.0


def _student_t(nu: float, mu: float, sigma: float) -> Shape:
    return Shape(mu, power=(nu + 1) / 2, width=nu * sigma**2)


_FAMILIES: dict[str, Callable[..., Shape]] = {
    "flat": Shape,
    "normal": lambda mu, sigma: Shape(mu, precision=sigma**-2),
    "student_t": _student_t,
    "cauchy": lambda mu, sigma: _student_t(1.0, mu, sigma),
    "halfnormal": lambda sigma: Shape(precision=sigma**-2),
    "halfstudent_t": lambda nu, sigma: _student_t(nu, 0.0, sigma),
    "halfcauchy": lambda sigma: _student_t(1.0, 0.0, sigma),
    "exponential": lambda rate: Shape(rate=rate),
}


def shape_of(prior: Prior) -> Shape:
    if prior.family not in _FAMILIES:
        raise NotImplementedError(f"it does not take the prior {prior} in this model")
    return _FAMILIES[prior.family](*map(float, prior.arguments))


def shapes_of(priors: Sequence[Prior]) -> Floats:
    """One row for each."""
    return np.reshape([shape_of(prior) for prior in priors], (-1, len(Shape._fields)))


@inlined
def shape_at(shapes: Floats, row: int) -> Shape:
    return Shape(shapes[row, 0], shapes[row, 1], shapes[row, 2], shapes[row, 3], shapes[row, 4])


@inlined
def log_prior(prior: Shape, x: float) -> float:
    distance = abs(x - prior.location)
    total = -(0.5 * prior.precision * distance + prior.rate) * distance
    if prior.power:
        total -= prior.power * math.log1p(distance**2 / prior.width)
    return total


@inlined
def local_precision(prior: Shape, x: float) -> float:
    """Of the normal density with the prior's location, and its gradient at x, `rate` aside.

    Unlike the curvature, it stays positive in a heavy tail.
    """
    return prior.precision + 2.0 * prior.power / (prior.width + (x - prior.location) ** 2)


@inlined
def prior_gradient(prior: Shape, x: float) -> float:
    distance = x - prior.location
    return -local_precision(prior, x) * distance - math.copysign(prior.rate, distance)
