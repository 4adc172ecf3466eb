"""Call a verb, print its results on standard output, and exit."""

import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn

import typer
from rich.console import Console

from compare.cli.progress import progress
from compare.records.data import DataSummary
from compare.records.origin import FORMAT
from compare.report.blocks import WIDTH, Block, Code, Heading, show
from compare.report.description import description

if TYPE_CHECKING:
    from compare.verbs.results import Results


def carry_out(
    verb: Callable[..., Results],
    json: bool,
    dry_run: bool,
    options: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> NoReturn:
    """Call a verb with a command's arguments. A dry run stops when the verb has checked them."""
    with progress() as display:

        def ready(data: DataSummary | dict[str, DataSummary]) -> None:
            if dry_run:
                display.close()
                finish_dry_run(data, json)

        results = verb(**arguments, **(options or {}), progress=display, ready=ready)
    finish(results, json)


def _print(output: str | Iterable[Block]) -> None:
    if not isinstance(output, str):
        with (console := Console(width=WIDTH)).capture() as captured:
            show(output, console)
        output = captured.get()
    sys.stdout.write(output)
    sys.stdout.flush()


def finish(results: Results, as_json: bool) -> NoReturn:
    if as_json:
        _print(results.json())
    else:
        _print([*results.summary(), Code(f"Report: {results.folder / 'report.md'}")])
    raise typer.Exit(results.exit_status)


def finish_dry_run(data: DataSummary | dict[str, DataSummary], as_json: bool) -> NoReturn:
    """A plan has a summary for each of its cases."""
    if as_json:
        import msgspec

        content = msgspec.json.encode({"format": FORMAT, "data": data}).decode()
        _print(msgspec.json.format(content, indent=1) + "\n")
    elif isinstance(data, dict):
        cases = ([Heading(name), *description(each)] for name, each in data.items())
        _print(chain(*cases, [f"The plan has {len(data)} case(s)."]))
    else:
        _print(description(data))
    raise typer.Exit
