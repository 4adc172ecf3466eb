"""Priors on a group sd. Their functions take the sd itself, not its logarithm."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from backends.priors.coefficients import Cauchy, Normal, StudentT
from backends.priors.prior import Prior, Size

if TYPE_CHECKING:
    from numpy.random import Generator


class _Folded(Prior):
    """The absolute value of a prior that is symmetric about zero."""

    @property
    @abstractmethod
    def unfolded(self) -> Prior: ...

    @property
    def scale(self) -> float:
        return self.unfolded.scale

    def log_density(self, x: Any) -> Any:
        return math.log(2) + self.unfolded.log_density(x)

    def gradient(self, x: Any) -> Any:
        return self.unfolded.gradient(x)

    def curvature(self, x: Any) -> Any:
        return self.unfolded.curvature(x)

    def draw(self, rng: Generator, size: Size = None) -> Any:
        return abs(self.unfolded.draw(rng, size))


@dataclass(frozen=True)
class HalfNormal(_Folded):
    sigma: float

    family, title = "halfnormal", "half-Normal"

    @property
    def unfolded(self) -> Normal:
        return Normal(0.0, self.sigma)

    def rescaled(self, factor: float) -> HalfNormal:
        return HalfNormal(self.sigma * factor)


@dataclass(frozen=True)
class HalfStudentT(_Folded):
    nu: float
    sigma: float

    family, title = "halfstudent_t", "half-Student-t"
    is_log_concave = False

    @property
    def unfolded(self) -> StudentT:
        return StudentT(self.nu, 0.0, self.sigma)

    def rescaled(self, factor: float) -> HalfStudentT:
        return HalfStudentT(self.nu, self.sigma * factor)


@dataclass(frozen=True)
class HalfCauchy(_Folded):
    sigma: float

    family, title = "halfcauchy", "half-Cauchy"
    is_log_concave = False

    @property
    def unfolded(self) -> Cauchy:
        return Cauchy(0.0, self.sigma)

    def rescaled(self, factor: float) -> HalfCauchy:
        return HalfCauchy(self.sigma * factor)


@dataclass(frozen=True)
class Exponential(Prior):
    rate: float

    family, title = "exponential", "Exponential"

    @property
    def scale(self) -> float:
        return 1 / self.rate

    def log_density(self, x: Any) -> Any:
        return math.log(self.rate) - self.rate * x

    def gradient(self, x: Any) -> Any:
        return 0.0 * x - self.rate

    def curvature(self, x: Any) -> Any:
        return 0.0 * x

    def draw(self, rng: Generator, size: Size = None) -> Any:
        return rng.exponential(1 / self.rate, size)

    def rescaled(self, factor: float) -> Exponential:
        return Exponential(self.rate / factor)
