"""The command line's data and model options."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument

from compare.cli.flags import option


def _text(panel: str, metavar: str, description: str) -> tuple[Any, None]:
    return Annotated[str | None, option(panel, description=description, metavar=metavar)], None


_DATA_HELP = "A table: CSV, TSV, Excel, Parquet, Stata, Stan JSON or CoNLL-U; - for standard input."
Data = Annotated[
    str | None, Argument(description=f"{_DATA_HELP} With none, the built-in pronouns.")
]
DataOption = Annotated[str | None, option("Data", description=_DATA_HELP, metavar="FILE")]


def _switch(description: str) -> tuple[Any, bool]:
    return Annotated[bool, option("Model", description=description)], True


_SLOPE_HELP = "Default normal:0,2.5. Repeat it as age=normal:0,1 for one coefficient."

# Each of ModelOptions, with its default.
_MODEL_OPTIONS: dict[str, tuple[Any, Any]] = {
    "counts": _text("Data", "K/N", "Successes and trials, as 70/100."),
    "simulate": _text(
        "Data", "RATE/N", "Simulate, as 0.7/100 or 0.3/2000,predictors=2,groups=50x20,slopes=1."
    ),
    "header": _text("Data", "LINE", "The line that names the columns, counted from 1, or none."),
    "sheet": _text("Data", "NAME", "The workbook's sheet."),
    "formula": _text("Data", "FORMULA", "As in lme4 and brms: 'y ~ x + (1 + x | subject)'."),
    "outcome": _text("Data", "COL", "The column of outcomes, or of successes."),
    "success": _text("Data", "VALUE", "The outcome that counts as a success."),
    "trials": _text("Data", "COL", "The column of trials."),
    "failures": _text("Data", "COL", "The column of failures, in place of trials."),
    "weights": _text("Data", "COL", "The column of frequencies."),
    "predictors": _text("Data", "FORMULA", "A right-hand side, as 'age + C(pclass)'."),
    "group": _text("Data", "COL", "Random intercepts for this column's groups."),
    "group_by_row": (
        Annotated[bool, option("Data", "--group-by-row", description="Each row is a group.")],
        False,
    ),
    "prior": _text(
        "Model",
        "PRIOR",
        "On the log-odds or intercept: normal:0,1 (default), student_t:3,0,2.5, cauchy:0,2.5 or "
        "flat. On one rate, beta:4,4.",
    ),
    "slope_prior": (
        Annotated[list[str] | None, option("Model", description=_SLOPE_HELP, metavar="PRIOR")],
        None,
    ),
    "group_prior": _text(
        "Model",
        "PRIOR",
        "On each sd: halfnormal:1 (default), halfstudent_t:3,2.5, halfcauchy:2.5 or exponential:1.",
    ),
    "correlation_prior": _text("Model", "PRIOR", "Within a group term. Default lkj:1."),
    "priors_like": _text("Model", "NAME", "The default priors of brms or rstanarm."),
    "beta_reference": _text("Model", "A,B", "The Beta reference's prior. Default: matched."),
    "standardize": _switch("Priors apply to centred and scaled predictors."),
    "scale": _switch("With --no-scale, to predictors that are only centred."),
    "collapse": _switch("Merge identical rows into counts."),
}

ONLY_ONCE = {
    "--predictors": "write one formula, as 'a + b'",
    "--group": "write a --formula with a term for each, as 'y ~ (1 | a) + (1 | b)'",
    **dict.fromkeys(("--outcome", "--success", "--trials", "--failures", "--weights"), "keep one"),
    **dict.fromkeys(
        (
            *("--counts", "--simulate", "--formula", "--prior", "--group-prior"),
            *("--correlation-prior", "--priors-like"),
        ),
        "keep one, or cross them in a sweep",
    ),
}


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the data and model options in place of a command's `**options`."""
    signature = inspect.signature(command)
    own = list(signature.parameters.values())[:-1]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in _MODEL_OPTIONS.items()
    ]
    later = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in own[1:]]
    vars(command)["__signature__"] = signature.replace(parameters=[own[0], *shared, *later])
    command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
    return command
