"""What every prior on one number provides."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from numpy.random import Generator

type Size = int | tuple[int, ...] | None


class Prior(ABC):
    """The functions of `x` are elementwise. `log_density` also takes JAX and torch arrays."""

    family: ClassVar[str]  # as on the command line
    title: ClassVar[str]  # as in a report
    is_proper: ClassVar[bool] = True
    is_log_concave: ClassVar[bool] = True

    @property
    def location(self) -> float:
        """The mode."""
        return 0.0

    @property
    @abstractmethod
    def scale(self) -> float:
        """A typical distance from the mode. It is finite, whether or not the sd is."""

    @abstractmethod
    def log_density(self, x: Any) -> Any:
        """Normalised, if the prior is proper."""

    @abstractmethod
    def gradient(self, x: Any) -> Any:
        """The derivative of the log density."""

    @abstractmethod
    def curvature(self, x: Any) -> Any:
        """Minus the second derivative of the log density. Negative in a heavy tail."""

    @abstractmethod
    def draw(self, rng: Generator, size: Size = None) -> Any: ...

    @abstractmethod
    def rescaled(self, factor: float) -> Prior:
        """The prior of `factor * x`, for a positive factor."""

    @property
    def arguments(self) -> tuple[float, ...]:
        """In the order of the constructor and the command line."""
        return tuple(vars(self).values())

    def __str__(self) -> str:
        arguments = ", ".join(f"{value:g}" for value in self.arguments)
        return f"{self.title}({arguments})" if arguments else self.title
