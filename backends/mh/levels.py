"""One term's effects from nearly standard normal noise e, level by level, and the chain rule back.

Write a level's effects as u = A z, with z standard normal under the prior and A = diag(sd) L. If
its log likelihood were b'u - u'Hu / 2, then z would be normal with precision I + A'HA = R R' and
mean (R R')^-1 A'b. So

    v = R^-1 A'b,   z = R'^-1 (v + e),   u = A z,

and the log density gains -z'z / 2 from the prior and -log det R from the Jacobian. A level with
no data is non-centred, and one with much is centred, so neither makes a funnel: the partial
non-centring of Papaspiliopoulos, Roberts and Skold (2007).

Each d_name is the gradient in that name. That of the Cholesky factor R follows Murray (2016),
"Differentiation of the Cholesky decomposition". With M the symmetric matrix whose lower triangle
is that of (v + e) d_e' + d_e v' + I:

    d_e = R^-1 (A'd_u - z),   y = R'^-1 d_e,   d_b = A y,   d_A = d_u z' + b y' - H A R'^-1 M R^-1.
"""

import math
from typing import NamedTuple

from backends.mh.compiled import inlined, part, routine, use_widest_vectors
from backends.mh.elementary import log
from backends.mh.linear import add_scaled, assign, dot, fill
from backends.model import Floats


class Levels(NamedTuple):
    """A term's share of the arrays. Each entry of a vector or matrix runs over all the levels."""

    information: Floats  # H
    score: Floats  # b
    noise: Floats  # e
    root: Floats  # R, with the reciprocals of its diagonal


@inlined
def scalar_effects(levels: Levels, sd: float, effects: Floats, with_density: bool) -> float:
    """For a term of one column, in one pass."""
    use_widest_vectors()
    information, score, noise, root = levels
    total = 0.0
    for j in range(len(effects)):
        root[j] = 1.0 / math.sqrt(1.0 + information[j] * sd**2)
        z = root[j] * (root[j] * sd * score[j] + noise[j])
        effects[j] = sd * z
        total -= 0.5 * z * z
    if with_density:
        for j in range(len(effects)):
            total += log(root[j])
    return total


@inlined
def scalar_gradient(levels: Levels, sd: float, gradient: Floats, d_noise: Floats) -> float:
    """`gradient` comes in as d_u and leaves as d_b. Return d_sd."""
    use_widest_vectors()
    information, score, noise, root = levels
    d_sd = 0.0
    for j in range(len(gradient)):
        v = root[j] * sd * score[j]
        z = root[j] * (v + noise[j])
        d_e = root[j] * (sd * gradient[j] - z)
        through_root = information[j] * sd * root[j] ** 2 * ((2.0 * v + noise[j]) * d_e + 1.0)
        d_sd += gradient[j] * z + score[j] * root[j] * d_e - through_root
        d_noise[j], gradient[j] = d_e, sd * root[j] * d_e
    return d_sd


@routine
def _add_product(out: Floats, sign: float, x: Floats, y: Floats) -> None:
    use_widest_vectors()
    for j in range(len(out)):
        out[j] += sign * x[j] * y[j]


@routine
def _multiply(out: Floats, x: Floats) -> None:
    use_widest_vectors()
    for j in range(len(out)):
        out[j] *= x[j]


@routine
def _times_factor(out: Floats, factor: Floats, k: int, x: Floats, transposed: bool) -> None:
    """out = A x, or A'x."""
    n = len(out) // k
    fill(out, 0.0)
    for r in range(k):
        for c in range(r + 1):
            to, source = (c, r) if transposed else (r, c)
            add_scaled(part(out, to, n), factor[r * k + c], part(x, source, n))


@routine
def _solve(x: Floats, root: Floats, k: int, transposed: bool) -> None:
    """x = R^-1 x, or R'^-1 x."""
    n = len(x) // k
    for done in range(k):
        r = k - 1 - done if transposed else done
        for earlier in range(done):
            c = k - 1 - earlier if transposed else earlier
            entry = part(root, max(r, c) * k + min(r, c), n)
            _add_product(part(x, r, n), -1.0, entry, part(x, c, n))
        _multiply(part(x, r, n), part(root, r * k + r, n))


