"""The command line's sampling and output options, each declared once."""

from typing import Annotated, Any

from typer import Option


def option(panel: str, *names: str, description: str, metavar: str | None = None) -> Any:
    return Option(*names, description=description, metavar=metavar, rich_help_panel=panel)


_BACKEND_HELP = (
    "mh, stan, pymc, pyro, nutpie, numpyro or a .py file, with any options, as "
    "stan:centered=true. Repeatable. Default: the first four."
)
Backends = Annotated[
    list[str] | None, option("Sampling", "--backend", description=_BACKEND_HELP, metavar="NAME")
]
Chains = Annotated[int | None, option("Sampling", description="Chains for each run.")]
Warmup = Annotated[
    int | None, option("Sampling", description="Iterations discarded from each chain.")
]
Draws = Annotated[
    int | None, option("Sampling", description="Iterations of each chain after warm-up.")
]
Thin = Annotated[int | None, option("Sampling", description="Keep one in this many of the draws.")]
Seed = Annotated[int, option("Sampling", description="For the samplers and for --simulate.")]
Cores = Annotated[
    int | None, option("Sampling", description="Default: all, up to one for each chain.")
]
Repeats = Annotated[
    int | None,
    option("Sampling", description="How many seeds to pool. Default: as many as are needed."),
]
Seeds = Annotated[
    str | None, option("Sampling", description="Pool exactly these.", metavar="5,9,12")
]
Cases = Annotated[
    list[str] | None,
    option("Sampling", "--case", description="Repeatable; --dry-run lists them.", metavar="NAME"),
]
Timeout = Annotated[float | None, option("Sampling", description="Seconds for each step of a run.")]
Scheduler = Annotated[
    str | None, option("Sampling", description="A Dask scheduler.", metavar="ADDRESS")
]

Tolerance = Annotated[
    float | None,
    option("Verdict", description="An error within this many posterior sds agrees.", metavar="SDS"),
]
Baseline = Annotated[
    str | None,
    option(
        "Verdict", description="Earlier results: exit 1 only if these are worse.", metavar="DIR"
    ),
]

Out = Annotated[
    str | None, option("Output", description="Default: a new folder in results/.", metavar="DIR")
]
Json = Annotated[bool, option("Output", "--json", description="Print results.json.")]
DryRun = Annotated[
    bool, option("Output", "--dry-run", description="Check the input, show the model, and stop.")
]
