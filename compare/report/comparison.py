"""The report of `run` and `check`, and its summary for the terminal."""

from collections.abc import Collection

from compare.records.comparison import Case, Comparison
from compare.report import backend_tables, parameter_tables
from compare.report.answer import answer, reasons
from compare.report.blocks import Block, Bullets, Heading, Picture
from compare.report.description import data_line, description, how_to_repeat, model_line
from compare.report.parameters import is_one_rate

_TERMINAL_PARAMETERS = 20
_CAPTIONS = {
    "groups": "Every group's effect, in order of size, with its 90% interval.",
    "dependence": "Each parameter may look right alone, but together they do not. The ellipses "
    "would hold 90% of a normal distribution with each correlation.",
    "pooled": "An error too small to see in one parameter shows in many: a correct sampler's gaps "
    "would centre on zero.",
    "gradients": "The joint test. Under the posterior, the gradient of the log density averages "
    "zero, and so does a similar statistic for each spread and each pair of parameters. A correct "
    "sampler's points would scatter about the line.",
    "posterior": "Each backend's draws, over the posterior that they should follow.",
    "ecdf": "At each quantile of the posterior, are too many draws below it (up) or too few "
    "(down)? A correct sampler's whole curve stays in the grey band 99 times in 100.",
    "intervals": "Each backend's mean and 90% interval. The grey bar is the reference's.",
    "funnel": "The groups' effects against their sd; crosses are divergences. 5% of the posterior "
    "lies under the dashed line, and a sampler that cannot enter the neck leaves it empty.",
    "warmup": "The chains start apart and take a while to reach the posterior, whose 90% interval "
    "is grey. That burn-in is why the warm-up is discarded.",
    "traces": "One run, with a colour for each chain, up to eight. Chains that mix overlap, and "
    "each holds an even share of the low and the high draws.",
    "autocorrelation": "The correlation of each draw with the one that comes a given lag later. "
    "The sooner it dies away, the larger the ESS.",
    "speed": "Effective draws a second, warm-up included. Hollow points are not ranked.",
    "error": "Lower left is better. More time takes a correct sampler's error to zero, so its "
    "time is that of all its seeds; an approximation (triangle) keeps its error, and is timed on "
    "one. Bars are one Monte Carlo error.",
}


def summary(case: Case) -> list[Block]:
    """For the terminal and notebooks."""
    return [
        f"{data_line(case.data)} {model_line(case.data)}",
        Bullets(case.data.notes),
        *([] if is_one_rate(case) else parameter_tables.fitted(case, _TERMINAL_PARAMETERS)),
        *backend_tables.verdicts(case),
        *backend_tables.efficiency(case),
        reasons(case),
        answer(case),
    ]


def _odds_ratios(case: Case) -> str:
    if not case.data.predictors:
        return ""
    within = ", within a group" if case.data.groups else ""
    return (
        "Coefficients are on the log-odds. An odds ratio is exp(mean), for one more unit of a "
        f"predictor or for a level against its factor's baseline{within}."
    )


def _about_mh(case: Case) -> str:
    """Of its default proposal. The textbook ones are no faster for being specialised."""
    labels = [label for label in case.backends if label.partition(":")[0] == "mh"]
    if not any("proposal=" not in label or "proposal=fitted" in label for label in labels):
        return ""
    method = (
        "For one rate, mh is Metropolis-Hastings with a proposal fitted to the posterior."
        if is_one_rate(case)
        else "Beyond one rate, mh is Hamiltonian Monte Carlo with a fitted metric."
    )
    return (
        f"{method} It is specialised to this model, while the other built-in backends are general, "
        "so its speed shows what specialising buys and not that it is a better method than NUTS."
    )


def report(comparison: Comparison, figures: Collection[str]) -> list[Block]:
    def pictures(*names: str) -> list[Block]:
        return [Picture(name, _CAPTIONS[name]) for name in names if name in figures]

    data = comparison.data
    fitted: list[Block] = [Heading("What was fitted"), f"{data_line(data)} {model_line(data)}"]
    if not is_one_rate(comparison):
        fitted += [*parameter_tables.fitted(comparison), _odds_ratios(comparison)]
        fitted += pictures("groups")
    already_said = data_line(data), model_line(data), Bullets(data.notes), ""
    details = [block for block in description(data) if block not in already_said]
    return [
        Heading("Sampler comparison" if comparison.verb == "run" else "Check of draws", 1),
        answer(comparison),
        *fitted,
        Bullets(data.notes),
        Heading("Is it right?"),
        *backend_tables.verdicts(comparison),
        reasons(comparison),
        backend_tables.how_to_read_verdicts(comparison),
        *pictures("dependence", "pooled", "gradients"),
        *pictures("posterior", "ecdf", "intervals", "funnel"),
        *parameter_tables.by_backend(comparison),
        *backend_tables.diagnostics(comparison),
        *pictures("warmup", "traces", "autocorrelation"),
        *backend_tables.speed(comparison),
        _about_mh(comparison),
        *pictures("speed", "error"),
        *backend_tables.beta_distances(comparison),
        *([Heading("Data and priors"), *details] if details else []),
        *how_to_repeat(comparison, comparison.settings),
    ]
