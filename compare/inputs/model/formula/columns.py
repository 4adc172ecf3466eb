"""A column's type as a predictor: numbers, dates or levels. In doubt it is refused."""

import re

import numpy as np
import pandas as pd

from backends.model import Floats
from compare.inputs.tables import Column, values

EXACT_INTEGERS = 2**53
_FEW_LEVELS = 12
_ROUNDING = 1e-14  # values this close, for their size, differ by floating-point error alone
_WITH_UNIT = "[-+]?[$\u20ac\u00a3] ?[-+]?[\\d.,]+|[-+]?[\\d.,]+ ?[%$\u20ac\u00a3]"
_SIMPLE_NUMBER = r"-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_DATE = rf"\d{{4}}-\d\d-\d\d([T ]{_TIME} ?(Z|[-+]\d\d(:?\d\d)?)?)?"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ANY_DATE = (
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(19|20)\d\d[-/](0[1-9]|1[0-2])"
    rf"|([a-z]+,? )?(\d\d?[-/. ]*{_MONTH}|{_MONTH}[-/. ]+\d\d?)[-/., ]*\d{{2,4}})([t ].*)?"
    rf"|{_TIME}( ?[ap]m)?"
)


def _matches(column: Column, pattern: str) -> np.ndarray:
    return np.asarray(column.values.str.fullmatch(f"(?:{pattern})", case=False), dtype=bool)


def is_dates(column: Column) -> bool:
    return bool(re.fullmatch(_ISO_DATE, column.values[0]) and _matches(column, _ISO_DATE).all())


def days(dates: pd.Series) -> Floats:
    """Since 1970-01-01, as R counts them. NaN for what is not a date."""
    moments = pd.to_datetime(dates, format="ISO8601", utc=True, errors="coerce")
    return np.asarray((moments - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1))


def without_rounding_error(numbers: Floats) -> Floats:
    """Scaling would blow up the gap between 0.3 and 0.30000000000000004 into a predictor."""
    low, high = numbers.min(), numbers.max()
    is_constant = high / 2 - low / 2 <= _ROUNDING * max(abs(low), abs(high))
    return np.full_like(numbers, low) if is_constant else numbers


def numbers_of(column: Column) -> Floats:
    """For each row. Dates are days, and true or yes is 1."""
    numbers = days(column.values) if is_dates(column) else values.numbers(column)
    if np.isnan(numbers).all():
        numbers = values.truths(column.values)
    if np.isnan(numbers).any():
        fix = f"fix it, write NA, or use C({column.name}) for categories"
        raise column.stray(np.isnan(numbers), f"which is not a plain number or date; {fix}")
    if np.abs(numbers).max() >= EXACT_INTEGERS:
        is_merged = _matches(column, r"\d{16,}") & pd.Series(numbers).duplicated().to_numpy()
        if is_merged.any():
            fix = f"for identifiers use C({column.name}), or else subtract a constant"
            raise column.stray(is_merged, f"which has more digits than a number holds; {fix}")
    return np.asarray(without_rounding_error(numbers)[column.codes])


def is_categorical(column: Column, notes: list[str]) -> bool:
    """A column of numbers or dates with some stray text is not; `numbers_of` names the text."""
    if column.factor:
        return True
    if _matches(column, _SIMPLE_NUMBER).all() or is_dates(column):  # the quick, usual answer
        return False
    if not (is_text := np.isnan(values.numbers(column))).any():
        return False
    dates, iso = _matches(column, _ANY_DATE), _matches(column, _ISO_DATE)
    if 2 * dates.sum() >= len(dates):
        fix = f"write every date as 2024-01-31, or use C({column.name}) for categories"
        raise column.stray(~iso, f"in a column of dates or times; {fix}")
    number_like = ~is_text | _matches(column, _WITH_UNIT)
    text_share = column.counts()[~number_like].sum() / len(column.codes)
    # As with 0, 1, 2 and 3+: a few levels, of which the text is a common one.
    is_scale = len(is_text) <= _FEW_LEVELS and text_share > 0.25 and len(column.codes) > 40
    is_mostly_numbers = 2 * number_like.sum() >= len(is_text) or text_share < 0.5
    if number_like.any() and is_mostly_numbers and not is_scale:
        return False
    if not is_text.all():
        notes.append(f"{column.name} mixes numbers with labels, and is read as a factor.")
    return True
