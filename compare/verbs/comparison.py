"""Finish a `run` or a `check`: its figures, its report and its results."""

from collections.abc import Callable, Iterable
from pathlib import Path

from backends.contract import Draws
from compare.judge import curves
from compare.judge.plot_data import plot_data
from compare.records.comparison import Case, Comparison
from compare.reference.rate import rate_reference
from compare.report.backend_tables import beta_is_exact
from compare.report.comparison import report
from compare.report.comparison_figures import Scene, draw_all, select
from compare.report.parameter_tables import parameters_csv
from compare.verbs.judging import References
from compare.verbs.publish import History, dated_as_before, origin, publish
from compare.verbs.results import Results


def publish_comparison(
    folder: Path,
    verb: str,
    command: str,
    references: References,
    case: Case,
    draws_of: Callable[[str], Iterable[Draws]],
    history: History = History(),  # noqa: B008
) -> Results:
    """`draws_of` gives each run of a backend."""
    selection = select(case)
    densities = {name: _densities(name, references, case) for name in selection.densities}
    backends = {
        label: plot_data(label, result, draws_of(label), references.exact, selection)
        for label, result in case.backends.items()
        if result.parameters
    }
    figures = draw_all(Scene(case, selection, densities, curves.simultaneous_band(), backends))

    record = Comparison(**vars(case), **origin(verb, command, case.backends.values()))
    record = dated_as_before(folder, record)
    tables = {"parameters.csv": parameters_csv(record)}
    return publish(folder, record, report(record, figures), figures, tables, history)


def _densities(name: str, references: References, case: Case) -> dict[str, curves.Curve]:
    """What the draws of one parameter are drawn over, by label."""
    exact, model = references.exact.marginals[name], references.problem.model
    if not model.is_one_rate:
        label = "rough reference" if case.reference.doubt else "reference"
        return {label: curves.smooth_density(exact)}

    marginals = {"exact posterior": exact}
    if references.beta and case.beta_reference and not beta_is_exact(case.beta_reference):
        marginals["Beta reference"] = references.beta.marginals[name]
    lows, highs = zip(*map(curves.plotting_range, marginals.values()), strict=True)
    if (prior := model.priors.intercept).is_proper:
        marginals["prior"] = rate_reference(0, 0, prior).marginals[name]
    low, high = min(lows), max(highs)
    return {label: curves.exact_density(each, low, high) for label, each in marginals.items()}
