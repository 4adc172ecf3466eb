"""How the kernels are compiled, and an exp and a log that a loop can vectorise.

A call to the C library would keep a loop scalar. These are good to about 1e-15.
"""

import math
from pathlib import Path

import numpy as np

from backends.jit import cached_njit

# Callers pass only finite numbers, and the kernels keep them so.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}
kernel = cached_njit(Path(__file__).parent, **_OPTIONS)
inlined = cached_njit(Path(__file__).parent, forceinline=True, **_OPTIONS)

_LOG_TWO = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(19, 0, -2))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp(x: float) -> float:
    """2^k exp(r), with |r| < log(2) / 2. It stops at exp(-700) and exp(700)."""
    x = min(max(x, -700.0), 700.0)
    k = np.floor(x * (1 / _LOG_TWO) + 0.5)
    r, series = x - k * _LOG_TWO, 0.0
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return float(series * np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64))


@inlined
def _log_near_one(excess: float) -> float:
    """log(1 + excess) = 2 atanh(excess / (2 + excess)), for excess from -0.3 to 0.42."""
    s, series = excess / (2 + excess), 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (s * s) + coefficient
    return 2 * s * series


@inlined
def log(x: float) -> float:
    """k log(2) + log(x / 2^k), with k read from the bits of a positive x."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (k << 52)).view(np.float64)
    return float(np.int32(k) * _LOG_TWO + _log_near_one(float(mantissa) - 1))


@inlined
def log_likelihood(successes: float, trials: float, logodds: float) -> float:
    """Of one row, from the odds of its rarer outcome, so that nothing cancels."""
    odds = exp(-abs(logodds))
    halve = odds > 0.4
    log1p = _log_near_one((odds - 1) / 2 if halve else odds) + (_LOG_TWO if halve else 0.0)
    return -(trials - successes if logodds > 0 else successes) * abs(logodds) - trials * log1p
