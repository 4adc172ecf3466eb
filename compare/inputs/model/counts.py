"""A formula's left-hand side, to each row's successes and trials."""

from dataclasses import dataclass

import numpy as np

from backends.model import Floats
from compare.errors import InputError
from compare.inputs import limits
from compare.inputs.model import column_names
from compare.inputs.model.formula.expressions import Expression
from compare.inputs.model.formula.variables import Variables
from compare.inputs.model.total_rows import check_total_rows
from compare.inputs.tables import DataTable, values


@dataclass(frozen=True, eq=False)
class Counts:
    successes: Floats
    trials: Floats
    event: str


def read_counts(parts: dict[str, Expression], variables: Variables, table: DataTable) -> Counts:
    """`parts` has the outcome, and any trials, failures and weights."""
    _refuse_swapped({role: part.text for role, part in parts.items()})
    outcome, weights = parts["outcome"], parts.get("weights")
    if "trials" in parts:
        counts = _out_of(outcome, parts["trials"], variables)
    elif "failures" in parts:
        successes, failures = _whole(outcome, variables), parts["failures"]
        event = f"{outcome.text}, against {failures.text}"
        counts = Counts(successes, successes + _whole(failures, variables), event)
    elif weights and not variables.request.success and _shares(outcome, variables) is not None:
        counts, weights = _out_of(outcome, weights, variables), None  # as R's glm takes them
    else:
        hits, event = _binary(outcome, variables)
        counts = Counts(hits, np.broadcast_to(1.0, hits.shape), event)
    if weights:
        times = _whole(weights, variables)
        counts = Counts(counts.successes * times, counts.trials * times, counts.event)
    if len(parts) > 1:
        row_counts = np.array([counts.successes, counts.trials], np.float64)
        variables.notes.extend(check_total_rows(table, variables.complete, row_counts))
    limits.enforce(counts.trials.sum(), limits.TRIALS, "trials", "check the counts")
    return counts


def _refuse_swapped(names: dict[str, str]) -> None:
    """Trials and failures in each other's part can still give a plausible rate."""
    trials, failures = names.get("trials", ""), names.get("failures", "")
    is_yes_and_no = (names["outcome"].lower(), trials.lower()) == ("yes", "no")
    if is_yes_and_no or column_names.FAILURES.fullmatch(trials):
        raise InputError(f"{trials!r} sounds like failures; give --failures {trials}, or rename it")
    if column_names.TRIALS.fullmatch(failures):
        raise InputError(f"{failures!r} sounds like trials; give --trials {failures}, or rename it")


def _out_of(outcome: Expression, size: Expression, variables: Variables) -> Counts:
    trials = _whole(size, variables)
    if (shares := _shares(outcome, variables)) is not None:
        successes = _successes_from(shares, trials, outcome, variables)
        return Counts(successes, trials, f"{outcome.text}, as a proportion of {size.text}")
    if column_names.SHARE.fullmatch(outcome.column or ""):
        raise InputError(
            f"{outcome.text!r} is named like a proportion, but its values do not lie between 0 and "
            f"1; fix or rename it, or for a percentage write '{outcome.text} / 100 | "
            f"trials({size.text}) ~ 1' as --formula"
        )
    if column := variables.columns.get(outcome.column or ""):
        is_percentage = column.values.str.endswith("%").to_numpy(bool)
        if is_percentage.any():
            raise column.stray(is_percentage, "a percentage; write 25% as 0.25, or give the count")
    successes = _whole(outcome, variables)
    if (over := successes > trials).any():
        row = int(np.argmax(over))
        raise InputError(
            f"{variables.place(row)} has {successes[row]:.0f} {outcome.text!r} of only "
            f"{trials[row]:.0f} {size.text!r}; fix it, or give that as --failures"
        )
    return Counts(successes, trials, f"{outcome.text}, out of {size.text}")


def _binary(outcome: Expression, variables: Variables) -> tuple[Floats, str]:
    success = variables.request.success
    if outcome.column is None:
        hits = variables.numbers(outcome)
        if success is not None or not np.isin(hits, (0, 1)).all():
            fix = "drop --success" if success else "give its trials or weights"
            raise InputError(f"an outcome such as {outcome.text} is read as 1 or 0; {fix}")
        return hits, outcome.text
    column = variables.columns[outcome.column]
    if success is None and len(column.values) > 2:
        numbers = values.numbers(column, whole=True)
        if np.isfinite(numbers).all() and len(np.unique(numbers)) > 2:
            fix = (
                "fix it, give --trials or --failures if these are counts, or choose the successes "
                f"with an outcome such as I({values.quote_name(column.name)} > {numbers.min():g})"
            )
            raise column.stray(~np.isin(numbers, (0, 1)), f"which is not 0 or 1; {fix}")
    hits, value = values.outcomes(column, success)
    return hits, f"{column.name} = {value}"


def _whole(part: Expression, variables: Variables) -> Floats:
    if part.column is not None:
        return values.counts(variables.columns[part.column])
    numbers = variables.numbers(part)
    counts = np.round(numbers)
    if (bad := (counts < 0) | ~np.isclose(numbers, counts, rtol=1e-12, atol=1e-9)).any():
        row = int(np.argmax(bad))
        raise InputError(
            f"{variables.place(row)} gives {part.text} = {numbers[row]:g}, which is not a count; "
            "fix the row or the formula"
        )
    return counts


def _shares(outcome: Expression, variables: Variables) -> Floats | None:
    """Numbers from 0 to 1, and some of them in between."""
    if outcome.column is None:
        numbers = variables.numbers(outcome)
    else:
        numbers = values.numbers(variables.columns[outcome.column], whole=True)
    if not ((numbers >= 0) & (numbers <= 1)).all() or np.isin(numbers, (0, 1)).all():
        return None
    return numbers if outcome.column is None else numbers[variables.columns[outcome.column].codes]


def _successes_from(
    shares: Floats, trials: Floats, outcome: Expression, variables: Variables
) -> Floats:
    """A proportion may have been rounded, so long as just one count rounds to it."""
    exact = shares * trials
    successes = np.round(exact)
    digits = next((d for d in range(2, 12) if np.allclose(shares, shares.round(d), 0, 1e-14)), 12)
    slack = trials * 0.5 * 10.0**-digits
    allowed = np.where(slack < 0.5, slack, 0) + 1e-6 + 1e-14 * trials
    if (bad := np.abs(exact - successes) > allowed).any():
        row = int(np.argmax(bad))
        raise InputError(
            f"{variables.place(row)} has {outcome.text} = {shares[row]:g} of {trials[row]:.0f} "
            f"trials, which is {exact[row]:g} successes; give the count, or more digits"
        )
    return successes
