"""Each backend on two cores against itself on one, timed by the worker as in `run`.

A backend that loses by a second core pays for something other than sampling, such as importing
its library in each chain's process. That would flatter every rival, so the benchmark fails.
"""

import time
from contextlib import closing
from dataclasses import replace

import pytest

from backends.registry import BUILT_IN
from backends.settings import Settings, usable_cores
from bench.bench_races import note_race
from compare.harness.local import LocalRunner
from tests.jobs import jobs_for
from tests.trials import model_for

CASES = {
    "one rate": ({}, Settings()),
    # Shorter chains, or Pyro alone would take five minutes.
    "groups": ({"simulate": "0.4/1000,predictors=2,groups=20"}, Settings(warmup=200, draws=200)),
}
MIN_ROUNDS, MAX_ROUNDS, SECONDS_FOR_ROUNDS = 2, 30, 5
# mh samples one rate on one thread whatever --cores is, so its two times differ only by noise.
TIMING_NOISE = 0.1


def measure_best_seconds(backend, model, settings):
    """Return the best sampling time on one core and on two. The two alternate, on one seed."""
    (job,) = jobs_for(backend, model=model)
    jobs = [replace(job, settings=replace(settings, cores=cores)) for cores in (1, 2)]
    rounds = []
    with closing(LocalRunner(timeout=900)) as runner:
        for job in jobs:
            assert runner.prepare(job).failure is None
        deadline = time.monotonic() + SECONDS_FOR_ROUNDS
        while len(rounds) < (MAX_ROUNDS if time.monotonic() < deadline else MIN_ROUNDS):
            rounds.append([runner.run(job).record.seconds["sample"] for job in jobs])
    return tuple(map(min, zip(*rounds, strict=True)))


@pytest.mark.skipif(len(usable_cores()) < 2, reason="needs two cores")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("backend", BUILT_IN)
def test_two_cores_are_not_slower_than_one(benchmark, backend, case):
    model_options, settings = CASES[case]
    arguments = backend, model_for(**model_options), settings
    one_core, two_cores = benchmark.pedantic(measure_best_seconds, arguments, rounds=1)
    allowed = (1 + TIMING_NOISE) * one_core
    title, target = f"{backend} on two cores, {case}", f"one core + {TIMING_NOISE:.0%}"
    note_race(benchmark, title, two_cores, one_core, allowed, target)
    assert two_cores <= allowed
