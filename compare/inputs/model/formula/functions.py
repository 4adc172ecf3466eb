"""The functions that a formula may call, under R's names and NumPy's. docs/data.md lists them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from backends.model import Floats
from compare.errors import InputError
from compare.inputs import limits

_HIGHEST_DEGREE = 20
_MAX_LIST_LENGTH = 100_000


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns of a polynomial or a spline, by their labels."""

    columns: dict[int, Floats]


def _elementwise(ufunc: Any) -> Callable[..., Floats]:
    """Without the ufunc's further argument, which is an array to overwrite."""
    return (lambda x: ufunc(x)) if ufunc.nin == 1 else (lambda x, y: ufunc(x, y))


def _log(x: Floats, base: float | None = None) -> Floats:
    return np.asarray(np.log(x) if base is None else np.log(x) / np.log(base))


def _logit(p: Floats) -> Floats:
    return np.asarray(np.log(p) - np.log1p(-p))


def _round(x: Floats, digits: float = 0) -> Floats:
    """As R 4: the nearer of the two candidates, so 0.35, a double just below it, gives 0.3."""
    scale = 10.0 ** int(digits)
    lower, upper = np.floor(x * scale), np.ceil(x * scale)
    distance_down, distance_up = x - lower / scale, upper / scale - x
    is_lower = (distance_down < distance_up) | ((distance_down == distance_up) & (lower % 2 == 0))
    return np.asarray(np.where(is_lower, lower, upper) / scale)[()]


def concatenate(items: Iterable[Any]) -> list[Any]:
    """R's `c`, for constants and lists of them."""
    constants: list[Any] = []
    for item in items:
        constants += item if isinstance(item, list) else [item]
        _validate_list_length(len(constants))
    if not all(isinstance(constant, str | float | bool) for constant in constants):
        raise TypeError("a list holds only numbers or text")
    return constants


def _build_sequence(start: float, to: float, by: float | None = None) -> list[float]:
    """R's `seq(from, to, by)`, and `from:to`."""
    step = np.copysign(1.0, to - start) if by is None else by
    if not (step_count := float((to - start) / step)) >= 0:
        raise ValueError("by must lead from the first value to the last")
    _validate_list_length(step_count + 1)
    sequence = start + np.arange(int(step_count + 1e-10) + 1) * step
    return list(np.clip(sequence, min(start, to), max(start, to)).tolist())


def _validate_list_length(length: float) -> None:
    limits.enforce(length, _MAX_LIST_LENGTH, "values in a list", "use a comparison")


def _compute_quantiles(x: Floats, probs: Any = (0, 0.25, 0.5, 0.75, 1)) -> Any:
    """R's type 7, with its arithmetic, since the last bit decides a row's interval in `cut`."""
    if not np.all((np.asarray(probs) >= 0) & (np.asarray(probs) <= 1)):
        raise ValueError("probs must lie from 0 to 1")
    x, positions = np.sort(x), 1 + (len(x) - 1) * np.asarray(probs)
    lower, upper = (x[bound(positions).astype(int) - 1] for bound in (np.floor, np.ceil))
    weights = positions % 1
    return np.where(lower == upper, lower, (1 - weights) * lower + weights * upper).tolist()


