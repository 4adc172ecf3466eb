"""A term of several columns: its factor A = diag(sd) L, and the LKJ prior.

As in Stan, a correlation's coordinate y is the atanh of a canonical partial correlation. Row r of
L has length 1: its entry c takes the share tanh(y) of the length that those before it have left.
Under LKJ(eta) the y are independent, with density sech(y)**(2 eta + k - 2 - c) for k columns.
"""

import math
from typing import NamedTuple

from backends.mh.compiled import routine
from backends.mh.levels import Levels, correlated_effects, correlated_gradient
from backends.model import Floats


class Correlated(NamedTuple):
    """The prior's eta, and one chain's working space."""

    eta: float
    cholesky: Floats
    factor: Floats
    d_factor: Floats
    room: Floats


@routine
def _pair(c: int, r: int, k: int) -> int:
    """Its place in row order of the upper triangle."""
    return c * (2 * k - c - 1) // 2 + r - c - 1


@routine
def _fill_factors(work: Correlated, sds: Floats, y: Floats) -> float:
    """Return the log prior of y."""
    k, total = len(sds), 0.0
    for r in range(k):
        left = 1.0
        for c in range(r):
            sech = 1.0 / math.cosh(y[_pair(c, r, k)])
            work.cholesky[r * k + c] = left * math.tanh(y[_pair(c, r, k)])
            left *= sech
            total += (2.0 * work.eta + k - 2 - c) * math.log(sech)
        work.cholesky[r * k + r] = left
        for c in range(r + 1):
            work.factor[r * k + c] = sds[r] * work.cholesky[r * k + c]
    return total


@routine
def fill_effects(
    work: Correlated | None, levels: Levels, sds: Floats, y: Floats, correlations: Floats, u: Floats
) -> float:
    """Fill in the effects u and the correlations. `work` is None if no term has several columns."""
    if work is None:
        return 0.0
    k, total = len(sds), _fill_factors(work, sds, y)
    for r in range(k):
        for c in range(r):
            entry = 0.0
            for m in range(c + 1):
                entry += work.cholesky[r * k + m] * work.cholesky[c * k + m]
            correlations[_pair(c, r, k)] = entry
    return total + correlated_effects(levels, work.factor, k, u, work.room)


@routine
def fill_gradient(
    work: Correlated | None,
    levels: Levels,
    sds: Floats,
    y: Floats,
    gradients: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """The chain rule for `fill_effects`."""
    if work is None:
        return
    k, (d_sds, d_y, d_noise, d_u) = len(sds), gradients
    _fill_factors(work, sds, y)
    correlated_gradient(levels, work.factor, k, d_u, d_noise, work.d_factor, work.room)
    for r in range(k):
        # y moves entry c through its tanh, and the later entries of the row through its sech.
        length = work.cholesky[r * k + r]
        later = work.d_factor[r * k + r] * length
        for c in range(r - 1, -1, -1):
            pair, d_entry = _pair(c, r, k), work.d_factor[r * k + c]
            tanh, cosh = math.tanh(y[pair]), math.cosh(y[pair])
            d_y[pair] = sds[r] * (d_entry * length / cosh - tanh * later)
            d_y[pair] -= (2.0 * work.eta + k - 2 - c) * tanh
            later += d_entry * work.cholesky[r * k + c]
            length *= cosh
        d_sds[r] = later
