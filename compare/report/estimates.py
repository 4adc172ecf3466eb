"""The words and tables of `estimate`."""

from compare.records.estimates import Estimates, ImportanceEstimates, Posterior
from compare.report import numbers
from compare.report.blocks import Block, Bullets, Heading, Picture, TextTable, without_empty_columns
from compare.report.description import data_line, description, how_to_repeat, model_line
from compare.report.numbers import BLANK, beta_name, rough

_INTERVALS = {
    "clopper_pearson": "confidence, Clopper-Pearson",
    "bootstrap": "confidence, percentile bootstrap",
    "equal_tailed": "credible, equal-tailed",
    "highest_density": "credible, highest density",
    "beta_equal_tailed": "conjugate, equal-tailed",
    "beta_highest_density": "conjugate, highest density",
}
_PREDICTIVE_ROWS = 21


def posteriors(record: Estimates) -> dict[str, Posterior]:
    if record.is_conjugate:
        return {"exact": record.posterior}
    return {"exact": record.posterior, "conjugate": record.conjugate}


def _rate(value: float | None, record: Estimates) -> str:
    return BLANK if value is None else numbers.exact(value, 10 * record.posterior.sd)


def _points(record: Estimates) -> list[Block]:
    rows = [
        ["maximum likelihood", _rate(record.frequentist.maximum_likelihood, record), "", "", ""]
    ]
    for label, each in posteriors(record).items():
        values = each.mode, each.median, each.mean, each.sd
        rows.append([f"{label} posterior", *(_rate(value, record) for value in values)])
    beta, prior = record.conjugate, record.conjugate.prior
    sentence = f"The exact posterior is {beta_name(beta.a, beta.b)}."
    if not record.is_conjugate:
        sentence = (
            f"The conjugate posterior, {beta_name(beta.a, beta.b)}, is what a "
            f"{beta_name(prior.a, prior.b)} prior on pi would give in place of the model's."
        )
    return [TextTable(["estimate of pi", "mode", "median", "mean", "sd"], rows), sentence]


def _intervals(record: Estimates) -> TextTable:
    rows = [
        [_INTERVALS[name], *(_rate(end, record) for end in ends)]
        for name, ends in record.intervals.items()
        if not (record.is_conjugate and name.startswith("beta"))
    ]
    return TextTable([f"{100 * record.level:g}% interval", "from", "to"], rows)


def _sampled(title: str, estimates: ImportanceEstimates, exact: str) -> TextTable:
    rows = [["exact", "", exact, "", ""]]
    for label, each in (
        ("Monte Carlo from the prior", estimates.prior),
        ("uniform proposal", estimates.uniform),
        ("fitted proposal", estimates.fitted),
    ):
        cells = ["unusable", f"{each.value:.5g}", BLANK]
        if each.usable:
            value = numbers.measured(each.value, each.standard_error)
            cells = ["", value, rough(each.standard_error)]
        rows.append([label, *cells, rough(each.ess)])
    header = [title, "", "estimate", "standard error", "effective draws"]
    return without_empty_columns(TextTable(header, rows, 2))


def _evidence(record: Estimates) -> TextTable:
    return _sampled("log evidence", record.evidence, f"{record.evidence.exact:.4f}")


def summary(record: Estimates) -> list[Block]:
    return [
        f"{data_line(record.data)} {model_line(record.data)}",
        Bullets(record.data.notes),
        *_points(record),
        _intervals(record),
        _evidence(record),
    ]


def _counting(record: Estimates) -> list[Block]:
    data, estimate = record.data, record.frequentist.maximum_likelihood
    if estimate is None:
        return ["With no trials there is no maximum-likelihood estimate."]
    opening = (
        "The maximum-likelihood estimate is the share of successes: "
        f"{data.successes:,} / {data.trials:,} = {_rate(estimate, record)}. If that were the true "
        "rate, "
    )
    if estimate in (0, 1):
        return [opening + "every new sample would give the same estimate."]
    rows = [
        [f"{e.trials:,}", numbers.measured(e.mean, e.sd / 45), rough(e.sd), rough(e.exact_sd)]
        for e in record.frequentist.sampling_distributions
    ]
    return [
        opening + "new samples of N trials would give these estimates.",
        TextTable(["N", "simulated mean", "simulated sd", "exact sd"], rows),
        Picture("sampling", "The estimate's sampling distribution narrows as N grows."),
    ]


