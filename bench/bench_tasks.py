"""The tool itself: each reader and verb, at the usual size and at ten times it.

The command line is timed from a cold process. The API is timed with its imports done.
"""

import contextlib
import os
import shlex
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import compare
from backends import mh
from backends.cache import CACHE_VARIABLE
from backends.contract import checked_draws
from backends.settings import Settings
from bench.inputs import write_draws, write_table
from bench.measure import measure
from compare.judge.stein import summarize_gradients
from compare.reference import reference_for
from compare.verbs.command import command_line
from tests.commands import COMMAND, ROOT

TABLES = {"csv": 10**5, "csv.gz": 10**5, "txt": 10**5, "parquet": 10**5, "json": 10**5}
TABLES |= {"xlsx": 10**4, "conllu": 10**5}
MIXED = "predictors=2,slopes=1,groups="
RUNS = {
    "regression": ("0.3/10000,predictors=20", "0.3/100000,predictors=20"),
    "crossed intercepts": ("0.3/600,groups=30x20", "0.3/6000,groups=300x20"),
    "random slopes": (f"0.3/600,{MIXED}30", f"0.3/6000,{MIXED}300"),
}
FITS = {
    "brms-contraception.csv.gz": (
        "Contraception.csv",
        {"formula": "use ~ age + urban + (1 + urban | district)", "priors_like": "brms"},
    ),
    "rstanarm-birthwt.csv.gz": (
        "birthwt.csv",
        {"formula": "low ~ age + lwt + race + smoke", "priors_like": "rstanarm"},
    ),
}


def record(benchmark, task, size, call, *words):
    """`call` is the API's way, and `words` the command line's."""
    info = {"kind": "task", "task": task, "size": size}
    if words:
        found = measure(*COMMAND, *words, allowed=(0, 1, 3))
        info |= {"cli_seconds": found["seconds"], "peak_memory_mb": found["peak_memory_mb"]}
    else:
        tracemalloc.start()
        call()
        info["peak_memory_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    benchmark.extra_info |= info
    benchmark.pedantic(call, rounds=1)


@pytest.fixture(scope="module", autouse=True)
def with_imports_done(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("warm")):
        compare.run(group="genre", predictors="pronoun", backends="mh")
        compare.run(simulate=RUNS["random slopes"][0], backends="mh")
        compare.estimate()


@pytest.mark.parametrize("times", [1, 10])
@pytest.mark.parametrize("kind", TABLES)
def test_reading(benchmark, kind, times):
    rows = TABLES[kind] * times
    path = write_table(Path(f"data.{kind}"), rows)
    record(
        benchmark,
        f"read {kind}",
        f"{rows:,} rows",
        lambda: compare.describe(path),
        "run",
        path,
        "--dry-run",
    )


@pytest.mark.parametrize("draws", [1000, 10_000])
@pytest.mark.parametrize(
    "name", ["cmdstan.csv", "draws.nc", "CODAindex.txt", "pi.npy", "table.csv"]
)
def test_checking(benchmark, name, draws):
    path, options = write_draws(Path(name), draws), {"counts": "70/100", "prior": "beta:1,1"}
    words = command_line("check", [path], options).split()[1:]
    record(
        benchmark,
        f"check {name}",
        f"{4 * draws:,} draws",
        lambda: compare.check(path, **options),
        *words,
    )


@pytest.mark.parametrize("fit", FITS)
def test_checking_a_real_fit(benchmark, public_data, fit):
    path, (file, options) = public_data / "fits" / fit, FITS[fit]
    data = public_data / file
    words = shlex.split(command_line("check", [path], {"data": data, **options}))[1:]
    task = f"check {fit.partition('.')[0]}"
    record(benchmark, task, "as saved", lambda: compare.check(path, data, **options), *words)


@pytest.mark.parametrize("rows", [3000, 30_000])
def test_the_joint_tests(benchmark, rows):
    """The gradient identities alone, on 4 x 1,000 draws."""
    model = compare.model(simulate=f"0.3/{rows},predictors=5,groups={rows // 50}")
    draws = checked_draws(mh.prepare(model, Settings())(1), model, Settings())
    values, edges = draws.values, np.arange(0, 4001, 100)
    given = values, model, reference_for(model), edges, np.ones(4000), 0.0
    record(benchmark, "the joint tests", f"{rows:,} rows", lambda: summarize_gradients(*given))


@pytest.mark.parametrize("counts", ["3327/12279", "270000000/1000000000"])
def test_estimate(benchmark, counts):
    record(
        benchmark,
        "estimate",
        counts,
        lambda: compare.estimate(counts=counts),
        "estimate",
        "--counts",
        counts,
    )


def record_run(benchmark, task, size, **options):
    options |= {"simulate": size}
    words = shlex.split(command_line("run", [], {**options, "backend": "mh"}))[1:]
    record(benchmark, task, size, lambda: compare.run(backends="mh", **options), *words)


@pytest.mark.parametrize(("name", "size"), [(n, size) for n, two in RUNS.items() for size in two])
def test_run(benchmark, name, size):
    record_run(benchmark, f"run, mh, {name}", size)


@pytest.mark.parametrize("size", ["0.3/3000,predictors=5", "0.3/30000,predictors=5"])
def test_tolerance(benchmark, size):
    record_run(benchmark, "run, mh, --tolerance 0.1", size, tolerance=0.1)


def test_audit(benchmark):
    record(
        benchmark,
        "audit, mh",
        "every case",
        lambda: compare.audit("mh"),
        "audit",
        "--backend",
        "mh",
    )


def record_command(benchmark, task, size, measurement):
    """For a task that has no counterpart in the API."""
    benchmark.extra_info |= {"kind": "task", "task": task, "size": size, "cli_only": True}
    benchmark.extra_info |= {
        "cli_seconds": measurement["seconds"],
        "peak_memory_mb": measurement["peak_memory_mb"],
    }


def test_start_up(benchmark):
    measurement = benchmark.pedantic(measure, (*COMMAND, "--help"), rounds=5)
    record_command(benchmark, "start-up", "--help", measurement)


@pytest.mark.first_run
def test_first_run(benchmark, tmp_path):
    """`make run` in a fresh clone, with empty caches."""
    subprocess.run(["git", "clone", "--quiet", ROOT, "clone"], check=True)
    inherited = ("CMDSTAN", "PYTHONPATH", "MAKEFLAGS", "MAKELEVEL", "ARGS", CACHE_VARIABLE)
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    options = {"cwd": "clone", "env": environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}}
    measurement = benchmark.pedantic(measure, ("make", "run"), options, rounds=1)
    record_command(benchmark, "make run", "empty caches", measurement)
