"""Each parameter's mean, sd and quantiles in the draws, with their Monte Carlo errors."""

from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.judge.features import TAIL_PROBABILITIES


@dataclass(frozen=True, eq=False)
class Moments:
    """One column per parameter. The rows of `quantiles` are at TAIL_PROBABILITIES.

    The rows of `mcse` are for the mean, the sd, and the 5% and 95% quantiles.
    """

    mean: Floats
    sd: Floats
    quantiles: Floats
    mcse: Floats
    lowest: Floats
    highest: Floats


def moments_of(values: Floats, ess: Floats) -> Moments:
    """From (parameter, draw) values. The rows of `ess` go with those of `mcse`."""
    ordered, count = np.sort(values), values.shape[1]
    mean, sd = ordered.mean(axis=1), ordered.std(axis=1, ddof=1)

    def quantile(probabilities: Floats) -> Floats:
        places = np.clip(probabilities, 0, 1) * (count - 1) * np.ones(len(ordered))
        lower, rows = np.minimum(places.astype(np.intp), count - 2), np.arange(len(ordered))
        below, above = ordered[rows, lower], ordered[rows, lower + 1]
        return np.asarray(below + (places - lower) * (above - below))

    # As in Vehtari et al. (2021): the delta method for the sd, order statistics for a quantile.
    squares = ((ordered - mean[:, None]) / np.maximum(sd, 1e-150)[:, None]) ** 2
    tails = TAIL_PROBABILITIES[:2, None]
    reach = 2 * np.sqrt(tails * (1 - tails) / ess[2:])
    mcse = [
        sd / np.sqrt(ess[0]),
        sd * squares.std(axis=1) / (2 * np.sqrt(ess[1])),
        *(quantile(tails + reach) - quantile(tails - reach)) / 4,
    ]
    quantiles, ends = quantile(TAIL_PROBABILITIES[:, None]), ordered[:, [0, -1]].T
    return Moments(mean, sd, quantiles, np.array(mcse), *ends)


def pool_moments(runs: list[Moments]) -> Moments:
    """Each run counts alike."""
    means = np.array([run.mean for run in runs])
    return Moments(
        mean=means.mean(axis=0),
        sd=np.sqrt(np.mean([run.sd**2 for run in runs], axis=0) + means.var(axis=0)),
        quantiles=np.mean([run.quantiles for run in runs], axis=0),
        mcse=np.sqrt(np.sum([run.mcse**2 for run in runs], axis=0)) / len(runs),
        lowest=np.stack([run.lowest for run in runs]).min(axis=0),
        highest=np.stack([run.highest for run in runs]).max(axis=0),
    )
