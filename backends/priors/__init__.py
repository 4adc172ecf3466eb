"""The priors: records that know their own density, so that no other code asks for their family.

They import no NumPy until they are evaluated, so options can be checked before any heavy import.
"""

from dataclasses import dataclass

from backends.priors.coefficients import Beta, Cauchy, Flat, Normal, StudentT
from backends.priors.correlations import LKJ
from backends.priors.prior import Prior
from backends.priors.sds import Exponential, HalfCauchy, HalfNormal, HalfStudentT

__all__ = [
    "LKJ",
    "Beta",
    "Cauchy",
    "Exponential",
    "Flat",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Normal",
    "Prior",
    "Priors",
    "StudentT",
]


@dataclass(frozen=True)
class Priors:
    """On the scale of the model's own columns. A Beta intercept is for one rate only.

    `by_name` pairs a predictor's name with a prior that replaces `slopes` for it.
    """

    intercept: Prior = Normal(0.0, 1.0)
    slopes: Prior = Normal(0.0, 2.5)
    group_sd: Prior = HalfNormal(1.0)
    correlation: LKJ = LKJ(1.0)
    by_name: tuple[tuple[str, Prior], ...] = ()
