"""What a column's text means: numbers, counts, outcomes or levels."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from backends.model import Floats
from compare.errors import InputError, listed
from compare.inputs.tables import Column
from compare.inputs.tables.table import MISSING, printable

_TRUTHS = {"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}
_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"  # \d would match other scripts
_ROUNDED_ID = r"\d[.,]\d{4,}[eE]\+?(1[1-9]|[2-9]\d)"  # by a spreadsheet, or as a float
_GENOTYPE = re.compile(r"(([a-z])/?\2)+", re.IGNORECASE)
_SPACES = " '\u00a0\u202f"  # these mark thousands in any country
_POINT_DECIMAL = rf"{_PLAIN}|[-+]?[1-9]\d{{0,2}}([,{_SPACES}]\d{{3}})+(\.\d*)?"
_COMMA_DECIMAL = rf"[-+]?(([1-9]\d{{0,2}}([.{_SPACES}]\d{{3}})+|\d+)(,\d+)?|,\d+)([eE][-+]?\d+)?"


def _matches(text: pd.Series, pattern: str) -> Any:
    return text.str.fullmatch(f"(?:{pattern})").to_numpy(bool)


def numbers(column: Column, whole: bool = False) -> Floats:
    """For each distinct value its number, or NaN. The column decides what a comma means."""
    if not _matches(text := column.values, _PLAIN).all():
        text = text.str.replace("\u2212", "-")
        point, comma = _matches(text, _POINT_DECIMAL), _matches(text, _COMMA_DECIMAL)
        if (needs_comma := comma & ~point).any() and (point & ~comma).any():
            raise column.stray(needs_comma, "but other rows have a decimal point; use one mark")
        either = point & _matches(text, ".*,.*")
        if either.any() and (point == comma).all() and not whole:
            raise column.stray(either, "whose comma may mark decimals or thousands; use a point")
        thousands = f"[.{_SPACES}]" if needs_comma.any() else f"[,{_SPACES}]"
        text = text.str.replace(thousands, "", regex=True).str.replace(",", ".")
        text = text.where((point | comma) & _matches(text, _PLAIN))
    parsed = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(parsed), parsed, np.nan)


def counts(column: Column) -> Floats:
    """For each row."""
    values = numbers(column, whole=True)
    if (bad := ~((values >= 0) & (values == np.round(values)))).any():
        fix = f"write a whole number from 0 up, or {column.missing_marker}"
        raise column.stray(bad, f"which is not a count; {fix}")
    dotted = _matches(column.values, r"[1-9]\d{0,2}\.000")
    if dotted.any() and _matches(column.values, r"\d+").any():
        raise column.stray(dotted, "where the point may mark thousands; write the count without it")
    return np.asarray(values[column.codes])


def truths(text: pd.Series) -> Floats:
    """1 or 0 for each value that says so, in any letter case; otherwise NaN."""
    digits = text.str.replace(r"^([01])([.,]0*)?([eE][-+]?0+)?$", r"\1", regex=True)
    return np.asarray(digits.str.lower().map(_TRUTHS), dtype=np.float64)


def outcomes(column: Column, success: str | None) -> tuple[Any, str]:
    """Whether each row is a success, and the value that counts as one."""
    truth, success = truths(column.values), success and printable(success)
    if column.values.str.isdigit().any():  # a header y, repeated in a joined file, is no yes
        truth = np.where(column.values.eq(column.name) & column.name.isalpha(), np.nan, truth)
    wanted = 1.0 if success is None else truths(pd.Series([success]))[0]
    if not np.isnan(truth).any() and not np.isnan(wanted):
        hits = truth == wanted
        return hits[column.codes], next(iter(column.values[hits]), success or "1")

    keys, order = _folded(column.values).to_numpy(), np.argsort(-column.counts(), kind="stable")
    spelling = column.values[order].groupby(keys[order], sort=False).first()  # commonest first
    subject = f"column {column.name!r}"
    if success is None:
        if len(spelling) <= 2:
            values = " and ".join(repr(spelling[key]) for key in sorted(spelling.index))
            raise InputError(f"{subject} holds {values}; say which counts with --success")
        has_truths = (truth == 1).any()
        example = column.values[truth == 1] if has_truths else spelling.iloc[:1]
        fix = _advise_on_extra_outcomes(column, example)
        if not np.isnan(numbers(column, whole=True)).all():
            fix += "; for counts, give --trials"
        raise column.stray(np.isnan(truth), f"which is not 0/1, true/false or yes/no; {fix}")
    chosen = _folded(pd.Series([success]))[0]
    if chosen not in spelling.index:
        raise InputError(f"{subject} never holds {success!r}; --success takes {listed(spelling)}")
    if len(spelling) > 2:
        pair = [chosen, spelling.index.drop(chosen)[0]]
        others = " nor ".join(repr(spelling[key]) for key in pair)
        fix = _advise_on_extra_outcomes(column, column.values[(keys == chosen) | (truth == wanted)])
        raise column.stray(
            ~np.isin(keys, pair), f"which is neither {others}; {fix} and drop --success"
        )
    return (keys == chosen)[column.codes], spelling[chosen]


def _advise_on_extra_outcomes(column: Column, successes: pd.Series) -> str:
    """Return advice that keeps every row. Marking a third outcome as NA would drop failures."""
    spellings = successes.groupby(_folded(successes), sort=False).first()
    is_numeric = _matches(column.values, _PLAIN).all()
    literals = [
        text if is_numeric else repr(text) if '"' in text else f'"{text}"' for text in spellings
    ]
    comparison = f"== {literals[0]}" if len(literals) == 1 else f"%in% c({', '.join(literals)})"
    has_markers = column.values.str.lower().isin(MISSING).any()  # only a typed source keeps them
    fix = "write null if it is missing" if has_markers else "correct it if it is mistyped"
    outcome = f"I({quote_name(column.name)} {comparison})"
    return f"{fix}, or to count all other values as failures, write the outcome as {outcome}"


def quote_name(name: str) -> str:
    """Return a column's name as a formula spells it."""
    return name if name.isidentifier() else f"`{name}`"


