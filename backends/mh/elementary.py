"""exp and log without calls or branches, so that loops over them vectorise.

The C library's versions take one number at a time. These are good to about 1e-13 relative.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from backends.mh.compiled import inlined
from backends.model import Floats

Series = tuple[tuple[float, ...], ...]

_LN2 = math.log(2.0)


def _series(function: Callable[[Floats], Floats], low: float, high: float, terms: int) -> Series:
    """A near-best polynomial, as (odd, even) pairs of coefficients from the highest power down."""
    fitted = Chebyshev.interpolate(function, terms - 1, domain=[low, high])
    pairs = fitted.convert(kind=Polynomial).coef[::-1].reshape(-1, 2)
    return tuple((float(odd), float(even)) for odd, even in pairs)


_EXP_SERIES = _series(np.exp, -0.35, 0.35, terms=10)
_ATANH_SERIES = _series(lambda x: 2 * np.arctanh(np.sqrt(x)) / np.sqrt(x), 0.0, 0.03, terms=8)


@inlined
def _polynomial(series: Series, x: float) -> float:
    odd, even = series[0]  # two short sums, which the processor works on at once
    for next_odd, next_even in series[1:]:
        odd, even = odd * (x * x) + next_odd, even * (x * x) + next_even
    return odd * x + even


@inlined
def exp(x: float) -> float:
    """e**x, for x up to 700. Below -700 it stays at e**-700."""
    x = x if x > -700.0 else -700.0
    twos = np.floor(x * (1.0 / _LN2) + 0.5)
    # Adding 2**52 leaves a whole number in the low bits, from where it moves into the exponent.
    bits = np.float64(twos + (2.0**52 + 1023)).view(np.int64)
    power_of_two = np.int64(bits << 52).view(np.float64)
    return float(power_of_two * _polynomial(_EXP_SERIES, x - twos * _LN2))


@inlined
def log1p(x: float) -> float:
    """log(1 + x), for x from 0 to 1, as 2 atanh of a number below 0.18."""
    halve = 1.0 if x > 0.414 else 0.0
    ratio = (x - halve) / (x + (2.0 + halve))
    return halve * _LN2 + ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@inlined
def log(x: float) -> float:
    """log(x), for a positive and finite x."""
    bits = np.float64(x).view(np.int64)
    mantissa = np.int64((bits & ((1 << 52) - 1)) | (1023 << 52)).view(np.float64)
    return float(np.int32(bits >> 52) - 1023) * _LN2 + log1p(float(mantissa) - 1.0)


@inlined
def log_likelihood(successes: float, failures: float, logodds: float) -> float:
    """The binomial log likelihood, in a form that does not cancel at either extreme."""
    unlikely = failures if logodds > 0.0 else successes
    return -unlikely * abs(logodds) - (successes + failures) * log1p(exp(-abs(logodds)))


@inlined
def residual(successes: float, failures: float, logodds: float) -> float:
    """The derivative of `log_likelihood`: successes less those expected."""
    odds = exp(-abs(logodds))
    excess = successes * odds - failures if logodds > 0.0 else successes - failures * odds
    return excess / (1.0 + odds)
