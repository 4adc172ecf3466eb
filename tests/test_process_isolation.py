"""One backend's options never reach another's draws."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import compare
from compare.harness import cluster
from tests.jobs import completed, jobs_for

# Like a library whose configuration is global, it keeps the first `shift` that it is given.
STATEFUL_SAMPLER = """
import numpy as np

config = {}

def prepare(model, settings, shift):
    config.setdefault("shift", shift)
    shape = settings.chains, settings.draws
    return lambda seed: {"pi": np.random.default_rng(seed).beta(74, 34, shape) + config["shift"]}
"""
CORRECT, BIASED = "stateful.py:shift=0", "stateful.py:shift=0.05"


@pytest.fixture(autouse=True)
def write_stateful_sampler(tmp_path):
    (tmp_path / "stateful.py").write_text(STATEFUL_SAMPLER)


def test_run_gives_each_set_of_options_its_own_verdict():
    results = compare.run(counts="70/100", prior="beta:4,4", backends=[CORRECT, BIASED], repeats=1)
    assert [row.verdict for row in results.backends.values()] == ["agrees", "disagrees"]


def test_sweep_gives_each_set_of_options_its_own_verdict():
    Path("plan.toml").write_text('seeds = 1\n[[data]]\ncounts = "70/100"\nprior = "beta:4,4"')
    results = compare.sweep("plan.toml", backends=[BIASED, CORRECT])
    assert results.record.verdicts == {BIASED: "disagrees", CORRECT: "agrees"}


def test_dask_worker_isolates_each_set_of_options():
    jobs = jobs_for(CORRECT) + jobs_for(BIASED)
    with closing(cluster._runner_here("isolation", timeout=300)):
        correct, biased = (cluster._run_here(job, "isolation", 300).draws.values for job in jobs)
    assert (biased > correct).all()


def test_built_in_draws_do_not_depend_on_earlier_options_in_their_process():
    (earlier,), (job,) = jobs_for("mh:proposal=uniform,delta=0.3"), jobs_for("mh:proposal=uniform")
    _, after_earlier = completed([earlier, job], "shared").load(job)
    _, alone = completed([job], "alone").load(job)
    np.testing.assert_array_equal(after_earlier.values, alone.values)
