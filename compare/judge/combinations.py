"""The linear combinations of parameters whose mean or sd is furthest from the posterior's.

Draws with the right marginals and the wrong dependence are too wide or too narrow along one of
them. Arrays called `sums` are (batch, y, y), as in JointMoments.
"""

from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.judge.batch_means import Batches
from compare.reference import Reference
from compare.reference.joint_moments import JointMoments

_MAX_BATCHES = 16
_MIN_EIGENVALUE = 1e-12  # of the reference's correlations, below which rounding error dominates


@dataclass(frozen=True, eq=False)
class Projection:
    """The mean and sd along each direction, as (2, direction), and their Monte Carlo variances."""

    moments: Floats
    variances: Floats


def select_joint_moments(reference: Reference, names: tuple[str, ...]) -> JointMoments | None:
    """Return the reference's moments of those among `names`, if it has at least two."""
    moments = reference.joint_moments and reference.joint_moments.select(names)
    return moments if moments and len(moments.names) > 1 else None


def measure_joint_moments(
    flat: Floats, names: tuple[str, ...], reference: Reference, batches: Batches
) -> JointMoments | None:
    """Return the moments of the (draw, parameter) `flat` values that the reference has too."""
    if not (expected := select_joint_moments(reference, names)):
        return None
    indices = np.linspace(0, len(batches.edges) - 1, min(len(batches.edges), _MAX_BATCHES + 1))
    columns = [names.index(name) for name in expected.names]
    return expected.measure(flat[:, columns], batches.edges[indices.astype(np.intp)])


def compute_mean_and_covariance(sums: Floats) -> tuple[Floats, Floats]:
    moments = sums.sum(axis=0) / sums[:, 0, 0].sum()
    mean = moments[0, 1:]
    return mean, moments[1:, 1:] - np.outer(mean, mean)


def find_worst_directions(sums: Floats, reference_sums: Floats) -> Floats:
    """Return (parameter, 3) coefficients: of the largest shift, the lowest sd and the highest.

    Each combination has an sd of 1 under the reference.
    """
    mean, covariance = compute_mean_and_covariance(sums)
    reference_mean, reference_covariance = compute_mean_and_covariance(reference_sums)
    eigenvalues, eigenvectors = np.linalg.eigh(reference_covariance)
    is_resolved = eigenvalues > _MIN_EIGENVALUE
    whitening = eigenvectors[:, is_resolved] / np.sqrt(eigenvalues[is_resolved])
    shift = (mean - reference_mean) @ whitening + 1e-150
    axes = np.linalg.eigh(whitening.T @ covariance @ whitening).eigenvectors
    return whitening @ np.column_stack([shift / np.linalg.norm(shift), axes[:, 0], axes[:, -1]])


def project(sums: Floats, directions: Floats, selection: slice) -> Projection:
    """Return the moments of the batches in `selection`, with variances from all the batches."""
    weights = sums[:, 0, :1]
    first = sums[:, 0, 1:] @ directions
    second = np.sum(directions * (sums[:, 1:, 1:] @ directions), axis=1)

    def compute_moments(batches: slice) -> Floats:
        mean, square = (
            moment[batches].sum(axis=0) / weights[batches].sum() for moment in (first, second)
        )
        return np.array([mean, np.sqrt(np.maximum(square - mean**2, 1e-12))])

    # The delta method: each batch's contribution to the error of the mean, and of the sd.
    mean, sd = compute_moments(slice(None))
    squares = second - 2 * mean * first + weights * mean**2
    deviations = np.array([first - weights * mean, (squares - weights * sd**2) / (2 * sd)])
    variances = np.sum(deviations**2, axis=1) * len(sums) / (len(sums) - 1)
    return Projection(
        compute_moments(selection), variances / (weights.sum() * weights[selection].sum())
    )
