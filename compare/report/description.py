"""The data and model as they were understood, and how to repeat a result."""

from collections.abc import Mapping
from dataclasses import fields

from compare.records.data import DataSummary
from compare.records.origin import Origin
from compare.report.blocks import Block, Bullets, Code, Heading, TextTable, markdown, plain_text

_MOST_VARIABLES = 200


class Description(DataSummary):
    """A DataSummary that shows as `--dry-run` does, in a terminal and in a notebook."""

    @classmethod
    def of(cls, data: DataSummary) -> Description:
        return cls(**{field.name: getattr(data, field.name) for field in fields(data)})

    def __repr__(self) -> str:
        return plain_text(description(self))

    def _repr_markdown_(self) -> str:
        return markdown(description(self))


def data_line(data: DataSummary) -> str:
    event = "are successes" if data.event == "a success" else f"({data.event})"
    parts = [f"{data.successes:,} of {data.trials:,} {event} in {data.source}"]
    if data.predictors:
        parts.append(f"{data.predictors} predictor{'' if data.predictors == 1 else 's'}")
    if data.groups:
        levels = {term.group: term.levels for term in data.terms} or {str(data.group): data.groups}
        parts += [f"{count:,} groups by {group}" for group, count in levels.items()]
    return "Data: " + "; ".join(parts) + "."


def model_line(data: DataSummary) -> str:
    if data.formula:
        return f"Model: logistic regression, {data.formula}."
    if data.predictors or data.groups:  # in a folder from before formulas were stored
        return f"Model: logistic regression{' with a random intercept' if data.groups else ''}."
    ((name, prior),) = data.priors.items()
    return f"Model: x ~ Bernoulli(pi), {'pi' if name == 'pi' else 'logit(pi)'} ~ {prior}."


def description(data: DataSummary) -> list[Block]:
    blocks: list[Block] = [
        data_line(data),
        f"Rows: {data.rows:,} used, {data.rows_dropped:,} dropped." if data.columns else "",
        data.credit or "",
        model_line(data),
    ]
    if data.columns:
        blocks.append(TextTable(["column", "read as"], list(data.columns.items()), 2))
    if data.terms:
        rows = [[term.group, ", ".join(term.columns), f"{term.levels:,}"] for term in data.terms]
        blocks.append(TextTable(["group", "effects", "levels"], rows, 2))
    if data.formula or len(data.priors) > 1:
        header = ["parameter", "prior, in the data's units"]
        blocks.append(TextTable(header, list(data.priors.items()), 2))
    if data.variables:
        pairs = [(theirs, ours) for ours, theirs in data.variables.items()]
        blocks.append(TextTable(["variable in the draws", "parameter"], pairs[:_MOST_VARIABLES], 2))
        if len(pairs) > _MOST_VARIABLES:
            blocks.append(f"And {len(pairs) - _MOST_VARIABLES:,} more; --json lists them all.")
    return [*blocks, Bullets(data.notes)]


def how_to_repeat(origin: Origin, settings: Mapping[str, object]) -> list[Block]:
    facts = [
        f"Hardware: {origin.hardware}.",
        "Versions: " + ", ".join(f"{name} {v}" for name, v in origin.versions.items()) + ".",
        f"Made: {origin.created}.",
    ]
    if settings:
        named = ", ".join(f"{name} {value}" for name, value in settings.items())
        facts.insert(0, f"Settings: {named}.")
    return [Heading("To repeat this"), Code(origin.command), Bullets(facts)]
