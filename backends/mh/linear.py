"""Linear algebra for kernels, where a call to BLAS would take longer than the work.

A matrix is stored flat, row after row, and its shape follows from the vectors beside it.
"""

from typing import Any

from backends.mh.compiled import part, routine, use_widest_vectors
from backends.model import Floats


@routine
def fill(out: Floats, value: float) -> None:
    use_widest_vectors()
    for i in range(len(out)):
        out[i] = value


@routine
def assign(out: Floats, x: Floats) -> None:
    use_widest_vectors()
    for i in range(len(out)):
        out[i] = x[i]


@routine
def dot(x: Floats, y: Floats) -> float:
    use_widest_vectors()
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@routine
def add_scaled(out: Floats, factor: float, x: Floats) -> None:
    use_widest_vectors()
    for i in range(len(out)):
        out[i] += factor * x[i]


@routine
def add_rows(out: Floats, matrix: Floats, x: Floats) -> None:
    """out += x @ matrix. Four rows a pass saves most of the loads and stores."""
    use_widest_vectors()
    size, fours = len(out), len(x) - len(x) % 4
    for r in range(0, fours, 4):
        a, b = part(matrix, r, size), part(matrix, r + 1, size)
        c, d = part(matrix, r + 2, size), part(matrix, r + 3, size)
        p, q, s, t = x[r], x[r + 1], x[r + 2], x[r + 3]
        for i in range(size):
            out[i] += p * a[i] + q * b[i] + s * c[i] + t * d[i]
    for r in range(fours, len(x)):
        add_scaled(out, x[r], part(matrix, r, size))


@routine
def add_dots(out: Floats, matrix: Floats, x: Floats) -> None:
    """out += matrix @ x, which is the chain rule for `add_rows`."""
    use_widest_vectors()
    size, fours = len(x), len(out) - len(out) % 4
    for r in range(0, fours, 4):
        a, b = part(matrix, r, size), part(matrix, r + 1, size)
        c, d = part(matrix, r + 2, size), part(matrix, r + 3, size)
        p, q, s, t = 0.0, 0.0, 0.0, 0.0
        for i in range(size):
            p += a[i] * x[i]
            q += b[i] * x[i]
            s += c[i] * x[i]
            t += d[i] * x[i]
        out[r] += p
        out[r + 1] += q
        out[r + 2] += s
        out[r + 3] += t
    for r in range(fours, len(out)):
        out[r] += dot(part(matrix, r, size), x)


@routine
def add_sparse(out: Floats, rows: Any, columns: Any, weights: Floats, x: Floats) -> None:
    """out += matrix @ x, for a matrix given entry by entry."""
    for i in range(len(weights)):
        out[rows[i]] += weights[i] * x[columns[i]]
