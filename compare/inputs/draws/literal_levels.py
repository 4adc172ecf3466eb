"""R's readings of a text column, in which "", "?" and each letter case are levels of their own."""

from itertools import combinations, islice

from compare.inputs.model.formula.groups import list_expressions, parse_groupings
from compare.inputs.model.formula.operands import ColumnOperand, find_missing_cells
from compare.inputs.model.formula.terms import parse_terms
from compare.inputs.model.request import Request
from compare.inputs.tables import Column, open_table

_READ_CSV_NA_STRINGS = ("NA",)
_READR_NA_STRINGS = ("NA", "")
_MAX_REQUESTS = 32


def list_literal_requests(request: Request) -> list[Request]:
    """List `request` with each set of its text columns read literally, the largest set first."""
    if request.data is None or not request.has_r_columns:
        return []
    table = open_table(request.data, request.header, request.sheet)
    fixed, groupings = parse_terms(request.predictors, table), parse_groupings(request, table)
    names = [name for part in list_expressions(fixed, groupings) for name in part.columns.values()]
    columns = table.load(names) if names else {}
    affected_names = [name for name, column in columns.items() if _differs_in_r(column)]
    requests = (
        request.with_fit_coding(na_strings=dict.fromkeys(subset, na_strings))
        for size in range(len(affected_names), 0, -1)
        for subset in combinations(affected_names, size)
        for na_strings in (_READ_CSV_NA_STRINGS, _READR_NA_STRINGS)
    )
    return list(islice(requests, _MAX_REQUESTS))


def _differs_in_r(column: Column) -> bool:
    """Whether `column` is text, and R could find levels in it that the default reading does not."""
    is_missing = find_missing_cells(column, None)
    if is_missing.all():
        return False
    present = column.rows(~is_missing) if is_missing.any() else column
    has_other_marks = (is_missing != find_missing_cells(column, _READ_CSV_NA_STRINGS)).any()
    has_other_cases = present.values.str.lower().nunique() < present.values.nunique()
    return bool(has_other_marks or has_other_cases) and ColumnOperand(present).is_text
