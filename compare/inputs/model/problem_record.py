"""A model, with an account of how it was understood."""

from dataclasses import dataclass, field

from backends.model import Model
from backends.priors import Beta
from compare.inputs.model.coefficients import Coefficient
from compare.records.data import DataSummary


@dataclass(frozen=True, eq=False)
class Problem:
    """`beta_reference` is the prior of the Beta reference, if the user chose one.

    `coefficients` go with the model's predictors, and `term_columns` with its group terms.
    `first_seen` has the levels of each factor and grouping, in the order of their first rows.
    `is_intercept_a_slope` for brms's `0 + Intercept`.
    """

    model: Model
    data: DataSummary
    beta_reference: Beta | None = None
    coefficients: tuple[Coefficient, ...] = ()
    term_columns: tuple[tuple[Coefficient, ...], ...] = ()
    first_seen: dict[str, tuple[str, ...]] = field(default_factory=dict)
    is_intercept_a_slope: bool = False
