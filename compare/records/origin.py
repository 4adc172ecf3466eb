"""Where a result came from."""

from dataclasses import dataclass

from compare.records.baseline import Baseline

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Origin:
    format: int = FORMAT
    verb: str
    command: str
    created: str
    hardware: str
    versions: dict[str, str]
    baseline: Baseline | None = None
