"""The `check` command, and the options that say how to read its draws."""

from typing import Annotated, Any

import typer

import compare
from compare.cli import flags, model_flags
from compare.cli.output import carry_out
from compare.inputs.draws.options import LEVEL_ORDERS
from compare.inputs.options import DEFAULT_SEED


def _option(description: str, *names: str, metavar: str | None = None) -> Any:
    return flags.option("Draws", *names, description=description, metavar=metavar)


Files = Annotated[
    list[str], typer.Argument(description="CmdStan CSV, netCDF, CODA, NumPy or a table.")
]
Rename = Annotated[
    list[str] | None, _option("As theta=pi or beta=slopes. Repeatable.", metavar="THEIRS=OURS")
]
Only = Annotated[
    list[str] | None,
    _option("Judge just these parameters or blocks, as intercept,slopes.", metavar="NAMES"),
]
LevelOrder = Annotated[
    str | None,
    _option(f"Of levels that go by position: {', '.join(LEVEL_ORDERS)}.", metavar="ORDER"),
]
Warmup = Annotated[int, _option("Draws to drop from the start of each chain.")]
StandardizedDraws = Annotated[
    bool, _option("They are for the centred and scaled predictors.", "--standardized-draws")
]
Padded = Annotated[bool, _option("NaN at a chain's end only pads a short chain.", "--padded")]


@model_flags.with_model_options
def check(
    draws: Files,
    data: model_flags.DataOption = None,
    rename: Rename = None,
    only: Only = None,
    level_order: LevelOrder = None,
    warmup: Warmup = 0,
    standardized_draws: StandardizedDraws = False,
    padded: Padded = False,
    tolerance: flags.Tolerance = None,
    seed: flags.Seed = DEFAULT_SEED,
    out: flags.Out = None,
    json: flags.Json = False,
    dry_run: flags.DryRun = False,
    **options: Any,
) -> None:
    """Judge draws that were made elsewhere."""
    carry_out(compare.check, **locals())