def _folded(text: pd.Series) -> pd.Series:
    return text.str.normalize("NFC").str.lower().str.replace(r"^(-?\d+)\.0*$", r"\1", regex=True)


def levels(column: Column) -> tuple[list[str], Any, list[str]]:
    """The sorted levels, each row's level, and a note if spellings were merged.

    "male", "Male" and "MALE" are one level. "aB" and "Ab" are two, as in an identifier, and
    so are "AA" and "aa" in a column that has the genotype "Aa".
    """
    if (rounded := _matches(column.values, _ROUNDED_ID)).any():
        raise column.stray(rounded, "an id that has lost its last digits; save the ids as text")
    tally, spellings = column.counts(), defaultdict(list)
    composed = column.values.str.normalize("NFC")  # an accent can be typed in two ways
    texts: list[str] = composed.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).tolist()
    genotypes = any(_GENOTYPE.fullmatch(t) for t in texts if not (t.islower() or t.isupper()))
    for index, text in enumerate(texts):
        usual = text in (text.lower(), text.upper(), text.title(), text.capitalize())
        spellings[text.lower() if usual and not genotypes else text].append(index)
    groups = {texts[max(same, key=lambda i: tally[i])]: same for same in spellings.values()}
    labels = list(groups) if column.factor else sorted(groups, key=natural)
    level_of = np.empty(len(texts), np.min_scalar_type(len(labels)))  # for millions of rows
    for level, label in enumerate(labels):
        level_of[groups[label]] = level
    merged = [label for label in labels if len({texts[i] for i in groups[label]}) > 1]
    note = f"In {column.name}, other letter cases of {listed(merged)} count as the same level."
    notes = [note] if merged else []
    return labels, level_of[column.codes], notes + _describe_marker_levels(column, labels)


def _describe_marker_levels(column: Column, labels: list[str]) -> list[str]:
    """Return a note if a typed source has levels such as "NA", which in text would be missing."""
    markers = [label for label in labels if label.lower() in MISSING and label not in ("", "-")]
    if not (column.has_null_type and markers):
        return []
    return [f"In {column.name}, {listed(markers)} is a level. For a missing value use null."]


def natural(label: str) -> tuple[float, list[tuple[int, str]]]:
    """Numbers in order, and d2 before d10."""
    parts = re.split(r"([0-9]+)", label.casefold())
    value = float(label) if re.fullmatch(_PLAIN, label) else np.inf
    return value, [(len(part), part) if i % 2 else (0, part) for i, part in enumerate(parts)]
