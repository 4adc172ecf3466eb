"""The data and the model."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class TermSummary:
    """A group term. `sds`, `correlations` and `effects` are the names of its parameters."""

    group: str
    levels: int
    columns: list[str]
    sds: list[str]
    correlations: list[str]
    effects: list[str]


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    """The data and the model, as they were understood.

    `groups` counts the levels of all the groupings. One rate has no `formula` or `coefficients`.
    When draws were read, `variables` has the name in them of each parameter.
    `data_hash` identifies the counts and the design; results before 0.3.0 have none.
    """

    source: str
    event: str
    successes: int
    trials: int
    data_hash: str | None = None
    rows: int = 1
    rows_dropped: int = 0
    predictors: int = 0
    groups: int = 0
    group: str | None = None
    credit: str | None = None
    formula: str | None = None
    coefficients: list[str] = field(default_factory=list)
    terms: list[TermSummary] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    priors: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
