"""Write a finished result into its folder."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from compare.errors import InputError
from compare.harness.folder import set_report_aside, write_atomically
from compare.harness.machine import hardware, own_versions
from compare.records.comparison import BackendResult, Comparison
from compare.records.estimates import Estimates
from compare.records.plan import PlanResults
from compare.report import baseline
from compare.report.blocks import Block, Heading, markdown
from compare.verbs.baseline import compared_with
from compare.verbs.results import REUSE_OPENING, Record, Results, load


@dataclass(frozen=True)
class History:
    """What earlier commands add: a baseline, and how many runs of each backend were reused."""

    baseline: Results | None = None
    reused: Mapping[str, int] = field(default_factory=dict)


def origin(verb: str, command: str, judged: Iterable[BackendResult] = ()) -> dict[str, Any]:
    """The fields that say where a result came from."""
    versions = own_versions()
    for run in (run for result in judged for run in result.runs):
        versions |= run.versions
    created = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC")
    return {
        "verb": verb,
        "command": command,
        "created": created,
        "hardware": hardware(),
        "versions": versions,
    }


def dated_as_before[R: (Comparison, PlanResults, Estimates)](folder: Path, record: R) -> R:
    """The same result keeps its first date."""
    try:
        earlier = load(folder)
    except InputError:
        return record
    redated = replace(record, created=earlier.record.created)
    return redated if Results(redated, folder).json() == earlier.json() else record


def publish(
    folder: Path,
    record: Record,
    report: list[Block],
    figures: Mapping[str, bytes],
    tables: Mapping[str, str],
    history: History = History(),
) -> Results:
    """Earlier files that differ from these, as after a user's edits, are set aside first."""
    if history.baseline:
        changes = compared_with(history.baseline, record)
        record = replace(record, baseline=changes)
        report = _after_the_opening(
            report, [Heading("Since the baseline"), *baseline.blocks(changes)]
        )
    results = Results(record, folder, history.reused)
    report = _after_the_opening(report, [results.reuse_note])
    texts = {**tables, "report.md": markdown(report), "results.json": results.json()}
    if any(_differs(folder / name, text) for name, text in texts.items()):
        set_report_aside(folder)
    for name, picture in figures.items():
        write_atomically(folder / "figures" / f"{name}.png", picture)
    for name, text in texts.items():
        write_atomically(folder / name, text)
    return results


def _after_the_opening(report: list[Block], blocks: list[Block]) -> list[Block]:
    headings = [i for i, block in enumerate(report) if i and isinstance(block, Heading)]
    place = headings[0] if headings else len(report)
    return [*report[:place], *blocks, *report[place:]]


def _differs(path: Path, text: str) -> bool:
    """In more than what it says of reuse."""

    def lines(content: bytes) -> list[bytes]:
        opening = REUSE_OPENING.encode()
        return [line for line in content.splitlines() if line and not line.startswith(opening)]

    return path.exists() and lines(path.read_bytes()) != lines(text.encode())