@routine
def _whiten(levels: Levels, factor: Floats, k: int, v: Floats, z: Floats) -> None:
    _times_factor(v, factor, k, levels.score, True)
    _solve(v, levels.root, k, False)
    assign(z, levels.noise)
    add_scaled(z, 1.0, v)
    _solve(z, levels.root, k, True)


@routine
def correlated_effects(
    levels: Levels, factor: Floats, k: int, effects: Floats, room: Floats
) -> float:
    """For a term of k columns. `factor` is A, and `room` holds five vectors."""
    use_widest_vectors()
    size, root, total = len(effects), levels.root, 0.0
    n, v, z = size // k, part(room, 0, size), part(room, 1, size)
    # R starts as A'HA, a row of HA at a time, and is factorised in place.
    fill(root, 0.0)
    for m in range(k):
        _times_factor(v, factor, k, part(levels.information, m, size), True)
        for r in range(m + 1):
            add_scaled(part(root, r, size), factor[m * k + r], v)
    for r in range(k):
        for c in range(r + 1):
            entry = part(root, r * k + c, n)
            for m in range(c):
                _add_product(entry, -1.0, part(root, r * k + m, n), part(root, c * k + m, n))
            if c < r:
                _multiply(entry, part(root, c * k + c, n))
            else:
                for j in range(n):
                    entry[j] = 1.0 / math.sqrt(1.0 + abs(entry[j]))
                    total += log(entry[j])
    _whiten(levels, factor, k, v, z)
    _times_factor(effects, factor, k, z, False)
    return total - 0.5 * dot(z, z)


@routine
def correlated_gradient(
    levels: Levels,
    factor: Floats,
    k: int,
    gradient: Floats,
    d_noise: Floats,
    d_factor: Floats,
    room: Floats,
) -> None:
    """`gradient` comes in as d_u and leaves as d_b."""
    size, root = len(gradient), levels.root
    n, v, z, y = size // k, part(room, 0, size), part(room, 1, size), part(room, 2, size)
    row, product = part(room, 3, size), part(room, 4, size)
    _whiten(levels, factor, k, v, z)
    _times_factor(d_noise, factor, k, gradient, True)
    add_scaled(d_noise, -1.0, z)
    _solve(d_noise, root, k, False)
    assign(y, d_noise)
    _solve(y, root, k, True)
    for r in range(k):
        # Row r of H A R'^-1 M R^-1, from left to right.
        _times_factor(row, factor, k, part(levels.information, r, size), True)
        _solve(row, root, k, False)
        assign(product, row)
        for a in range(k):
            for b in range(k):
                low, high = min(a, b) * n, max(a, b) * n
                _add_m_entry(
                    part(product, a, n),
                    part(row, b, n),
                    (v[high:], levels.noise[high:], d_noise[high:]),
                    (v[low:], d_noise[low:]),
                )
        _solve(product, root, k, True)
        for c in range(r + 1):
            d_factor[r * k + c] = (
                dot(part(gradient, r, n), part(z, c, n))
                + dot(part(levels.score, r, n), part(y, c, n))
                - _sum(part(product, c, n))
            )
    _times_factor(gradient, factor, k, y, False)


@routine
def _add_m_entry(
    out: Floats, x: Floats, row: tuple[Floats, Floats, Floats], column: tuple[Floats, Floats]
) -> None:
    """out += x times an entry in the lower triangle of M - I."""
    use_widest_vectors()
    (v, e, d_e), (column_v, column_d_e) = row, column
    for j in range(len(out)):
        out[j] += x[j] * ((v[j] + e[j]) * column_d_e[j] + d_e[j] * column_v[j])


@routine
def _sum(x: Floats) -> float:
    use_widest_vectors()
    total = 0.0
    for j in range(len(x)):
        total += x[j]
    return total