def _skip_missing(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that it sees only the rows with a value, and the others stay NaN."""

    def call_on_present_rows(x: Floats, *arguments: Any, **options: Any) -> Any:
        if (is_present := ~np.isnan(x)).all():
            return function(x, *arguments, **options)

        def insert_missing(present_values: Floats) -> Floats:
            column = np.full(len(x), np.nan)
            column[is_present] = present_values
            return column

        result = function(x[is_present], *arguments, **options)
        if isinstance(result, Basis):
            return Basis({label: insert_missing(part) for label, part in result.columns.items()})
        return insert_missing(result)

    return call_on_present_rows


def _scale(x: Floats, center: Any = True, scale: Any = True, ddof: float = 1) -> Floats:
    """As R's: each of `center` and `scale` is TRUE, FALSE or the number to use."""
    if np.ptp(x) == 0 and scale is True:
        raise InputError("scale() is given a column that never varies; drop it")
    x = x - (np.mean(x) if center is True else center)
    if scale is True:
        scale = np.sqrt(np.sum(x**2) / (len(x) - ddof))
    return x if scale is False else x / scale


def _basis(kind: str, x: Floats, *arguments: Any, **options: Any) -> Basis:
    """formulaic's, once its size is known to be within the limits."""
    from formulaic.transforms import TRANSFORMS

    positional = ("degree",) if kind == "poly" else ("df", "knots", "degree")
    if len(arguments) > len(positional) or any(name.startswith("_") for name in options):
        raise TypeError("too many arguments")
    if repeated := options.keys() & positional[: len(arguments)]:
        raise TypeError(f"{repeated.pop()} is given twice")
    options = dict(zip(positional, arguments, strict=False), **options)
    for name in options.keys() & {"df", "degree"}:
        if not (float(options[name]).is_integer() and options[name] >= (kind == "poly")):
            raise ValueError(f"{name} must be a positive whole number")
        options[name] = int(options[name])
    if "knots" in options:
        options["knots"] = np.sort(options["knots"], axis=None).tolist()
    degree = options.get("degree", 1)
    limits.enforce(degree, _HIGHEST_DEGREE, f"degrees in {kind}()", "use a lower degree")
    width = max(options.get("df", 0), len(options.get("knots", ())) + degree)
    limits.enforce_design(len(x), width, f"give {kind}() fewer columns")
    if not np.isfinite(x).all():
        raise ValueError("some row has no finite value")
    if kind == "poly" and not options.get("raw") and degree >= len(np.unique(x)):
        raise ValueError("the degree must be less than the number of distinct values")
    built = TRANSFORMS[kind](x, **options)
    if kind != "poly":
        return Basis(dict(built))
    # formulaic numbers the raw powers from 0.
    return Basis(dict(enumerate(np.asarray(built).T, 0 if options.get("raw") else 1)))


def _natural_spline(x: Floats, df: float = 1, knots: Any = None) -> Basis:
    """R's ns(): cubic B-splines but the first, rotated to have no curvature at either end."""
    from scipy.interpolate import BSpline

    if not (float(df).is_integer() and df >= 1):
        raise ValueError("df must be a positive whole number")
    width = int(df) if knots is None else np.size(knots) + 1
    limits.enforce_design(len(x), width, "give ns() fewer columns")
    if knots is None:
        knots = np.quantile(x, np.linspace(0, 1, width + 1)[1:-1])
    ends, knots = [x.min(), x.max()], np.sort(knots, axis=None)
    if not (np.diff([ends[0], *knots, ends[1]]) > 0).all():
        raise ValueError("its knots must differ, and lie inside the range of the data")
    splines = BSpline(np.sort([*ends * 4, *knots]), np.eye(width + 3)[:, 1:], 3)
    rotation = np.linalg.qr(splines(ends, nu=2).T, mode="complete").Q[:, 2:]
    return Basis(dict(enumerate((splines(x) @ rotation).T, 1)))


_UFUNCS = {
    **{name: name for name in ("log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt")},
    **{name: name for name in ("abs", "sign", "floor", "ceil", "square", "power", "arcsinh")},
    **{name: name for name in ("sin", "cos", "tan", "tanh", "minimum", "maximum")},
    "ceiling": "ceil",
    "asinh": "arcsinh",
    "pmin": "minimum",
    "pmax": "maximum",
}

FACTOR_FUNCTIONS = ("C", "relevel", "ordered", "cut", "interaction")
# Each reduces a column, which the evaluator passes without its missing values.
SUMMARIES: dict[str, Callable[..., Any]] = {
    "mean": lambda x: np.mean(x),
    "median": lambda x: np.median(x),
    "min": lambda x: np.min(x),
    "max": lambda x: np.max(x),
    "sd": lambda x: np.std(x, ddof=1),
    "std": lambda x: np.std(x),
    "quantile": _compute_quantiles,
}
_COLUMN_TRANSFORMS: dict[str, Callable[..., Any]] = {
    **{kind: partial(_basis, kind) for kind in ("poly", "bs", "cr", "cs", "cc")},
    "ns": _natural_spline,
    "scale": _scale,
    "center": lambda x: _scale(x, scale=False),
    "standardize": lambda x: _scale(x, ddof=0),
}
# Each takes numbers. None stands for those that take a column of any type, or a list.
FUNCTIONS: dict[str, Callable[..., Any] | None] = {
    **dict.fromkeys((*FACTOR_FUNCTIONS, "I", "c", "ifelse", "where", "is.na")),
    **{name: _elementwise(getattr(np, ufunc)) for name, ufunc in _UFUNCS.items()},
    **{name: _skip_missing(function) for name, function in _COLUMN_TRANSFORMS.items()},
    **SUMMARIES,
    **dict.fromkeys(("offset", "as.numeric"), lambda x: x),
    **dict.fromkeys(("logit", "qlogis"), _logit),
    "as.integer": lambda x: np.trunc(x),
    "log": _log,
    "exp10": lambda x: np.power(10.0, x),
    "round": _round,
    "clip": lambda x, low, high: np.clip(x, low, high),
    "seq": _build_sequence,
}
