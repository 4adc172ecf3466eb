"""What every figure of a comparison is drawn from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from compare.judge.curves import Curve
from compare.judge.plot_data import PlotData, Selection
from compare.records.comparison import Case
from compare.report.canvas import colour, literal
from compare.report.parameters import title_of


@dataclass(frozen=True, eq=False)
class Scene:
    """`densities` go by parameter and then by label, with the reference's first.

    `backends` holds those that have draws. A correct sampler's CDF gaps stay within the `band`.
    """

    case: Case
    selection: Selection
    densities: Mapping[str, Mapping[str, Curve]]
    band: float
    backends: Mapping[str, PlotData]

    def colour(self, label: str) -> str:
        return colour(list(self.case.backends).index(label))

    def name(self, label: str, longest: int = 40) -> str:
        """A backend's label, less its folders if it is still the only one of that name."""
        short = {each: re.sub(r"^[^:]*/", "", each) for each in self.case.backends}
        return literal(short[label] if len(set(short.values())) == len(short) else label, longest)

    def names(self, labels: Iterable[str]) -> list[str]:
        return [self.name(label) for label in labels]

    def title(self, name: str, longest: int = 40) -> str:
        return literal(title_of(name, self.case), longest)

    def folded_title(self, name: str, width: int) -> str:
        """On two lines, if it is long and has a comma to break at, as a correlation's has."""
        title = title_of(name, self.case)
        lines = re.split("(?<=,) ", title, maxsplit=1) if len(title) > width else [title]
        return "\n".join(literal(line, width) for line in lines)
