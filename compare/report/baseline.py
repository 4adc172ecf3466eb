"""What changed since the baseline."""

from compare.records.baseline import Baseline, Change
from compare.report.blocks import Block, Bullets, TextTable
from compare.report.numbers import rough, seconds


def _subject(change: Change) -> str:
    return ", ".join(filter(None, [change.after.backend, change.case]))


def _sentences(change: Change) -> list[str]:
    before, after, parts = change.before, change.after, []
    if before is None:
        return []
    if before.verdict != after.verdict:
        direction = "got worse" if change.verdict_is_worse else "changed"
        parts.append(f"the verdict {direction}, from {before.verdict} to {after.verdict}")
    if change.error_grew:
        parts.append(
            f"the error grew from {before.error_sds:.2g} to {after.error_sds:.2g} posterior sds, "
            "which is beyond Monte Carlo error"
        )
    if before.ess_per_gradient and after.ess_per_gradient and change.allowed_fall:
        ratio = after.ess_per_gradient / before.ess_per_gradient
        if change.efficiency_fell:
            parts.append(
                f"ESS per gradient fell to {ratio:.0%} of the baseline's, where Monte Carlo error "
                f"allows {1 / change.allowed_fall:.0%}"
            )
        elif ratio > change.allowed_fall:
            parts.append(f"ESS per gradient rose {ratio:.2g} times")
    return [f"{_subject(change)}: {part}." for part in parts]


def _table(changes: list[Change]) -> TextTable:
    one_backend = len({change.after.backend for change in changes}) == 1
    rows = [
        [
            (change.case if one_backend else None) or _subject(change),
            *(rough(side.ess_per_gradient) for side in (change.before, change.after)),
            *(seconds(side.seconds) for side in (change.before, change.after)),
        ]
        for change in changes
        if change.before
    ]
    header = ["", "old ESS/gradient", "new ESS/gradient", "old time", "new time"]
    return TextTable(header, rows, 1)


def _notes(baseline: Baseline) -> list[str]:
    changes = baseline.changes
    compared = [change for change in changes if change.before]
    renamed = {c.after.backend: c.before.backend for c in changes if c.before}
    notes = [f"{new} is compared with {old}." for new, old in renamed.items() if new != old]
    if unmatched := len(baseline.without_baseline):
        notes.append(f"{unmatched} result(s) have no usable baseline, and stand on their verdict.")
    if uncounted := {c.after.backend: None for c in compared if not c.allowed_fall}:
        notes.append(f"Where {', '.join(uncounted)} has no ESS per gradient, only verdicts count.")
    if not all(change.counts_warmup for change in compared):
        notes.append("Where either side has no count of warm-up's gradients, both leave it out.")
    return notes


def blocks(baseline: Baseline) -> list[Block]:
    changes = baseline.changes
    if worse := len(baseline.regressions):
        answer = (
            f"Worse than the baseline, {baseline.folder}, in {worse} of {len(changes)} results."
        )
    elif failed := len(baseline.failures):
        answer = f"{failed} of {len(changes)} results failed, which no baseline excuses."
    elif unexcused := sum(
        c.after.verdict in ("disagrees", "inconclusive") for c in baseline.without_baseline
    ):
        answer = f"{unexcused} of {len(changes)} results do not agree, and have no usable baseline."
    else:
        answer = f"No worse than the baseline, {baseline.folder}."
    if wrong := sum(
        c.after.verdict == c.before.verdict == "disagrees" for c in changes if c.before
    ):
        answer += f" The verdict is still disagrees in {wrong} of {len(changes)}."
    said = [sentence for change in changes for sentence in _sentences(change)]
    return [_table(changes), Bullets(said + _notes(baseline)), answer]
