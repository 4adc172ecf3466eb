"""The tables with a row for each backend: is it right, did it mix, and how fast is it?"""

from dataclasses import astuple

from compare.records.comparison import BackendResult, BetaReference, Case
from compare.report import numbers
from compare.report.answer import ess_per_second, verdict_word
from compare.report.blocks import Block, Heading, TextTable, without_empty_columns
from compare.report.numbers import BLANK, beta_name, fixed, rough
from compare.report.parameters import is_one_rate


def _table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> TextTable:
    return without_empty_columns(TextTable(header, rows, text_columns))


def _error(result: BackendResult) -> str:
    if result.error is None:
        return BLANK
    sds, mcse = abs(result.error.sds), result.error.mcse
    if sds >= 100:
        return numbers.compact(sds) if sds < 1e9 else f"{sds:.0e}"
    return f"{numbers.measured(sds, mcse)} +/- {numbers.measured(mcse, mcse)}"


def _shift(sds: float | None) -> str:
    if sds is None:
        return BLANK
    return f"{rough(sds)} sds" if sds < 5 else "over 5 sds"


def _rate_cells(result: BackendResult) -> list[str]:
    if (pi := result.parameters.get("pi")) is None:
        return [BLANK, BLANK]
    return [numbers.measured(value, pi.mcse) for value in (pi.mean, pi.sd)]


def _exact_cells(mean: float, sd: float, exact_sd: float) -> list[str]:
    return [numbers.exact(value, 10 * exact_sd) for value in (mean, sd)]


def beta_is_exact(beta: BetaReference) -> bool:
    return max(abs(beta.exact.mean), abs(beta.exact.sd)) < 1e-9 * beta.sd


def verdicts(case: Case) -> list[Block]:
    """Is it right? For one rate, the exact posterior and the Beta reference are rows too."""
    one_rate, rows = is_one_rate(case), []
    for label, result in case.backends.items():
        seeds = sum(run.seed is not None and not run.failure for run in result.runs)
        rate = _rate_cells(result) if one_rate else ["", ""]
        shift = _shift(result.detectable_sds if case.tolerance is None else None)
        rows.append(
            [label, verdict_word(result), *rate, _error(result), shift, str(seeds or BLANK)]
        )
    note = ""
    if one_rate:
        exact, beta = case.reference.parameters["pi"], case.beta_reference
        rows.append(
            ["exact posterior", "", *_exact_cells(exact.mean, exact.sd, exact.sd), "", "", ""]
        )
        if beta and beta_is_exact(beta):
            note = f"The exact posterior is the Beta reference, {beta_name(beta.a, beta.b)}."
        elif beta:
            cells = _exact_cells(beta.mean, beta.sd, exact.sd)
            rows.append(["Beta reference", "", *cells, "", "", ""])
            name = beta_name(beta.a, beta.b)
            note = f"The Beta reference, {name}, is the textbook's approximation."
    header = ["backend", "verdict", "mean of pi", "sd of pi", "largest error, in sds"]
    return [_table([*header, "smallest detectable shift", "seeds"], rows, 2), note]


def how_to_read_verdicts(case: Case) -> str:
    if not any(result.error for result in case.backends.values()):
        return ""
    error = (
        "The error is the largest gap in any mean, sd, or 5% or 95% quantile, in posterior sds, "
        "+/- its Monte Carlo error. With several parameters, it covers the means and sds of their "
        "linear combinations too. As the largest of many, it may be up to about four Monte Carlo "
        "errors in a correct sampler."
    )
    shift = "A mean that is off by less than the smallest detectable shift could have gone unseen."
    return f"{error} {shift}" if case.tolerance is None else error


def _sampled(case: Case) -> dict[str, BackendResult]:
    return {label: result for label, result in case.backends.items() if result.parameters}


def _of_chains(result: BackendResult, cells: list[str]) -> list[str]:
    """An approximation has no chains to diagnose."""
    return [BLANK] * len(cells) if result.approximate else cells


def efficiency(case: Case) -> list[Block]:
    """Mixing and speed in brief, for the terminal."""
    rows = [
        [
            label,
            *_of_chains(r, [rough(r.ess_bulk), fixed(r.r_hat, ".3f"), fixed(r.divergences, ",")]),
            numbers.seconds(r.seconds.get("sample")),
            rough(ess_per_second(r)),
        ]
        for label, r in _sampled(case).items()
    ]
    header = ["backend", "effective draws", "R-hat", "divergences", "sampling time"]
    table = _table([*header, "effective draws a second"], rows)
    return [table] if len(table.header) > 1 else []


def diagnostics(case: Case) -> list[Block]:
    rows = [
        [
            label,
            rough(r.ess_bulk),
            rough(r.ess_tail),
            fixed(r.r_hat, ".3f"),
            fixed(r.acceptance_rate, ".0%"),
            fixed(r.divergences, ","),
        ]
        for label, r in _sampled(case).items()
        if not r.approximate
    ]
    if not rows:
        return []
    return [
        Heading("Did the chains mix?"),
        _table(["backend", "bulk ESS", "tail ESS", "R-hat", "acceptance", "divergences"], rows),
        "The effective sample size (ESS) is how many independent draws a run is worth. R-hat is "
        "near 1 when its chains agree with each other. Both are ArviZ's, for the worst parameter, "
        "but many chains get nested R-hat. Over seeds these are medians; divergences are summed.",
    ]


def speed(case: Case) -> list[Block]:
    rows = []
    for label, r in _sampled(case).items():
        if r.seconds:
            times = [numbers.seconds(r.seconds[phase]) for phase in ("import", "compile", "sample")]
            spread = " to ".join(map(rough, r.ess_per_second_range or ())) if r.runs[1:] else ""
            rates = [rough(r.ess_per_second), spread, rough(r.ess_per_evaluation)]
            rates = _of_chains(r, [*rates, rough(r.ess_per_gradient)])
            rows.append([label, *times, *rates, f"{rough(r.peak_memory_mb)} MB"])
    if not rows:
        return []
    rates = ["ESS a second", "range over seeds", "ESS per step", "ESS per gradient"]
    return [
        Heading("How fast is it?"),
        _table(["backend", "import", "compile", "sample", *rates, "peak memory"], rows),
        "Sampling time and gradients include warm-up. A step is one leapfrog step or proposal "
        "after warm-up. Compiling is quick where the cache already held the code.",
    ]


def beta_distances(case: Case) -> list[Block]:
    if not (beta := case.beta_reference):
        return []
    gaps = {label: result.beta for label, result in case.backends.items() if result.beta}
    if not gaps:
        return []
    words = f"Distances from {beta_name(beta.a, beta.b)}, on the scale of pi."
    if not beta_is_exact(beta):
        gaps["exact posterior"] = beta.exact
        words += (
            " It is the posterior under a Beta prior in place of the model's, so a correct sampler "
            "is as far from it as the exact posterior is. No verdict rests on it."
        )
    header = ["backend", "gap in mean", "gap in sd", "Kolmogorov-Smirnov", "Wasserstein"]
    rows = [[label, *(f"{value:.2g}" for value in astuple(gap))] for label, gap in gaps.items()]
    return [Heading("Against the Beta reference"), words, TextTable(header, rows)]
