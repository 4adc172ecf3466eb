"""How far importance weights can be trusted."""

import math
import warnings

import numpy as np
from scipy import special

from backends.model import Floats

PARETO_LIMIT = 0.7  # above this, no practical number of draws gives a reliable estimate
_MIN_LOG_WEIGHT = -1e300  # ArviZ fits nothing if any log weight is infinite


def effective_size(log_weights: Floats) -> float:
    return float(1 / np.sum(special.softmax(log_weights) ** 2))


def pareto_k(log_weights: Floats) -> float:
    """Return ArviZ's estimate of the shape of the largest weights' tail (Vehtari et al., 2024).

    No tail can be fitted to tied weights. The result is then 0 if the tail's weights are all
    within a factor of 2 of the largest, and infinite otherwise.
    """
    from arviz_stats.base import array_stats  # a second's import, which one rate rarely needs

    log_weights = np.maximum(log_weights, _MIN_LOG_WEIGHT)
    with warnings.catch_warnings(action="ignore", category=UserWarning), np.errstate(all="ignore"):
        k = array_stats.pareto_khat(log_weights, chain_axis=None, r_eff=1, log_weights=True)
    if not np.isnan(k):
        return float(k)
    tail_size = min(len(log_weights) / 5, 3 * math.sqrt(len(log_weights)))
    is_level = np.sum(log_weights > log_weights.max() - math.log(2)) > tail_size
    return 0.0 if is_level else math.inf
