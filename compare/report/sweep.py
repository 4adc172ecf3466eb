"""The words and tables of `sweep` and `audit`."""

import statistics
from collections import Counter, defaultdict

from compare.records.plan import PlannedCase, PlanResults
from compare.report.answer import describe_tolerance, joined, verdict_word
from compare.report.blocks import Block, Bullets, Code, Heading, Picture, TextTable, csv_text
from compare.report.description import how_to_repeat
from compare.report.numbers import rough
from compare.report.sweep_ranking import advice, count_of_cases, rankings

_GRID_COLUMNS = 4  # backends that fit beside the cases in 80 columns
_CAPTIONS = {
    "size": "Effective draws a second against the size of the problem, for the runs that agree. "
    "A backend has a line for each prior and each number of draws.",
    "error": "A point for each case and backend, hollow unless it agrees. The error is the worst "
    "gap in a mean, an sd or a 5% or 95% quantile. Lower left is better.",
}
_RUN_COLUMNS = (
    *("seed", "host", "hardware", "ess_bulk", "ess_tail", "r_hat", "ess_per_second"),
    *(
        "ess_per_evaluation",
        "ess_per_gradient",
        "divergences",
        "error_sds",
        "peak_memory_mb",
        "failure",
        "draws",
    ),
)


def _efficiency(case: PlannedCase, label: str) -> str:
    runs = case.runs_as_planned(label)
    if whole := [run.ess_per_gradient for run in runs if run.ess_per_gradient]:
        return rough(statistics.median(whole))
    after_warmup = [run.ess_per_evaluation for run in runs if run.ess_per_evaluation]
    return f"{rough(statistics.median(after_warmup))}*" if after_warmup else ""


def _grid(results: PlanResults, columns: int) -> list[Block]:
    """Each case's verdicts, with ESS per gradient."""
    labels, cases = list(results.verdicts), results.cases
    numbers = {label: [_efficiency(case, label) for case in cases] for label in labels}
    blocks: list[Block] = []
    for start in range(0, len(labels), columns):
        some = labels[start : start + columns]
        rows = [
            [
                case.name,
                *(f"{verdict_word(case.backends[n])} {numbers[n][i]}".strip() for n in some),
            ]
            for i, case in enumerate(cases)
        ]
        rows.append(["overall", *(results.verdicts[label] for label in some)])
        blocks.append(TextTable(["case", *some], rows, text_columns=1 + len(some)))
    shown = "".join(text for column in numbers.values() for text in column)
    key = "The number is ESS per gradient: the worst parameter's bulk ESS over all evaluations"
    if "*" in shown:
        blocks.append(f"{key}, with warm-up's unless it has a *.")
    elif shown:
        blocks.append(f"{key}, warm-up's included.")
    return blocks


def _audit_answer(results: PlanResults) -> str:
    sentences = [f"Overall verdict: {results.verdict}.", *describe_tolerance(results.cases[0])]
    for label in results.verdicts:
        tally = Counter(verdict_word(case.backends[label]) for case in results.cases)
        parts = joined([f"{word} on {count}" for word, count in tally.most_common()])
        sentences.append(f"{label}: {parts} of {count_of_cases(len(results.cases))}.")
    return " ".join(sentences)


def _troubles(results: PlanResults) -> list[Block]:
    """Each case that does not agree, with the command that repeats it."""
    blocks: list[Block] = []
    for case in results.cases:
        for label, result in case.backends.items():
            if result.verdict != "agrees" and not result.declined:
                blocks += [
                    f"{label}, {case.name}: {result.verdict}; {result.reason}.",
                    Code(case.commands[label]),
                ]
    return blocks


def _list_declined_cases(results: PlanResults) -> list[str]:
    """Return a sentence for each backend and reason, naming the cases that it declined."""
    case_names = defaultdict(list)
    for case in results.cases:
        for label, result in case.backends.items():
            if result.declined:
                case_names[label, result.reason.rstrip(".")].append(case.name)
    # Case names may hold commas.
    return [
        f"{label} declined {count_of_cases(len(names))} ({'; '.join(names)}): {reason}."
        for (label, reason), names in case_names.items()
    ]


def summary(results: PlanResults) -> list[Block]:
    reasons = [*_list_declined_cases(results), *_troubles(results)]
    if results.verb == "audit":
        return [*_grid(results, _GRID_COLUMNS), *reasons, _audit_answer(results)]
    return [*reasons, *advice(results)]


def report(results: PlanResults, figures: list[str]) -> list[Block]:
    grid, troubles = _grid(results, len(results.verdicts)), _troubles(results)
    if results.verb == "audit":
        opening = [Heading("Audit", 1), _audit_answer(results), *grid]
    else:
        opening = [
            Heading("Sweep", 1),
            *advice(results),
            *rankings(results),
            Heading("Verdicts"),
            *grid,
        ]
    cases = [
        [
            case.name,
            f"{case.data.successes:,}/{case.data.trials:,}",
            next(iter(case.data.priors.values())),
            case.reference.method,
            str(case.data.predictors),
            str(case.data.groups),
        ]
        for case in results.cases
    ]
    declined = _list_declined_cases(results)
    declined_section: list[Block] = [Heading("Declined cases"), Bullets(declined)]
    notes = [f"{case.name}: {note}" for case in results.cases for note in case.data.notes]
    return [
        *opening,
        *([Heading("Cases that do not agree"), *troubles] if troubles else []),
        *(declined_section if declined else []),
        *([Heading("Figures")] if figures else []),
        *(Picture(name, _CAPTIONS[name]) for name in figures),
        Heading("Cases"),
        TextTable(
            ["case", "successes/trials", "prior", "reference", "predictors", "groups"], cases, 4
        ),
        Bullets(notes),
        *dict.fromkeys(case.data.credit for case in results.cases if case.data.credit),
        *how_to_repeat(results, {}),
    ]


def runs_csv(results: PlanResults) -> str:
    phases = ("import", "compile", "sample")
    rows = [
        [
            *(case.name, case.data.rows, case.data.trials, case.data.predictors, case.data.groups),
            *(label, verdict_word(result)),
            *(run.seconds.get(phase) for phase in phases),
            *(getattr(run, column) for column in _RUN_COLUMNS),
        ]
        for case in results.cases
        for label, result in case.backends.items()
        for run in result.runs
    ]
    header = ["case", "rows", "trials", "predictors", "groups", "backend", "verdict"]
    return csv_text([*header, *(f"{phase}_seconds" for phase in phases), *_RUN_COLUMNS], rows)
