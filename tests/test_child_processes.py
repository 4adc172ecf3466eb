"""A user's sampler may run its chains in processes of its own."""

from contextlib import closing
from pathlib import Path

import pytest

from compare.harness.local import LocalRunner
from tests.jobs import jobs_for

SAMPLER = """
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import_pid = os.getpid()


def run_chain(index):
    is_inherited = import_pid != os.getpid()
    return np.full(10, index + 10.0 * is_inherited)


{top_level}


def prepare(model, settings):
    def sample(seed):
        with {pool} as pool:
            return {{"logodds": np.array(list(pool.map(run_chain, range(2))))}}

    return sample
"""
INHERITED, IMPORTED_AGAIN = [10, 11], [0, 1]


@pytest.mark.parametrize(
    ("top_level", "pool", "expected"),
    [
        ("", "multiprocessing.Pool(2)", INHERITED),
        ("", "ProcessPoolExecutor(2)", INHERITED),
        ("multiprocessing.Pool(1).map(run_chain, [0])", "multiprocessing.Pool(2)", INHERITED),
        ("multiprocessing.set_start_method('fork')", "multiprocessing.Pool(2)", INHERITED),
        ("", "multiprocessing.get_context('spawn').Pool(2)", IMPORTED_AGAIN),
        ("", "multiprocessing.get_context('forkserver').Pool(2)", IMPORTED_AGAIN),
    ],
)
def test_pool_runs_functions_of_the_sampler_file(top_level, pool, expected):
    path = Path("my sampler's é.py")
    path.write_text(SAMPLER.format(top_level=top_level, pool=pool))
    (job,) = jobs_for(path)
    path.unlink()  # as on a cluster, where only the source arrives
    with closing(LocalRunner(timeout=60)) as runner:
        run = runner.run(job)
    assert run.record.failure is None, run.log
    assert run.draws.values[:, 0, 0].tolist() == expected
