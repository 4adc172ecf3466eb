"""Draws from a table: a column for each variable or for each chain, or one row for each value."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from backends.model import Floats, Integers
from compare.errors import InputError
from compare.inputs.draws.external import UNNAMED, ExternalDraws, Variable
from compare.inputs.draws.numbers import read_numbers
from compare.inputs.tables import Column, DataTable, values

# In lower case, as posterior, ggmcmc, tidybayes, cmdstanpy and ArviZ name them.
_ROLES = {
    "chain": ("chain", ".chain", "chain__", "chain_id", "chains"),
    "order": (".iteration", "iteration", "iterations", "iter", "iter__", "draw", ".draw", "draw__"),
    "warmup": ("warmup", ".warmup", "tune"),
}
_LONG_ROLES = {
    "variable": ("parameter", "parameters", "variable", ".variable", "param", "name", "term"),
    "value": ("value", ".value"),
}
_ROW_NUMBERS = ("column1", "rownames", "Unnamed: 0", "...1")  # as R and pandas leave them
_CHAIN_IN_NAME = (
    re.compile(r"chain[\W_]*(?P<chain>\d+)\]?([._: ](?P<name>.+))?", re.IGNORECASE),
    re.compile(r"(?P<name>.+?)[._: ]chain[\W_]*(?P<chain>\d+)", re.IGNORECASE),
    re.compile(r"X?(?P<chain>\d+)\.(?P<name>\D.*)"),  # posterior's draws_array
)
_SUMMARY = re.compile(
    r"r.?hat|n.?eff|ess.?(bulk|tail)|(bulk|tail).ess|mcse.*|se.mean|est.error|naive.se"
    r"|x?(hdi|eti)?.?[\d.]+%|q(5|95|2\.5|97\.5)",
    re.IGNORECASE,
)


def from_table(table: DataTable) -> ExternalDraws:
    _refuse_summary(table)
    roles, long = _columns_by_role(table, _ROLES), _columns_by_role(table, _LONG_ROLES)
    if long.keys() == _LONG_ROLES.keys():
        roles["variable"] = long["variable"]
    labelling = {name for names in roles.values() for name in names}
    if not (names := [name for name in table.names if name not in labelling]):
        return ExternalDraws({})
    numbers, is_filled = read_numbers(table, names)
    loaded = table.load([names[0] for names in roles.values()]) if roles else {}
    columns = {role: loaded[names[0]] for role, names in roles.items()}

    is_draw = _is_draw(is_filled | (not table.has_spacer_rows), columns)
    rows = np.flatnonzero(is_draw)
    columns = {role: column.rows(is_draw) for role, column in columns.items()}
    if not len(rows):
        return ExternalDraws({})
    order, lengths = _sort_rows(columns, len(rows))
    rows = rows[order]
    if "variable" in columns:
        variables = _from_long_table(numbers, long["value"][0], rows, lengths)
    else:
        variables = _from_wide_table(numbers, rows, lengths[""], has_chains="chain" in columns)
    return ExternalDraws(variables, table.notes)


def _columns_by_role(table: DataTable, roles: dict[str, tuple[str, ...]]) -> dict[str, list[str]]:
    found = {
        role: [name for known in names for name in table.names if name.lower() == known]
        for role, names in roles.items()
    }
    return {role: names for role, names in found.items() if names}


def _refuse_summary(table: DataTable) -> None:
    """Its statistics head the columns or, from pandas's describe, the rows."""
    for names in (table.names, table.head.iloc[:20, 0]):
        lower = [str(name).lower() for name in names]
        has_location = {"mean", "median", "estimate", "50%"}.intersection(lower)
        has_row_labels = table.head.iloc[:20, 0].str.contains("^[^\\d.+-]").all()
        has_spread = has_row_labels and {"sd", "std", "stddev", "mad"}.intersection(lower)
        if has_location and (has_spread or any(map(_SUMMARY.fullmatch, lower))):
            raise InputError(
                f"{table.source} is a summary, not draws; save the draws themselves, one to a row"
            )


def _is_draw(is_filled: Any, columns: dict[str, Column]) -> Any:
    """For each row: it is neither blank nor warm-up."""
    for column in columns.values():
        is_filled = is_filled | (column.values != "").to_numpy()[column.codes]
    if warmup := columns.get("warmup"):
        return is_filled & (values.truths(warmup.values) != 1)[warmup.codes]
    return is_filled


