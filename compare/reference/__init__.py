"""The reference posterior, found without MCMC and without any sampler's code."""

from collections.abc import Callable
from dataclasses import replace

from backends.model import Model
from compare.reference.marginal import Marginal, Reference
from compare.reference.rate import rate_reference

__all__ = ["Marginal", "Reference", "reference_for"]


def reference_for(
    model: Model, ess: float | None = None, progress: Callable[[str], None] | None = None
) -> Reference:
    """`ess` asks that every marginal be as good as that many independent draws."""
    if model.is_one_rate:
        found = rate_reference(model.successes.sum(), model.trials.sum(), model.priors.intercept)
    else:
        # Imported here because one rate, and so `estimate`, needs none of it, nor Numba.
        from compare.reference.regression import regression_reference

        found = regression_reference(model, ess, progress or (lambda _: None))
    is_proper = all(prior.is_proper for prior in model.coefficient_priors)
    return found if is_proper else replace(found, log_evidence=None)
