"""`--baseline`: open an earlier results folder, and set a new result beside it."""

from collections.abc import Collection, Mapping
from pathlib import Path

from backends.settings import Settings
from compare.errors import InputError, listed
from compare.judge.baseline import Row, change_between, pair_labels
from compare.records.baseline import Baseline
from compare.records.comparison import Case, Comparison
from compare.records.data import DataSummary
from compare.records.plan import PlannedCase, PlanResults
from compare.verbs.results import Record, Results, load

_SIZES = ("chains", "warmup", "draws", "thin")
_DATA_FIELDS = ("successes", "trials", "predictors", "groups", "priors", "data_hash")


def _cases(record: Record) -> dict[str | None, Case]:
    """The one case of a `run` has no name."""
    if isinstance(record, PlanResults):
        return {case.name: case for case in record.cases}
    return {None: record} if isinstance(record, Comparison) else {}


def open_baseline[Name: (str, None)](
    folder: str | Path | None,
    verb: str,
    labels: Collection[str],
    cases: Mapping[Name, tuple[DataSummary, Settings]],
) -> Results | None:
    """Before any sampling, refuse a folder that the new result could not be compared with."""
    if folder is None:
        return None
    earlier = load(folder)
    if earlier.record.verb != verb:
        raise InputError(f"--baseline {folder} is from {earlier.record.verb}; give one from {verb}")
    before = _cases(earlier.record)
    if not (shared := [name for name in cases if name in before]):
        raise InputError(f"--baseline {folder} has none of these cases, only {listed(before)}")
    for name in shared:
        (data, settings), old = cases[name], before[name]
        where = f"--baseline {folder}" if name is None else f"--baseline {folder}, on {name!r},"
        for field in _DATA_FIELDS:
            if getattr(old.data, field) not in (None, getattr(data, field)):
                raise InputError(
                    f"{where} has other data or priors: {field}={getattr(old.data, field)}, but "
                    f"this run has {getattr(data, field)}; use the same, or regenerate the baseline"
                )
        for size in _SIZES:  # ESS per gradient depends on warm-up's share of the run
            if getattr(settings, size) != old.settings[size]:
                raise InputError(
                    f"{where} was run with --{size} {old.settings[size]}; use the same"
                )
        if not pair_labels(old.backends, labels):
            raise InputError(f"{where} has none of these backends, only {listed(old.backends)}")
    return earlier


def _row(case: Case, label: str) -> Row:
    result, data = case.backends[label], case.data
    runs = case.runs_as_planned(label) if isinstance(case, PlannedCase) else result.runs
    term_parameters = (term.sds + term.correlations + term.effects for term in data.terms)
    return Row(label, result, runs, 1 + data.predictors + sum(map(len, term_parameters)))


def compared_with(earlier: Results, record: Record) -> Baseline:
    before, pairs = _cases(earlier.record), []
    for name, case in _cases(record).items():
        old_labels = pair_labels(before[name].backends, case.backends) if name in before else {}
        for label in case.backends:
            old = _row(before[name], old_labels[label]) if label in old_labels else None
            pairs.append((name, old, _row(case, label)))
    changes = [change_between(*pair, comparisons=len(pairs)) for pair in pairs]
    return Baseline(folder=str(earlier.folder), changes=changes)
