"""R's `cut`: numbers to a factor of intervals."""

from itertools import pairwise
from typing import Any

import numpy as np

from backends.model import Floats
from compare.inputs.model.formula.factors import MISSING_CODE, Factor, validate_level_count
from compare.inputs.model.formula.r_text import format_r_number

_MAX_LABEL_DIGITS = 12


def cut(
    x: Floats,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: float = 3,
    ordered_result: bool = False,
) -> Factor | Floats:
    """A value outside `breaks` is missing. With `labels=FALSE`, return each interval's number."""
    edges = np.sort(breaks) if np.size(breaks) > 1 else _compute_equal_breaks(x, np.sum(breaks))
    validate_level_count(len(edges) - 1, "cut()")
    if not (np.diff(edges) > 0).all():
        raise ValueError("breaks must be distinct numbers")
    codes = np.searchsorted(edges, x, side="left" if right else "right") - 1
    if include_lowest:
        codes[x == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = MISSING_CODE  # NaN sorts last too
    if labels is False:
        return np.where(codes == MISSING_CODE, np.nan, codes + 1.0)
    if labels is None:
        levels = _format_intervals(edges, int(dig_lab), right, include_lowest)
    else:
        levels = [text if isinstance(text, str) else format_r_number(text) for text in labels]
    if not len(set(levels)) == len(levels) == len(edges) - 1:
        raise ValueError(f"labels must be {len(edges) - 1} distinct values, one for each interval")
    return Factor(tuple(levels), codes, is_declared=True, is_ordered=bool(ordered_result))


def _compute_equal_breaks(x: Floats, interval_count: float) -> Floats:
    """Divide the range of `x` equally, and move each outer break out by 0.1% of the range."""
    low, high = np.nanmin(x), np.nanmax(x)
    if not (interval_count >= 2 and 0 < high - low < np.inf):
        raise ValueError("it needs 2 intervals or more, and finite values that vary")
    validate_level_count(int(interval_count), "cut()")
    edges = np.linspace(low, high, int(interval_count) + 1)
    edges[[0, -1]] = low - (high - low) / 1000, high + (high - low) / 1000
    return edges


def _format_intervals(
    edges: Floats, min_digits: int, right: bool, include_lowest: bool
) -> list[str]:
    """Use the fewest significant digits, from `min_digits` up, that tell the breaks apart."""
    for digits in range(min(min_digits, 17), max(_MAX_LABEL_DIGITS, min(min_digits, 17)) + 1):
        texts = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    if texts[0] == "-Inf" and texts[-1] == "Inf":  # R's formatC pads them to one width
        texts[-1] = " Inf"
    intervals = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(texts)]
    if include_lowest and right:
        intervals[0] = f"[{intervals[0][1:]}"
    elif include_lowest:
        intervals[-1] = f"{intervals[-1][:-1]}]"
    return intervals