def _logit_normal(record: Estimates) -> list[Block]:
    if "logodds" not in record.data.priors:
        return []
    return [
        Heading("The logit-normal model"),
        "A normal prior on the log-odds has no conjugate form, so its posterior comes by "
        "quadrature. Unless --beta-reference chose it, the Beta beside it has the same mode and "
        "curvature on the log-odds.",
        Picture("logit-normal", "The two priors, and the posteriors that they give."),
    ]


def _other_priors(record: Estimates) -> list[Block]:
    if not (grid := record.prior_grid):
        return []
    unusable = sum(not cell.monte_carlo.usable for cell in grid)
    return [
        Heading("Had the prior been different"),
        f"Here the same data meet {len(grid)} other priors, Normal(mu, sigma) on the log-odds.",
        Picture("priors", "A narrow prior pulls the posterior towards itself. Bars are 2 sds."),
        Picture(
            "evidence",
            "Monte Carlo fails where the prior is far from the data, as none of its 1,000 draws "
            f"lands where the likelihood is: {unusable} of these estimates are unusable.",
        ),
    ]


def _prediction(record: Estimates) -> list[Block]:
    future, models = record.predictive.future, posteriors(record)
    columns = {}
    for name, each in models.items():
        prefix = f"{name} " if len(models) > 1 else ""
        columns[f"{prefix}prior"] = [each.prior_mean, *each.prior_predictive]
        columns[f"{prefix}posterior"] = [each.mean, *each.posterior_predictive]
    events = ["the next trial succeeds"]
    if future < _PREDICTIVE_ROWS:
        events += [f"{count} of the next {future}" for count in range(future + 1)]
    rows = [
        [event, *(f"{chances[row]:.3g}" for chances in columns.values())]
        for row, event in enumerate(events)
    ]
    exact = _rate(record.predictive.exact, record)
    return [
        Heading("Prediction"),
        TextTable(["chance that", *columns], rows),
        Picture("predictive", f"Successes in the next {future} trials, before and after the data."),
        "Importance sampling gives the chance that the next trial succeeds as a weighted mean.",
        _sampled("posterior predictive", record.predictive, exact),
    ]


def report(record: Estimates, seed: int) -> list[Block]:
    beta, prior = record.conjugate, record.conjugate.prior
    return [
        Heading("One rate, every way but MCMC", 1),
        f"{data_line(record.data)} {model_line(record.data)}",
        *_points(record),
        Heading("Counting"),
        *_counting(record),
        Picture(
            "errors",
            "At any rate the estimate has no bias: its bars, of 2 standard errors, cover 0 about "
            "19 times in 20. Its mean squared error falls as 1/N. Points are simulated, and "
            "lines are the exact rate (1 - rate) / N.",
        ),
        Heading("Intervals"),
        "A confidence interval covers the true rate in that share of repeated samples, or aims "
        "to: the bootstrap collapses to a point when every outcome is the same. A credible "
        "interval holds that share of the posterior.",
        _intervals(record),
        Heading("The conjugate model"),
        f"A {beta_name(prior.a, prior.b)} prior and these data give a {beta_name(beta.a, beta.b)} "
        "posterior: add the successes to the first number and the failures to the second.",
        Picture("conjugate", "Prior, likelihood (scaled to an area of 1) and posterior."),
        *_logit_normal(record),
        Heading("Evidence"),
        "The chance of the data, in their order, under the prior. Each estimate takes "
        f"{record.evidence.draws:,} weighted draws. It is unusable where a few of them carry all "
        "the weight, or the weights' variance is infinite: no standard error then holds.",
        _evidence(record),
        *_other_priors(record),
        *_prediction(record),
        Heading("Data and model"),
        *description(record.data),
        *how_to_repeat(record, {"seed": seed}),
    ]
