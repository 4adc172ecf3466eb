"""The look that all figures share, and drawing them to PNG."""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from matplotlib import rcsetup, style
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from compare.report.blocks import one_line

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6D31", "#999999")
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # fixed, or every draw would measure the ticks to place it
    "axes.prop_cycle": rcsetup.cycler(color=_COLOURS),
    "axes.formatter.limits": (-4, 6),
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
}

Drawing = Callable[[], Figure | None]


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def literal(text: str, longest: int = 40) -> str:
    """Users' text as a label: not mathematics, not hidden from legends, and not too long."""
    text = one_line(text)
    text = text if len(text) <= longest else f"{text[: longest // 2 - 2]}...{text[-longest // 2 :]}"
    return (f" {text}" if text.startswith("_") else text).replace("$", r"\$")


def panels(
    rows: int,
    columns: int,
    height: float,
    left: float = 0.8,
    legend: Iterable[str] = (),
    **options: Any,
) -> tuple[Figure, Any]:
    """Margins are fixed, in inches: an automatic layout takes as long as the drawing.

    The right margin has room for the `legend`'s labels, as `legend_beside` draws them.
    """
    right = max((0.65 + 0.066 * len(literal(label)) for label in legend), default=0.18)
    figure = Figure(figsize=(9, height))
    margins = {
        "left": left / 9,
        "right": 1 - right / 9,
        "bottom": 0.65 / height,
        "top": 1 - 0.4 / height,
    }
    spacing = {"wspace": 0.25, "hspace": 0.55, **margins, **options.pop("gridspec_kw", {})}
    figure.subplotpars.update(**spacing)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def legend_beside(ax: Any, *handles_and_labels: Any) -> None:
    ax.legend(*handles_and_labels, loc="upper left", bbox_to_anchor=(1.0, 1.0), fontsize=8)


def wrapped_panels(
    count: int, row_height: float, legend: Iterable[str] = (), **options: Any
) -> tuple[Figure, list[Any]]:
    """In rows of up to three."""
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure, axes = panels(down, across, 0.7 + row_height * down, legend=legend, **options)
    for ax in axes.flat[count:]:
        ax.set_visible(False)
    return figure, list(axes.flat[:count])


def legend_of(figure: Figure, axes: Sequence[Any]) -> None:
    """Each label of any of the axes, once, in the right margin."""
    handles = {line.get_label(): line for ax in axes for line in ax.get_legend_handles_labels()[0]}
    corner = figure.subplotpars.right, figure.subplotpars.top
    figure.legend(handles.values(), handles, loc="upper left", bbox_to_anchor=corner, fontsize=8)


def plain_log_labels(axis: Any) -> None:
    """For a log axis, once drawn on. Over a short range, powers of ten are too few to read by."""
    low, high = axis.get_view_interval()
    if high < 100 * low:
        steps = (1, 2, 5) if high < 20 * low else (1, 3)
        axis.set_major_locator(MaxNLocator(4) if high < 5 * low else LogLocator(subs=steps))
        axis.set_major_formatter(lambda x, _: f"{x:,.12g}")
    axis.minorticks_off()


def label_margin(labels: list[str]) -> float:
    return 0.4 + 0.075 * max(map(len, labels))


def render(drawings: Mapping[str, Drawing]) -> dict[str, bytes]:
    pictures = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # About glyphs that the font lacks, and ranges of no width.
        warnings.simplefilter("ignore", UserWarning)
        for name, draw in drawings.items():
            if (figure := draw()) is not None:
                buffer = io.BytesIO()
                figure.savefig(buffer, format="png", dpi=110, pil_kwargs={"compress_level": 2})
                pictures[name] = buffer.getvalue()
    return pictures
