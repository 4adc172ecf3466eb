"""`log_density_and_gradient` against jitted JAX on the same density, one point a call.

JAX gets its best case: a point that is already its own array, and no result copied out.
"""

import json
import os
import sys
import timeit
from pathlib import Path

import numpy as np
import pytest

from bench.bench_races import ONE_THREAD, note_race
from bench.measure import measure
from tests.commands import ROOT
from tests.trials import public_model

CALLS = 10_000
CASES = {"wells": "wells", "documents": "539 groups"}


@pytest.mark.parametrize("case", CASES)
def test_the_gradient_against_jax(benchmark, public_data, case):
    command = sys.executable, "-m", "bench.bench_gradient", public_data, case
    options = {"cwd": ROOT, "env": os.environ | ONE_THREAD | {"NPROC": "1"}}
    ours, theirs = json.loads(benchmark.pedantic(measure, command, options, rounds=1)["last_line"])
    title = f"{CALLS:,} gradients, {CASES[case]}"
    note_race(benchmark, title, ours, theirs, 2 * theirs, "twice jitted JAX")


def main(folder, case):
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    model = public_model(Path(folder), case)
    x = np.random.default_rng(0).normal(0, 0.3, model.dimension)
    jitted, on_device = jax.jit(jax.value_and_grad(model.log_density)), jax.device_put(x)
    calls = [
        lambda: model.log_density_and_gradient(x)[1],
        lambda: jitted(on_device)[1].block_until_ready(),
    ]
    np.testing.assert_allclose(*(call() for call in calls))
    rounds = [[timeit.timeit(call, number=CALLS // 50) for call in calls] for _ in range(50)]
    print(json.dumps((50 * np.min(rounds, axis=0)).tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
