"""Weighted histograms of every parameter at once."""

import math

import numpy as np

from backends.model import Floats
from compare.reference.kernels.elementary import kernel, log

# Bins are even in asinh(x): fine enough for a spike at 0, and they reach far into any tail.
BINS, REACH = 1024, 14.0
BINS_PER_CELL = 8  # the squared weights need less detail


@kernel
def add_points(
    values: Floats, weights: Floats, center: Floats, scale: Floats, masses: Floats, squares: Floats
) -> None:
    """`values` is (parameter, point). The end bins take whatever lies beyond them."""
    bins = np.empty(len(weights), np.uint32)
    for i in range(len(values)):
        middle, unit = center[i], scale[i]
        for point in range(len(weights)):
            x = min(max((values[i, point] - middle) / unit, -1e9), 1e9)
            asinh = math.copysign(log(abs(x) + math.sqrt(x * x + 1)), x)
            bins[point] = np.int32(min(max((asinh / REACH + 1) * (BINS / 2), 0.0), BINS - 1.0))
        for point in range(len(weights)):
            masses[i, bins[point]] += weights[point]
            squares[i, bins[point] // BINS_PER_CELL] += weights[point] ** 2
