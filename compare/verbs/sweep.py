"""`sweep` and `audit`: many cases from one plan."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import compare
from compare.inputs.options import (
    DEFAULT_SEED,
    DEFAULT_TIMEOUT,
    parse_seeds,
    parse_timeout,
    parse_tolerance,
)
from compare.inputs.plan import AUDIT_PLAN, chosen_cases, read_plan
from compare.inputs.samplers import BackendChoices, parse_backends
from compare.records.data import DataSummary
from compare.verbs.command import backend_text, command_line
from compare.verbs.run import silent

AUDIT_TIMEOUT = 300.0


def sweep(
    plan: str | Path,
    *,
    backends: BackendChoices = None,
    cores: int | None = None,
    timeout: float | None = None,
    tolerance: float | None = None,
    scheduler: str | None = None,
    baseline: str | Path | None = None,
    out: str | Path | None = None,
    progress: Callable[[str], None] = silent,
    ready: Callable[[dict[str, DataSummary]], None] = silent,
) -> compare.Results:
    """Run every combination in a TOML plan, and rank the backends that agree.

    The same plan with the same `out` resumes. `backends`, `cores` and `timeout` replace the
    plan's. `scheduler` is the address of a Dask scheduler. The other keywords are as for `run`.
    """
    path = Path(plan).expanduser()
    read = read_plan(path, cores=cores, timeout=timeout)
    chosen = parse_backends(backends) if backends else parse_backends(read.backends, path.parent)
    seconds = parse_timeout(DEFAULT_TIMEOUT if read.timeout is None else read.timeout)
    tolerance = parse_tolerance(tolerance)
    flags = {
        "backend": [backend_text(each) for each in chosen if backends],
        "cores": cores,
        "tolerance": tolerance,
        "scheduler": scheduler,
        "baseline": baseline,
    }
    command = command_line("sweep", [plan], flags)

    # Only now, so that a mistake in the plan is told at once.
    from compare.verbs.plan_run import PlanRun, carry_out

    plan_run = PlanRun("sweep", command, path.name, read, chosen, baseline, tolerance)
    return carry_out(plan_run, seconds, scheduler, out, progress, ready)


def audit(
    backends: BackendChoices = None,
    *,
    cases: str | Iterable[str] | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    thin: int | None = None,
    seed: int = DEFAULT_SEED,
    repeats: int | None = None,
    cores: int | None = None,
    timeout: float = AUDIT_TIMEOUT,
    tolerance: float | None = None,
    scheduler: str | None = None,
    baseline: str | Path | None = None,
    out: str | Path | None = None,
    progress: Callable[[str], None] = silent,
    ready: Callable[[dict[str, DataSummary]], None] = silent,
) -> compare.Results:
    """Put backends through the built-in hard cases, at one false-alarm rate for the whole grid.

    `cases` names those to run. Each starts at 4 chains of 1,000 warm-up and 2,000 draws.
    `scheduler` is the address of a Dask scheduler. The other keywords are as for `run`.
    """
    chosen, seconds = parse_backends(backends), parse_timeout(timeout)
    sizes = {"chains": chains, "warmup": warmup, "draws": draws, "thin": thin}
    read = chosen_cases(read_plan(AUDIT_PLAN, cores=cores, **sizes), cases)
    read = replace(read, seeds=parse_seeds(seed, 1 if repeats is None else repeats, None))
    tolerance = parse_tolerance(tolerance)
    asked = {"case": [case.name for case in read.cases if cases], **sizes}
    asked |= {"seed": seed, "repeats": repeats}
    how = {"cores": cores, "tolerance": tolerance, "scheduler": scheduler, "baseline": baseline}
    texts = [backend_text(each) for each in chosen]
    command = command_line("audit", [], {"backend": texts, **asked, **how})
    identity = ascii(([each.label for each in chosen], asked))

    from compare.verbs.plan_run import PlanRun, carry_out

    plan_run = PlanRun("audit", command, identity, read, chosen, baseline, tolerance)
    return carry_out(plan_run, seconds, scheduler, out, progress, ready)
