"""The likelihood with the inner factor's effects integrated out, at a batch of points.

A level's integral over its z is put on the unit cube by z = mode + root (width * logit(x)), and
averaged over a lattice of x with a random shift. The integrand is smooth and vanishes at the faces,
so few nodes do. The shift makes the average unbiased (Cranley and Patterson, 1976), so what error
is left only adds variance to the importance weights, where the ESS counts it. One node, chosen in
proportion to its mass, is then a properly weighted draw of the level's effects.

The points are the last axis of every array, so that each innermost loop vectorises.
"""

import math
from typing import NamedTuple

import numpy as np

from backends.model import Floats, Integers
from compare.reference.kernels.elementary import exp, kernel, log, log_likelihood
from compare.reference.kernels.matrices import covariance_root, product, transposed
from compare.reference.kernels.rows import derivatives, log_likelihoods


class Levels(NamedTuple):
    """Level j has the rows from `starts[j]`, stands for `copies[j]` levels with the same data,
    and has its z near `guesses[j]`. The rest is as in `Design`."""

    starts: Integers
    copies: Floats
    guesses: Floats
    successes: Floats
    trials: Floats
    offset: Floats
    predictors: Floats
    columns: Floats
    outer_columns: Floats
    outer_places: Integers


@kernel
def integrate_levels(
    levels: Levels, outer: Floats, root: Floats, lattice: Floats, width: float, uniforms: Floats
) -> tuple[Floats, Floats]:
    """The log likelihood, and a draw of the effects as (level, column, point).

    `uniforms` is (level, column + 1, point): the lattice's shifts, and then the choice of a node.
    """
    size, points = len(root), outer.shape[1]
    total, effects = np.zeros(points), np.empty((len(levels.copies), size, points))
    for level in range(len(levels.copies)):
        rows = slice(levels.starts[level], levels.starts[level + 1])
        logodds = _outer_logodds(levels, levels.starts[level], levels.starts[level + 1], outer)
        successes, trials = levels.successes[rows], levels.trials[rows]
        if size == 0:
            for row in range(len(trials)):
                for point in range(points):
                    total[point] += log_likelihood(successes[row], trials[row], logodds[row, point])
            continue
        data = successes, trials, levels.columns[rows], logodds
        mode, spread = _laplace(data, root, levels.guesses[level])
        z, log_masses = _nodes(mode, spread, lattice, width, uniforms[level])
        nodes = product(root, z)
        log_likelihoods(data, nodes, log_masses)
        log_integral = _sum_and_choose(log_masses, nodes, uniforms[level, size], effects[level])
        for point in range(points):
            total[point] += levels.copies[level] * log_integral[point]
    return total, effects


@kernel
def _outer_logodds(levels: Levels, start: int, stop: int, outer: Floats) -> Floats:
    coefficients = outer[len(outer) - levels.predictors.shape[1] :]
    logodds: Floats = np.dot(levels.predictors[start:stop], coefficients)
    for row in range(stop - start):
        offset = levels.offset[start + row]
        if offset != 0:
            for point in range(outer.shape[1]):
                logodds[row, point] += offset
        for column in range(levels.outer_places.shape[1]):
            place = levels.outer_places[start + row, column]
            value = levels.outer_columns[start + row, column]
            for point in range(outer.shape[1]):
                logodds[row, point] += value * outer[place, point]
    return logodds


@kernel
def _laplace(
    data: tuple[Floats, Floats, Floats, Floats], root: Floats, guess: Floats
) -> tuple[Floats, Floats]:
    """Roughly, the mode of a level's z and a root of its covariance, by Newton's method.

    A step that would move some log-odds by up to s is cut to log(1 + s), which on a logistic
    likelihood never overshoots (Bach, 2010).
    """
    size, _, points = root.shape
    z, root_t, columns = np.empty((size, 1, points)), transposed(root), data[2]
    largest = np.zeros(size)
    for c in range(size):
        for row in range(len(columns)):
            largest[c] = max(largest[c], abs(columns[row, c]))
        for point in range(points):
            z[c, 0, point] = guess[c]

    for _ in range(50):
        gradient, information = derivatives(data, product(root, z))
        gradient = product(root_t, gradient)
        for c in range(size):
            for point in range(points):
                gradient[c, 0, point] -= z[c, 0, point]
        spread = covariance_root(product(root_t, product(information, root)))
        step = product(spread, product(transposed(spread), gradient))

        moves, reach, decrement = product(root, step), np.zeros(points), np.zeros(points)
        for c in range(size):
            for point in range(points):
                reach[point] += largest[c] * abs(moves[c, 0, point])
                decrement[point] += gradient[c, 0, point] * step[c, 0, point]
        unfinished = 0
        for c in range(size):
            for point in range(points):
                s = max(reach[point], 1e-6)
                z[c, 0, point] += step[c, 0, point] * (log(1 + s) / s)
                # The step leaves an error of about s / 2 of itself, and the curvature one of s.
                unfinished += decrement[point] * min(s, 1.0) ** 2 > (0.1 if s > 0.5 else 0.4)
        if not unfinished:
            break
    return z, spread


@kernel
def _nodes(
    mode: Floats, spread: Floats, lattice: Floats, width: float, shifts: Floats
) -> tuple[Floats, Floats]:
    """Each node's z, as (column, node, point), and the log of its prior mass."""
    count, size, points = len(lattice), len(mode), mode.shape[2]
    units, log_masses = np.empty((size, count, points)), np.empty((count, points))
    constant = np.zeros(points)
    for c in range(size):
        for point in range(points):
            constant[point] += log(spread[c, c, point] * (width / math.sqrt(math.tau)))
    for node in range(count):
        for point in range(points):
            log_masses[node, point] = constant[point] - math.log(count)
        for c in range(size):
            for point in range(points):
                x = lattice[node, c] + shifts[c, point]
                x = max(x - np.floor(x), 1e-16)
                log_x, log_rest = log(x), log(1 - x)
                units[c, node, point] = width * (log_x - log_rest)
                log_masses[node, point] -= log_x + log_rest
    z = product(spread, units)
    for c in range(size):
        for node in range(count):
            for point in range(points):
                z[c, node, point] += mode[c, 0, point]
                log_masses[node, point] -= z[c, node, point] ** 2 / 2
    return z, log_masses


@kernel
def _sum_and_choose(log_masses: Floats, nodes: Floats, uniforms: Floats, chosen: Floats) -> Floats:
    """The log of the total mass. It overwrites `log_masses`, and fills in `chosen`."""
    count, points = log_masses.shape
    peak, total, mass_before = log_masses[0].copy(), np.zeros(points), log_masses
    for node in range(count):
        for point in range(points):
            peak[point] = max(peak[point], log_masses[node, point])
    for node in range(count):
        for point in range(points):
            mass = exp(log_masses[node, point] - peak[point])
            mass_before[node, point] = total[point]
            total[point] += mass
    choice = np.zeros(points, np.uint64)
    for node in range(1, count):
        for point in range(points):
            choice[point] += np.uint64(mass_before[node, point] < uniforms[point] * total[point])
    for c in range(len(nodes)):
        for point in range(points):
            chosen[c, point] = nodes[c, choice[point], point]
    for point in range(points):
        peak[point] += log(total[point])
    return np.asarray(peak)
