"""Sums over one level's rows, at a batch of points. The points are the last axis.

`data` holds the rows' successes, trials and inner columns, and their log-odds without the level's
own effects. Those `effects` are (column, node, point).
"""

import numpy as np

from backends.model import Floats
from compare.reference.kernels.elementary import exp, kernel, log, log_likelihood

Data = tuple[Floats, Floats, Floats, Floats]

TRIALS_PER_LOG = 12  # multiplying this many factors costs as much as one row's exp and log
_LARGEST_LOG = 650.0  # of a product that is safe from overflow


@kernel
def derivatives(data: Data, effects: Floats) -> tuple[Floats, Floats]:
    """The log likelihood's gradient in the effects, and minus its Hessian, at a single node."""
    successes, trials, columns, logodds = data
    size, _, points = effects.shape
    gradient, information = np.zeros((size, 1, points)), np.zeros((size, size, points))
    row = 0
    while row < len(trials):
        first, stop = row, _end_of_run(columns, row)
        shifts = _shifts(columns[first], effects)
        residuals, curvatures = np.zeros(points), np.zeros(points)
        for row in range(first, stop):
            k, n = successes[row], trials[row]
            for point in range(points):
                odds = exp(min(logodds[row, point] + shifts[0, point], 300.0))
                q = 1 / (1 + odds)
                residuals[point] += k - n * odds * q
                curvatures[point] += n * odds * q * q
        row = stop
        for c in range(size):
            value = columns[first, c]
            for point in range(points):
                gradient[c, 0, point] += value * residuals[point]
            for d in range(size):
                square = value * columns[first, d]
                for point in range(points):
                    information[c, d, point] += square * curvatures[point]
    return gradient, information


@kernel
def log_likelihoods(data: Data, effects: Floats, totals: Floats) -> None:
    """Add to `totals`, which is (node, point).

    A row's log likelihood is k (a + b) - n log(1 + exp(a) exp(b)), where a is its own log-odds and
    b the node's shift of them. So each row and node needs one exponential, and each pair of them
    only a multiplication: the log waits until the product might overflow.
    """
    successes, trials, columns, logodds = data
    count, points = totals.shape
    products, linear, odds = np.ones((count, points)), np.zeros(points), np.empty(points)
    largest_own, room, first = _largest(logodds), _LARGEST_LOG, 0
    while first < len(trials):
        stop = _end_of_run(columns, first)
        shifts = _shifts(columns[first], effects)
        largest_log, run_successes, run_trials = 1 + largest_own + _largest(shifts), 0.0, 0.0
        for row in range(first, stop):
            run_successes += successes[row]
            run_trials += trials[row]

        if largest_log > _LARGEST_LOG or run_trials > TRIALS_PER_LOG * (stop - first):
            for row in range(first, stop):
                k, n = successes[row], trials[row]
                for node in range(count):
                    for point in range(points):
                        shifted = logodds[row, point] + shifts[node, point]
                        totals[node, point] += log_likelihood(k, n, shifted)
            first = stop
            continue

        for node in range(count):
            for point in range(points):
                totals[node, point] += run_successes * shifts[node, point]
                shifts[node, point] = exp(shifts[node, point])
        for row in range(first, stop):
            k = successes[row]
            for point in range(points):
                odds[point] = exp(logodds[row, point])
                linear[point] += k * logodds[row, point]
            for _ in range(int(trials[row])):
                if room < largest_log:
                    _take_logs(products, linear, totals)
                    room = _LARGEST_LOG
                room -= largest_log
                for node in range(count):
                    for point in range(points):
                        products[node, point] *= 1 + odds[point] * shifts[node, point]
        first = stop
    _take_logs(products, linear, totals)


@kernel
def _take_logs(products: Floats, linear: Floats, totals: Floats) -> None:
    """Move both running sums into `totals`, and start them again."""
    for node in range(len(totals)):
        for point in range(len(linear)):
            totals[node, point] += linear[point] - log(products[node, point])
            products[node, point] = 1.0
    for point in range(len(linear)):
        linear[point] = 0.0


@kernel
def _end_of_run(columns: Floats, first: int) -> int:
    """The next row whose columns differ. Under a random intercept there is none."""
    for row in range(first + 1, len(columns)):
        for c in range(columns.shape[1]):
            if columns[row, c] != columns[first, c]:
                return row
    return len(columns)


@kernel
def _shifts(row: Floats, effects: Floats) -> Floats:
    """What the effects add to the log-odds of a row with these columns."""
    size, count, points = effects.shape
    shifts = np.zeros((count, points))
    for c in range(size):
        value = row[c]
        for node in range(count):
            for point in range(points):
                shifts[node, point] += value * effects[c, node, point]
    return shifts


@kernel
def _largest(values: Floats) -> float:
    """In absolute value. These sort as their bits do, and a maximum of integers vectorises."""
    bits, largest = values.reshape(-1).view(np.int64), 0
    for index in range(len(bits)):
        largest = max(largest, bits[index] & (2**63 - 1))
    return float(np.int64(largest).view(np.float64))
