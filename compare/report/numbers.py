"""Numbers with only the digits that their error supports."""

import math

BLANK = "-"


def measured(value: float | None, error: float | None) -> str:
    """Down to the error's first digit."""
    if value is None:
        return BLANK
    if not error or not math.isfinite(error):
        return f"{value:.6g}"
    place = math.floor(math.log10(error))
    if round(value, -place) == 0:
        return "0" if place < -6 else f"{0:.{max(-place, 0)}f}"
    if abs(value) < 1e-4:
        return f"{value:.{min(max(math.floor(math.log10(abs(value))) - place, 0), 15)}e}"
    return f"{round(value, -place):.{min(max(-place, 0), 16)}f}"


def exact(value: float, sd: float, error: float | None = None) -> str:
    """For a reference: to its own error, but no finer than a thousandth of the posterior's sd."""
    return measured(value, max(error or 0.0, sd / 1000))


def rough(value: float | None) -> str:
    """Two significant digits, which is all that a timing or an ESS has."""
    if value is None:
        return BLANK
    rounded = float(f"{value:.2g}")
    if rounded >= 10:
        return f"{rounded:,.0f}"
    return f"{rounded:#.2g}" if abs(rounded) >= 1e-4 else f"{rounded:.2g}"


def compact(value: float | None) -> str:
    """As `rough`, in at most five characters."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value is not None and value >= size * (1 if suffix == "M" else 10) * 0.995:
            return rough(value / size) + suffix
    return rough(value)


def seconds(value: float | None) -> str:
    if value is None:
        return BLANK
    return f"{rough(value)} s" if value >= 0.0995 else f"{rough(1000 * value)} ms"


def fixed(value: float | None, spec: str) -> str:
    return BLANK if value is None else format(value, spec)


def beta_name(a: float, b: float) -> str:
    """Counts keep every digit, and a matched prior's share of them two decimals."""
    shapes = (f"{x:.3g}" if x < 1 else f"{x:.2f}".rstrip("0").rstrip(".") for x in (a, b))
    return f"Beta({', '.join(shapes)})"
