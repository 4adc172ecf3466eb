"""`run`: compare backends on one model."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Unpack

import compare
from backends.settings import Settings
from compare.inputs.model.request import ModelOptions, parse_request
from compare.inputs.options import (
    DEFAULT_SEED,
    DEFAULT_TIMEOUT,
    parse_seed,
    parse_seeds,
    parse_settings,
    parse_timeout,
    parse_tolerance,
)
from compare.inputs.samplers import BackendChoices, parse_backends
from compare.records.data import DataSummary
from compare.verbs.command import backend_text, command_line, seed_flags


def silent(_: object) -> None:
    """The default `progress` and `ready`."""


def run(
    data: Any = None,
    *,
    backends: BackendChoices = None,
    chains: int = Settings.chains,
    warmup: int = Settings.warmup,
    draws: int = Settings.draws,
    thin: int = Settings.thin,
    cores: int | None = None,
    seed: int = DEFAULT_SEED,
    repeats: int | None = None,
    seeds: str | Iterable[int] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    tolerance: float | None = None,
    baseline: str | Path | None = None,
    out: str | Path | None = None,
    progress: Callable[[str], None] = silent,
    ready: Callable[[DataSummary], None] = silent,
    **options: Unpack[ModelOptions],
) -> compare.Results:
    """Run each backend, judge its draws against the exact posterior, and write a report.

    The data:
        data: a path, an array or a data frame. With none, the built-in pronoun counts.
        header, sheet: the file's header row, or False for none, and a workbook's sheet.
        counts: successes and trials, as "70/100" or (70, 100).
        simulate: as "0.7/100" or "0.3/1000,predictors=5,groups=20".
        formula: as "y ~ x + (1 + x | subject)", "k | trials(n) ~ x" or "cbind(yes, no) ~ x".
        outcome, success: the column of outcomes, and the value that counts as a success.
        trials, failures, weights: the columns of trials, of failures and of frequencies.
        predictors: a formula's right-hand side, as "age + C(pclass)".
        group, group_by_row: random intercepts for a column's groups, or for each row.
        collapse: merge identical rows into counts. True by default.

    The priors:
        prior: the intercept's, as "normal:0,1", "student_t:3,0,2.5" or, for one rate, "beta:4,4".
        slope_prior: as "normal:0,2.5", or "age=normal:0,1" for one slope, or a list of these.
        group_prior, correlation_prior: as "halfnormal:1" and "lkj:1".
        priors_like: "brms" or "rstanarm", for that package's defaults.
        standardize, scale: False puts the priors on the raw, or on the only centred, predictors.
        beta_reference: the Beta reference's prior, as "1,1". By default it is matched.

    Sampling:
        backends: names with any options, as "stan:centered=true", files, or `prepare` functions.
        chains, warmup, draws, thin: the size of each run.
        cores: by default all, up to one for each chain.
        seed: the first seed, which is also that of `simulate`.
        repeats, seeds: how many seeds to pool, or which. By default, as many as are needed.
        timeout: seconds for each step of a run.

    The verdict and the output:
        tolerance: an error within this many posterior sds agrees. By default the test is exact.
        baseline: an earlier results folder. `exit_status` is then 1 if these results are worse.
        out: the results folder. By default a new one in results/.
        progress: called with the name of each step.
        ready: called with the data as understood, once the input is accepted and before sampling.

    Bad input raises `compare.InputError`.
    """
    seed, timeout = parse_seed(seed), parse_timeout(timeout)
    request, chosen = parse_request(data, options, seed), parse_backends(backends)
    settings = parse_settings(chains, warmup, draws, thin, cores)
    chosen_seeds, tolerance = parse_seeds(seed, repeats, seeds), parse_tolerance(tolerance)
    flags = {**options, "backend": [backend_text(each) for each in chosen], **vars(settings)}
    flags |= seed_flags(chosen_seeds) | {"tolerance": tolerance, "baseline": baseline}
    command = command_line("run", [data], flags)

    # Only now, so that a mistake in the options is told at once.
    from compare.verbs.one_case import OneCase, carry_out

    task = OneCase(command, request, chosen, settings, chosen_seeds, tolerance, baseline)
    return carry_out(task, timeout, out, progress, ready)
