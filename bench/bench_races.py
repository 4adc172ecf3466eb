"""The tool against what a user would otherwise run, side by side."""

import contextlib
import json
import os
import re
import sys
import time

import pytest

import compare
from bench import direct
from bench.inputs import write_table
from bench.measure import measure
from compare.harness.jobs import Job, code_of
from compare.harness.local import LocalRunner
from compare.harness.store import Store
from compare.inputs.options import parse_settings
from compare.inputs.samplers import parse_backends
from tests.commands import COMMAND, ROOT

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Simulated data, and the most that a whole `run` may take over ArviZ's import and summary.
JUDGED = {
    "4,000 groups": ("0.3/16000,groups=4000", 0.7),
    "16 predictors and 450 groups": ("0.3/18000,predictors=16,groups=450", 2),
}


def note_race(benchmark, title, ours, theirs, allowed, against, **more):
    benchmark.extra_info |= {"kind": "race", "title": title, "ours": ours, "theirs": theirs}
    benchmark.extra_info |= {"allowed": allowed, "against": against, **more}


def test_the_whole_command(benchmark):
    measure(
        *COMMAND, "run", "--draws", 10, "--warmup", 10, "--repeats", 1, allowed=(0, 1, 3)
    )  # warm the caches
    warm = "from bench.baseline import *; executable(PROGRAM)\nwith pm.Model(): pm.Bernoulli('x', logit_p=pm.Normal('z'), observed=x); pm.sample(5, tune=5)"  # noqa: E501
    measure(sys.executable, "-c", warm, cwd=ROOT)
    theirs = measure(sys.executable, ROOT / "bench/baseline.py")["seconds"]
    ours = benchmark.pedantic(measure, (*COMMAND, "run"), rounds=1)["seconds"]
    note_race(
        benchmark, "the default run", ours, theirs, 0.36 * theirs, "0.36 of bench/baseline.py"
    )


@pytest.mark.parametrize("name", JUDGED)
def test_a_run_against_arviz(benchmark, name):
    size, allowed = JUDGED[name]
    command = *COMMAND, "run", "--backend", "mh", "--simulate"
    small = re.sub(r"\d{3,}", "200", size)
    measure(*command, small, "--repeats", 1, allowed=(0, 1, 3))  # warm the caches
    ours = benchmark.pedantic(
        measure, (*command, size, "--out", "o"), {"allowed": (0, 3)}, rounds=1
    )
    draws = compare.load("o").backends["mh"].runs[0].draws
    script = f"import arviz as az; az.summary(az.from_netcdf('o/{draws}'))"
    theirs = measure(sys.executable, "-c", script)["seconds"]
    note_race(
        benchmark,
        f"run with mh, {name}",
        ours["seconds"],
        theirs,
        allowed * theirs,
        f"{allowed} times ArviZ's import and summary",
        peak_memory_mb=ours["peak_memory_mb"],
    )


def best_of_three(*command):
    return min((measure(*command) for _ in range(3)), key=lambda found: found["seconds"])


@pytest.mark.parametrize("grouped", [False, True])
def test_ten_million_rows(benchmark, tmp_path_factory, grouped):
    path = tmp_path_factory.getbasetemp() / "large.csv"
    if not path.exists():
        write_table(path, 10**7)
    sums = ".groupby('g').y.agg(['sum', 'size'])" if grouped else ".groupby('y').size()"
    script = f"import pandas as pd; pd.read_csv('{path}'){sums}"
    theirs = best_of_three(sys.executable, "-c", script)["seconds"]
    words = "run", path, "--dry-run", *(["--group", "g"] if grouped else [])
    ours = benchmark.pedantic(lambda: best_of_three(*COMMAND, *words), rounds=1)
    title = f"ten million rows, {'grouped' if grouped else 'one rate'}"
    note_race(
        benchmark,
        title,
        ours["seconds"],
        theirs,
        2 * theirs,
        "twice pandas' read and group-by",
        peak_memory_mb=ours["peak_memory_mb"],
    )


def test_a_thousand_small_jobs(benchmark, tmp_path):
    """Sending, checking, storing and reading back, less the sampling itself."""
    (backend,), model, settings = parse_backends("mh"), compare.model(), parse_settings()
    code = code_of(backend)
    jobs = [Job(backend, code, model, settings, seed) for seed in range(1000)]

    def harness():
        start = time.perf_counter()
        store = Store(tmp_path, runner, lambda _: None, lambda: None)
        store.complete(jobs)
        sampling = sum(store.load(job)[0].seconds["sample"] for job in jobs)
        return (time.perf_counter() - start - sampling) / len(jobs)

    with contextlib.closing(LocalRunner(timeout=600)) as runner:
        runner.prepare(jobs[0])
        each = benchmark.pedantic(harness, rounds=1)
    note_race(benchmark, "the harness, for each of 1,000 jobs", each, None, 0.02, "20 ms")


@pytest.mark.parametrize("case", direct.CASES)
@pytest.mark.parametrize("library", ["stan", "pymc", "pyro", "nutpie", "numpyro"])
def test_an_adapter_against_its_library(benchmark, library, case):
    words, options = (
        (sys.executable, "-m", "bench.direct", library, case),
        {"cwd": ROOT, "env": os.environ | ONE_THREAD},
    )
    times = json.loads(benchmark.pedantic(measure, words, options, rounds=1)["last_line"])
    allowed = max(1.1 * times["direct"], times["direct"] + 0.005)
    note_race(
        benchmark,
        f"{library} adapter, {case}",
        times["adapter"],
        times["direct"],
        allowed,
        "the library + 10% or 5 ms",
    )
