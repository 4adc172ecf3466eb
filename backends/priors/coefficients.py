"""Priors on the whole real line, for the intercept and the slopes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from backends.arrays import array_namespace, log_inv_logit
from backends.priors.prior import Prior, Size

if TYPE_CHECKING:
    from numpy.random import Generator


def log_beta_function(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


@dataclass(frozen=True)
class Normal(Prior):
    mu: float
    sigma: float

    family, title = "normal", "Normal"

    @property
    def location(self) -> float:
        return self.mu

    @property
    def scale(self) -> float:
        return self.sigma

    def log_density(self, x: Any) -> Any:
        z = (x - self.mu) / self.sigma
        return -0.5 * z * z - math.log(self.sigma * math.sqrt(math.tau))

    def gradient(self, x: Any) -> Any:
        return (self.mu - x) / self.sigma**2

    def curvature(self, x: Any) -> Any:
        return 0.0 * x + self.sigma**-2.0

    def draw(self, rng: Generator, size: Size = None) -> Any:
        return rng.normal(self.mu, self.sigma, size)

    def rescaled(self, factor: float) -> Normal:
        return Normal(self.mu * factor, self.sigma * factor)


class _StudentTFamily(Prior):
    """The density is proportional to (1 + z^2 / nu)^(-(nu + 1) / 2), with z = (x - mu) / sigma."""

    nu: float
    mu: float
    sigma: float

    is_log_concave = False

    @property
    def location(self) -> float:
        return self.mu

    @property
    def scale(self) -> float:
        return self.sigma

    def log_density(self, x: Any) -> Any:
        nu, z = self.nu, (x - self.mu) / self.sigma
        log_constant = log_beta_function(0.5, nu / 2) + math.log(self.sigma * math.sqrt(nu))
        return -(nu + 1) / 2 * array_namespace(x).log1p(z * z / nu) - log_constant

    def gradient(self, x: Any) -> Any:
        z = (x - self.mu) / self.sigma
        return -(self.nu + 1) * z / (self.nu + z * z) / self.sigma

    def curvature(self, x: Any) -> Any:
        z = (x - self.mu) / self.sigma
        return (self.nu + 1) * (self.nu - z * z) / ((self.nu + z * z) * self.sigma) ** 2

    def draw(self, rng: Generator, size: Size = None) -> Any:
        return self.mu + self.sigma * rng.standard_t(self.nu, size)


@dataclass(frozen=True)
class StudentT(_StudentTFamily):
    nu: float
    mu: float
    sigma: float

    family, title = "student_t", "Student-t"

    def rescaled(self, factor: float) -> StudentT:
        return StudentT(self.nu, self.mu * factor, self.sigma * factor)


@dataclass(frozen=True)
class Cauchy(_StudentTFamily):
    mu: float
    sigma: float

    family, title = "cauchy", "Cauchy"
    nu = 1.0

    def rescaled(self, factor: float) -> Cauchy:
        return Cauchy(self.mu * factor, self.sigma * factor)


@dataclass(frozen=True)
class Flat(Prior):
    family, title = "flat", "flat"
    is_proper = False

    @property
    def scale(self) -> float:
        return 10.0  # wide, for log-odds

    def log_density(self, x: Any) -> Any:
        return 0.0 * x

    def gradient(self, x: Any) -> Any:
        return 0.0 * x

    def curvature(self, x: Any) -> Any:
        return 0.0 * x

    def draw(self, rng: Generator, size: Size = None) -> Any:
        raise ValueError("a flat prior cannot be drawn from")

    def rescaled(self, factor: float) -> Flat:
        return self


@dataclass(frozen=True)
class Beta(Prior):
    """A Beta on the rate p, as a prior on its log-odds x: p^a (1 - p)^b, Jacobian included.

    A rate itself would round to 1 past log-odds of 36.
    """

    a: float
    b: float

    family, title = "beta", "Beta"

    @property
    def location(self) -> float:
        return math.log(self.a) - math.log(self.b)

    @property
    def scale(self) -> float:
        # The variance is trigamma(a) + trigamma(b), and trigamma(a) is about 1/a + 1/a^2.
        return math.sqrt(sum(1 / shape + shape**-2.0 for shape in (self.a, self.b)))

    def log_density(self, x: Any) -> Any:
        kernel = self.a * log_inv_logit(x) + self.b * log_inv_logit(-x)
        return kernel - log_beta_function(self.a, self.b)

    def gradient(self, x: Any) -> Any:
        exp = array_namespace(x).exp
        return self.a * exp(log_inv_logit(-x)) - self.b * exp(log_inv_logit(x))

    def curvature(self, x: Any) -> Any:
        return (self.a + self.b) * array_namespace(x).exp(log_inv_logit(x) + log_inv_logit(-x))

    def draw(self, rng: Generator, size: Size = None) -> Any:
        """The odds are a ratio of two gamma variables."""
        return _draw_log_gamma(self.a, rng, size) - _draw_log_gamma(self.b, rng, size)

    def rescaled(self, factor: float) -> Beta:
        if factor != 1:
            raise ValueError("a Beta prior is on a rate, which has no units to change")
        return self


def _draw_log_gamma(shape: float, rng: Generator, size: Size) -> Any:
    import numpy as np

    if shape >= 0.05:
        return np.log(rng.gamma(shape, size=size))
    # The variable itself could underflow. It is Gamma(shape + 1) times Uniform^(1 / shape).
    return np.log(rng.gamma(shape + 1, size=size)) - rng.exponential(size=size) / shape
