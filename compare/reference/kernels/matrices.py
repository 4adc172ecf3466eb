"""Small matrices, one for each of a batch of points. The points are the last axis."""

import math

import numpy as np

from backends.model import Floats
from compare.reference.kernels.elementary import kernel


@kernel
def product(left: Floats, right: Floats) -> Floats:
    result = np.zeros((left.shape[0], right.shape[1], left.shape[2]))
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            for j in range(right.shape[1]):
                for point in range(left.shape[2]):
                    result[i, j, point] += left[i, k, point] * right[k, j, point]
    return result


@kernel
def transposed(matrix: Floats) -> Floats:
    result = np.empty((matrix.shape[1], matrix.shape[0], matrix.shape[2]))
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            for point in range(matrix.shape[2]):
                result[j, i, point] = matrix[i, j, point]
    return result


@kernel
def covariance_root(information: Floats) -> Floats:
    """The upper triangular R with R R' = (I + information)^-1. It overwrites `information`.

    Each step of Gaussian elimination is applied to the columns of an identity matrix too.
    """
    size, _, points = information.shape
    root, ratio = np.zeros((size, size, points)), np.empty(points)
    for i in range(size):
        for point in range(points):
            root[i, i, point] = 1.0
    for i in range(size):
        for j in range(i + 1, size):
            for point in range(points):
                ratio[point] = information[i, j, point] / (1 + max(information[i, i, point], 0.0))
            for k in range(size):
                for point in range(points):
                    information[k, j, point] -= ratio[point] * information[k, i, point]
                    root[k, j, point] -= ratio[point] * root[k, i, point]
        for k in range(i + 1):
            for point in range(points):
                root[k, i, point] /= math.sqrt(1 + max(information[i, i, point], 0.0))
    return root
