"""The tables with a row for each parameter."""

import math
from collections.abc import Mapping
from dataclasses import fields

from compare.records.comparison import Case, SampledSummary, Summary
from compare.report import numbers
from compare.report.answer import is_ranked
from compare.report.blocks import Block, TextTable, csv_text, without_empty_columns
from compare.report.numbers import BLANK, fixed, measured, rough
from compare.report.parameters import coefficients, main_parameters, shown_parameters, title_of

COMPARED_PARAMETERS = 12
_LARGEST_LOG_ODDS_RATIO = 700  # beyond it, exp overflows


def best_posterior(case: Case) -> tuple[Mapping[str, Summary], str]:
    """The reference's, if it is accurate enough, with a sentence on where else it comes from."""
    if not case.reference.doubt:
        return case.reference.parameters, ""
    usable = {
        label: result
        for label, result in case.backends.items()
        if is_ranked(result, case) and result.ess_bulk and not result.approximate
    }
    if not usable:
        return case.reference.parameters, "These figures are only rough: see the verdict."
    label = max(usable, key=lambda each: usable[each].ess_bulk or 0)
    return usable[label].parameters, f"These figures are {label}'s, and are not confirmed."


def odds_ratio(log_ratio: float, sd: float) -> str:
    """To two decimals, with more if it is small or its posterior narrow, and fewer if large."""
    if abs(log_ratio) > _LARGEST_LOG_ODDS_RATIO:
        return f"exp({log_ratio:.0f})"
    ratio = math.exp(log_ratio)
    if ratio > 1e5:
        return f"{ratio:.1e}"
    error = ratio * min(sd / 3, 0.09)
    return measured(ratio, min(error, 0.01) if ratio < 10 else error)


def fitted(case: Case, most: int | None = None) -> list[Block]:
    """Coefficients, sds and correlations, in the formula's order."""
    posterior, source = best_posterior(case)
    slopes = set(coefficients(case)) - {"intercept"}
    rows = []
    for name in main_parameters(case, most):
        if each := posterior.get(name):
            mean, sd, lower, upper = (
                measured(value, max(each.sd / 30, each.mcse or 0))
                for value in (each.mean, each.sd, each.lower, each.upper)
            )
            ratio, low, high = (odds_ratio(x, each.sd) for x in (each.mean, each.lower, each.upper))
            ratios = [ratio, f"{low} to {high}"] if name in slopes else ["", ""]
            rows.append([name, mean, sd, f"{lower} to {upper}", *ratios])
    if not rows:
        return []
    notes = [source] if source else []
    if hidden := len(main_parameters(case)) - len(main_parameters(case, most)):
        notes.append(f"The report has {hidden} more.")
    # Without an intercept, a factor's coefficients are log-odds and not their differences.
    odds = "odds ratio" if "intercept" in case.reference.parameters else "odds or odds ratio"
    header = ["parameter", "mean", "sd", "90% interval", odds, "its 90% interval"]
    return [without_empty_columns(TextTable(header, rows)), " ".join(notes)]


def _mean_and_sd(found: Summary | None) -> str:
    if found is None:
        return BLANK
    return " ".join(
        form.format(numbers.exact(value, found.sd, found.mcse))
        for form, value in (("{}", found.mean), ("({})", found.sd))
    )


def by_backend(case: Case) -> list[Block]:
    """Each backend's means and sds beside the reference's."""
    reference = case.reference
    tables: dict[str, Mapping[str, Summary]] = {
        label: result.parameters for label, result in case.backends.items() if result.parameters
    }
    names = shown_parameters(case, COMPARED_PARAMETERS)
    rows = [
        [
            title_of(name, case),
            BLANK if reference.doubt else _mean_and_sd(reference.parameters[name]),
            *(_mean_and_sd(table.get(name)) for table in tables.values()),
        ]
        for name in names
    ]
    words = ["Mean (sd), to the digits that Monte Carlo error supports."]
    if len(names) < len(reference.parameters):
        words.append(f"parameters.csv has all {len(reference.parameters):,} parameters.")
    words.append(f"The reference is by {reference.method}, with no MCMC.")
    if reference.ess is not None:
        ess, k = rough(reference.ess), fixed(reference.pareto_k, ".2f")
        words.append(f"Its importance weights have an ESS of {ess} and a Pareto k of {k}.")
    if not reference.doubt and reference.log_evidence is not None:
        words.append(f"Log evidence: {reference.log_evidence:.{2 if reference.ess else 4}f}.")
    table = TextTable(["parameter", "reference", *tables], rows)
    return [without_empty_columns(table), " ".join(words)]


def parameters_csv(case: Case) -> str:
    columns = [each.name for each in fields(SampledSummary)]
    tables: dict[str, Mapping[str, Summary]] = {"reference": case.reference.parameters}
    tables |= {label: result.parameters for label, result in case.backends.items()}
    rows = [
        [name, label, *(getattr(table[name], column, None) for column in columns)]
        for name in case.reference.parameters
        for label, table in tables.items()
        if name in table
    ]
    return csv_text(["parameter", "backend", *columns], rows)
