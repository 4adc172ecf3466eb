"""Draws of the outer unknowns from their Gaussian, whose prior differs at every point."""

import math

import numpy as np

from backends.model import Floats, Integers
from compare.reference.kernels.elementary import kernel


@kernel
def draw_outer(
    precisions: Floats, shifts: Floats, fit_of: Integers, bands: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each point: x, its effects' z, and the log determinant of the map from `noise` to them.

    Point i uses the precision S and shift h of fit `fit_of[i]`. Write x = R y, where y is the
    effects' z and then the coefficients, and R[j + b, j] = bands[i, b, j] for the effects. Then y
    has the precision R'S R + I (on z alone) = L L', and y = L'^-1 (L^-1 R'h + noise).
    """
    points, size = noise.shape
    _, reach, effects = bands.shape
    x, y, log_determinants = np.zeros((points, size)), np.empty((points, size)), np.empty(points)
    lower, whitened, starts = np.empty((size, size)), np.empty(size), np.zeros(size, np.intp)
    log_determinant = 0.0
    for i in range(points):
        if effects or i == 0 or fit_of[i] != fit_of[i - 1]:
            _scale(precisions[fit_of[i]], shifts[fit_of[i]], bands[i], lower, whitened)
            log_determinant = _factorize(lower, whitened, starts, effects)
        log_determinants[i], draw = log_determinant, y[i]
        for j in range(size):
            draw[j] = whitened[j] + noise[i, j]
        for j in range(size - 1, -1, -1):
            draw[j] /= lower[j, j]
            _add(draw[starts[j] : j], -draw[j], lower[j, starts[j] : j])
        for j in range(effects, size):
            x[i, j] = draw[j]
        for b in range(reach):
            for j in range(effects - b):
                x[i, j + b] += bands[i, b, j] * draw[j]
    return x, y[:, :effects], log_determinants


@kernel
def _scale(precision: Floats, shift: Floats, band: Floats, lower: Floats, scaled: Floats) -> None:
    """Fill in the lower triangle of R'S R, and R'h."""
    size, (reach, effects) = len(shift), band.shape
    row = np.empty(size)
    for j in range(size):
        scaled[j], stop = 0.0, min(j + reach, size)
        for k in range(stop):
            row[k] = 0.0
        for b in range(min(reach, effects - j) if j < effects else 1):
            entry = band[b, j] if j < effects else 1.0
            scaled[j] += entry * shift[j + b]
            _add(row[:stop], entry, precision[j + b])
        for k in range(j + 1):
            lower[j, k] = row[k] if k >= effects else 0.0
        for b in range(reach):
            for k in range(min(j + 1, effects - b)):
                lower[j, k] += row[k + b] * band[b, k]


@kernel
def _factorize(lower: Floats, vector: Floats, starts: Integers, effects: int) -> float:
    """In place: add z's prior, find L, and solve `vector` by it. Returns -log det L.

    Row j of L is zero before the matrix's own first entry, so a nested design costs little.
    """
    log_determinant = 0.0
    for j in range(len(vector)):
        start = 0
        while start < j and lower[j, start] == 0:
            start += 1
        starts[j] = start
        for k in range(start, j):
            shared = max(start, starts[k])
            lower[j, k] = (lower[j, k] - _dot(lower, j, k, shared, k)) / lower[k, k]
        # Any positive pivot gives a valid proposal, so one that rounding has eaten is made up.
        pivot = max(lower[j, j] - _dot(lower, j, j, start, j), 1e-14 * abs(lower[j, j]), 1e-200)
        lower[j, j] = math.sqrt(pivot + (j < effects))
        for k in range(start, j):
            vector[j] -= lower[j, k] * vector[k]
        vector[j] /= lower[j, j]
        log_determinant -= math.log(lower[j, j])
    return log_determinant


@kernel
def _dot(matrix: Floats, first: int, second: int, start: int, stop: int) -> float:
    total = 0.0
    for k in range(np.uint64(start), np.uint64(stop)):  # unsigned, or Numba allows for k < 0
        total += matrix[first, k] * matrix[second, k]
    return total


@kernel
def _add(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]