def _sort_rows(
    columns: dict[str, Column], count: int
) -> tuple[Integers, dict[str, tuple[int, ...]]]:
    """By variable, chain and iteration. Also the lengths of each variable's chains."""
    names, step = [""], np.arange(count)
    variable = chain = np.zeros(count, int)
    for role in columns.keys() & {"chain", "variable"}:
        if (is_missing := columns[role].is_missing()).any():
            raise columns[role].stray(is_missing, f"which names no {role}; fix or remove that row")
    if "variable" in columns:
        names, variable = columns["variable"].values.tolist(), columns["variable"].codes
    if "chain" in columns:
        chain = values.levels(columns["chain"])[1]
    if "order" in columns:
        step = values.numbers(columns["order"], whole=True)[columns["order"].codes]
    order = np.lexsort((step, chain, variable))
    keys = np.array([variable[order], chain[order]], np.int32)
    starts = np.concatenate([[True], np.diff(keys).any(axis=0)])
    if len(again := order[1:][~starts[1:] & (np.diff(step[order]) == 0)]):
        raise InputError(
            f"{columns['order'].place(int(again.min()))} repeats an earlier "
            f"{columns['order'].name!r}; give one row per draw, with a column for the chain and "
            "one for each parameter"
        )
    lengths = defaultdict(list)
    sizes = np.diff(np.flatnonzero(starts), append=count).tolist()
    for code, size in zip(keys[0, starts], sizes, strict=True):
        lengths[names[code]].append(size)
    return order, {name: tuple(each) for name, each in lengths.items()}


def _from_long_table(
    numbers: dict[str, Floats], value: str, rows: Integers, lengths: dict[str, tuple[int, ...]]
) -> dict[str, Variable]:
    """Any other column, such as the weights, is the same for every variable."""
    if value not in numbers:
        return {}
    ends = np.cumsum([sum(each) for each in lengths.values()])
    own_rows = dict(zip(lengths, np.split(rows, ends[:-1]), strict=True))
    first = next(iter(lengths))
    others = {
        name: Variable(column[own_rows[first]], lengths[first])
        for name, column in numbers.items()
        if name != value and name not in _ROW_NUMBERS
    }
    return others | {n: Variable(numbers[value][own_rows[n]], lengths[n]) for n in lengths}


def _from_wide_table(
    numbers: dict[str, Floats], rows: Integers, lengths: tuple[int, ...], has_chains: bool
) -> dict[str, Variable]:
    is_consecutive = np.all(np.diff(rows) == 1)  # as is usual, and then nothing need be copied
    chosen = slice(rows[0], rows[-1] + 1) if is_consecutive else rows
    columns = {name: column[chosen] for name, column in numbers.items()}
    for name in [name for name in columns if re.fullmatch(r"column\d+", name)]:
        if len(columns) > 1 and np.isnan(columns[name]).all():  # from a trailing separator
            del columns[name]
    for name in columns.keys() & _ROW_NUMBERS:
        if len(columns) > 1 and np.all(np.diff(np.sort(columns[name])) >= 1):
            del columns[name]
    if len(columns) == 1 and re.fullmatch(r"column\d|0", name := next(iter(columns))):
        columns = {UNNAMED: columns[name]}
    if not has_chains and (chains := _chains_in_names(columns)):
        return chains
    return {name: Variable(column, lengths) for name, column in columns.items()}


def _chains_in_names(columns: dict[str, Floats]) -> dict[str, Variable]:
    """From columns such as `chain 1` or `chain1.theta`."""
    for pattern in _CHAIN_IN_NAME:
        matches = [match for name in columns if (match := pattern.fullmatch(name))]
        if len(matches) < len(columns):
            continue
        chains = defaultdict(list)
        for match in sorted(matches, key=lambda match: int(match["chain"])):
            chains[match["name"] or UNNAMED].append(columns[match[0]])
        return {name: _without_padding(each) for name, each in chains.items()}
    return {}


def _without_padding(chains: list[Floats]) -> Variable:
    """Padding leaves the longest chain whole. If none is, the NaN are draws."""
    rows = len(chains[0])
    ends = [int(np.max(np.flatnonzero(~np.isnan(chain)), initial=-1)) + 1 for chain in chains]
    if max(ends) < rows:
        ends = [rows] * len(chains)
    values = np.concatenate([chain[:end] for chain, end in zip(chains, ends, strict=True)])
    return Variable(values, tuple(ends), is_trimmed=min(ends) < rows)
