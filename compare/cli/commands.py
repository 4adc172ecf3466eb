"""The five commands."""

from typing import Annotated, Any

import typer

import compare
from backends.settings import Settings
from compare.cli import flags, model_flags
from compare.cli.check import check
from compare.cli.output import carry_out
from compare.errors import InputError
from compare.inputs.options import DEFAULT_SEED, DEFAULT_TIMEOUT
from compare.verbs.estimate import DEFAULT_FUTURE, DEFAULT_LEVEL
from compare.verbs.sweep import AUDIT_TIMEOUT

app = typer.Typer(
    description="Is an MCMC sampler right, and how fast is it?",
    epilog="Exit status: 0 all agree; 1 one disagrees or failed; 2 bad input; 3 inconclusive; "
    "70 a fault in sampler-compare itself.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
@model_flags.with_model_options
def run(
    data: model_flags.Data = None,
    backends: flags.Backends = None,
    chains: flags.Chains = Settings.chains,
    warmup: flags.Warmup = Settings.warmup,
    draws: flags.Draws = Settings.draws,
    thin: flags.Thin = Settings.thin,
    seed: flags.Seed = DEFAULT_SEED,
    cores: flags.Cores = None,
    repeats: flags.Repeats = None,
    seeds: flags.Seeds = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    tolerance: flags.Tolerance = None,
    baseline: flags.Baseline = None,
    out: flags.Out = None,
    json: flags.Json = False,
    dry_run: flags.DryRun = False,
    **options: Any,
) -> None:
    """Compare backends on one model."""
    carry_out(compare.run, **locals())


app.command()(check)


@app.command()
def audit(
    backends: flags.Backends = None,
    cases: flags.Cases = None,
    chains: flags.Chains = None,
    warmup: flags.Warmup = None,
    draws: flags.Draws = None,
    thin: flags.Thin = None,
    seed: flags.Seed = DEFAULT_SEED,
    cores: flags.Cores = None,
    repeats: flags.Repeats = None,
    timeout: flags.Timeout = AUDIT_TIMEOUT,
    tolerance: flags.Tolerance = None,
    scheduler: flags.Scheduler = None,
    baseline: flags.Baseline = None,
    out: flags.Out = None,
    json: flags.Json = False,
    dry_run: flags.DryRun = False,
) -> None:
    """Put backends through the built-in hard cases."""
    carry_out(compare.audit, **locals())


@app.command()
def sweep(
    plan: Annotated[str, typer.Argument(description="A TOML plan. The same --out resumes it.")],
    backends: flags.Backends = None,
    cores: flags.Cores = None,
    timeout: flags.Timeout = None,
    tolerance: flags.Tolerance = None,
    scheduler: flags.Scheduler = None,
    baseline: flags.Baseline = None,
    out: flags.Out = None,
    json: flags.Json = False,
    dry_run: flags.DryRun = False,
) -> None:
    """Cross data, priors, backends and seeds, and rank the backends."""
    carry_out(compare.sweep, **locals())


@app.command()
@model_flags.with_model_options
def estimate(
    data: model_flags.Data = None,
    level: Annotated[float, typer.Option(description="The intervals' coverage.")] = DEFAULT_LEVEL,
    future: Annotated[
        int, typer.Option(description="How many trials to predict.")
    ] = DEFAULT_FUTURE,
    seed: flags.Seed = DEFAULT_SEED,
    out: flags.Out = None,
    json: flags.Json = False,
    dry_run: flags.DryRun = False,
    **options: Any,
) -> None:
    """One rate, every way but MCMC."""
    carry_out(compare.estimate, **locals())


def refuse_repeats(words: list[str]) -> None:
    """Typer would keep the last, and so quietly fit another model."""
    names = [word.partition("=")[0] for word in words]
    for name, fix in model_flags.ONLY_ONCE.items():
        if names.count(name) > 1:
            raise InputError(f"{name} is given more than once; {fix}")
