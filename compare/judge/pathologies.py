"""Two causes of poor mixing that a verdict names: chains that stick, and chains that drift."""

import math
from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.judge.diagnostics import compute_bulk_and_folded, ess_of_mean
from compare.judge.ordering import select_parameters

_MIN_REPEAT_COUNT = 10
_MIN_DRIFT_Z_SCORE = 8.0  # high, since a short stationary series can show a spurious trend


@dataclass(frozen=True)
class Drift:
    """A linear trend in the `statistic`, "mean" or "spread", of one `parameter`."""

    parameter: str
    statistic: str
    is_increasing: bool


def find_sticking(values: Floats) -> int:
    """Return the longest run of one value in (chain, draw, parameter) `values`, if it is abnormal.

    Return 0 if the overall rejection rate explains it: run lengths are then geometric.
    """
    longest = 0
    for chains in select_parameters(values):
        starts = np.flatnonzero(np.diff(chains, prepend=np.nan) != 0)
        lengths = np.diff(starts, append=chains.size)
        if (maximum := int(lengths.max())) < _MIN_REPEAT_COUNT:
            continue
        # Each run counts once, so that the long runs themselves do not raise the rate.
        repeat_rate = np.mean(lengths > 1)
        if maximum * -math.log(repeat_rate) > 2.5 * math.log(len(lengths) + 1):
            longest = max(longest, maximum)
    return longest


def find_drift(chains: Floats, parameter: str) -> Drift | None:
    """Test the mean over (chain, draw) `chains` for a linear trend, in location and in spread."""
    times = np.linspace(-1, 1, chains.shape[1])
    all_scores = compute_bulk_and_folded(chains[None])
    for statistic, scores in zip(("mean", "spread"), all_scores, strict=True):
        series = scores[0].mean(axis=0)
        slope = series @ times / (times @ times)
        residuals = series - slope * times
        variance = residuals.var() / times.var() / ess_of_mean(residuals[None, None])[0]
        if abs(slope) > _MIN_DRIFT_Z_SCORE * math.sqrt(variance) + 1e-9:
            return Drift(parameter, statistic, bool(slope > 0))
    return None
