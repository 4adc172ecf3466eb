"""Count a user's calls to the model's gradient, so that the sampler need not."""

import multiprocessing
from dataclasses import replace
from functools import wraps
from typing import Any

from backends.contract import Draws
from backends.loaded import has_had_children
from backends.model import Model


class GradientCounter:
    """Counts points, not calls. The count is shared with threads and with forked chains."""

    def __init__(self) -> None:
        total = self._total = multiprocessing.get_context("fork").Value("q", 0)
        uncounted, lock, count = Model.log_density_and_gradient, total.get_lock(), total.get_obj()

        @wraps(uncounted)
        def counted(model: Model, x: Any) -> Any:
            log_density, gradient = uncounted(model, x)
            with lock:
                count.value += log_density.size
            return log_density, gradient

        # On the class, so that copies of the model count too.
        Model.log_density_and_gradient = counted  # type: ignore[assignment, method-assign]

    def reset(self) -> None:
        self._total.value = 0

    def added_to(self, draws: Draws) -> Draws:
        """A sampler's own count stands. Ours is dropped where it has plainly missed some."""
        count, steps = self._total.value, draws.statistics.get("n_steps")
        differentiates_itself = steps is not None and count < steps.sum()
        counted_elsewhere = count < sum(draws.lengths) and has_had_children()
        if draws.gradient_evaluations or not count or differentiates_itself or counted_elsewhere:
            return draws
        return replace(draws, gradient_evaluations=float(count))
