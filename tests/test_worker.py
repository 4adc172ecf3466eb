"""What the worker measures: seconds, threads, gradients and memory."""

import json
import os
import tracemalloc
from dataclasses import replace
from pathlib import Path

import arviz as az
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import compare
from backends.contract import Draws, pad_chains
from compare.harness import environment, netcdf
from compare.harness.store import save_draws
from tests.jobs import SMALL, completed, jobs_for, run_once, write_sampler
from tests.models import small_model

ZEROS = "{'logodds': np.zeros(shape)}"


def test_the_clock_runs_until_jax_has_computed_its_arrays():
    """The sampler's own clock, around the same work with a wait for it, is the yardstick."""
    before = """
import jax
step = lambda x, _: (jax.numpy.sin(x @ x), None)
work = jax.jit(lambda x: jax.lax.scan(step, x, length=300)[0])
x = np.ones((200, 200), np.float32)
work(x).block_until_ready()
start = time.process_time(); work(x).block_until_ready(); print(time.process_time() - start)
unawaited = work(x)
"""
    sample = "assert unawaited.is_ready(); return {'logodds': work(x)[:2, :10]}"
    record, _ = run_once(write_sampler(sample, before))
    assert record.seconds["sample"] > float(Path("o", record.log).read_text().split()[-1]) / 4
    assert "jax" in record.versions


def test_a_quick_first_call_is_made_again_and_no_other_is():
    sample = (
        f"calls.append(seed); print(seed); time.sleep(pause * (len(calls) == 1)); return {ZEROS}"
    )
    for pause, printed in ((0.0, "1\n1\n"), (0.55, "1\n")):
        jobs = jobs_for(write_sampler(sample, f"calls, pause = [], {pause}"), seeds=(1, 2))
        store = completed(jobs)
        logs = [Path("o", store.load(job)[0].log).read_text() for job in jobs]
        assert logs == [printed, "2\n"]


def test_numpyro_keeps_to_one_core():
    """One thread does the work. Unlike CPU time over wall time, that shows on a busy machine."""
    setup = """
import json, jax, psutil
import compare
from backends import numpyro, settings as s
large = compare.model(simulate="0.3/20000,predictors=5")
inner = numpyro.prepare(large, s.Settings(chains=1, warmup=100, draws=300))
jax.block_until_ready(inner(0))
def get_thread_seconds():
    seconds = {t.id: t.user_time + t.system_time for t in psutil.Process().threads()}
    # The chain's own thread exits when it ends, and its time remains only in the process's total.
    return seconds | {"exited": time.process_time() - sum(seconds.values())}
"""
    sample = f"""
    initial = get_thread_seconds()
    jax.block_until_ready(inner(seed))
    print(json.dumps([total - initial.get(i, 0) for i, total in get_thread_seconds().items()]))
    return {ZEROS}
    """
    record, _ = run_once(write_sampler(sample, setup))
    thread_seconds = json.loads(Path("o", record.log).read_text().splitlines()[-1])
    assert max(thread_seconds) > 0.9 * sum(thread_seconds)


def test_numpyro_memory_does_not_grow_with_gradient_count():
    """About 3,500 gradients on 20,000 rows. A leak of one value a row in each would be 560 MB."""
    setup = (
        "from backends import numpyro, settings as s\nimport compare, psutil\n"
        "large = compare.model(simulate='0.3/20000,predictors=1,groups=200x100,slopes=1')\n"
        "inner = numpyro.prepare(large, s.Settings(2, 20, 10, cores=2), max_treedepth=7)"
    )
    sample = f"print(psutil.Process().memory_info().rss); inner(seed); return {ZEROS}"
    record, _ = run_once(write_sampler(sample, setup), settings=replace(SMALL, cores=2))
    initial_mb = int(Path("o", record.log).read_text().split()[-1]) / 1e6
    assert record.peak_memory_mb - initial_mb < 150


@pytest.mark.parametrize("cores", [1, 2])
def test_numpyro_gets_a_thread_for_each_core(cores):
    """Its chains run on XLA's pool, so a smaller one would slow it and flatter the others."""
    assert environment.for_worker({}, cores, Path())["NPROC"] == str(cores)


def test_dasks_malloc_setting_does_not_reach_the_worker(monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    sample = f"assert 'MALLOC_TRIM_THRESHOLD_' not in os.environ; return {ZEROS}"
    assert run_once(write_sampler(sample))[0].failure is None


@pytest.mark.parametrize(
    ("work", "extra", "count"),
    [
        ("[gradient([0.0]) for _ in range(30)]; gradient(np.zeros((12, 1)))", "", 42),
        ("get_context('fork').Pool(2).map(gradient, [[0.0]] * 50)", "", 50),
        ("get_context().Pool(2).map(gradient, [[0.0]] * 50)", "", 50),
        ("gradient([0.0])", "'gradient_evaluations': 7", 7),
        ("gradient([0.0])", "'n_steps': np.ones(shape)", None),
        ("model.log_density([0.0])", "", None),
    ],
)
def test_gradients_are_counted_without_the_samplers_help(work, extra, count):
    sample = f"gradient = model.log_density_and_gradient\n{work}\nreturn {ZEROS} | {{{extra}}}"
    record, draws = run_once(write_sampler(sample, "from multiprocessing import get_context"))
    assert record.failure is None
    assert draws.gradient_evaluations == count


def test_a_deprecation_warning_in_a_worker_fails_the_tests():
    sample = f"import warnings; warnings.warn('old', FutureWarning); return {ZEROS}"
    assert run_once(write_sampler(sample))[0].failure == "FutureWarning: old"


def test_draws_are_not_copied_whole_on_their_way_to_the_judge():
    model, settings = (
        compare.model(simulate="0.5/200,predictors=49"),
        replace(SMALL, chains=8, draws=5000),
    )
    jobs = jobs_for(
        write_sampler("return {'x': np.ones((*shape, 50))}"), (1, 2), model=model, settings=settings
    )
    tracemalloc.start()
    _, draws = completed(jobs).load(jobs[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * draws.values.size


MIXED = small_model(terms=[("subject", 3, ["intercept", "x"]), ("item", 2, ["intercept"])])


@given(st.lists(st.integers(1, 6), min_size=1, max_size=3), st.booleans())
def test_stored_draws_come_back_as_they_were(tmp_path_factory, lengths, approximate):
    rng, folder = np.random.default_rng(lengths), tmp_path_factory.getbasetemp() / f"{os.getpid()}"
    values = pad_chains([rng.normal(size=(length, MIXED.dimension)) for length in lengths])
    weights, warmup = rng.normal(size=values.shape[:2]), rng.normal(size=(len(lengths), 4))
    draws = Draws(MIXED.parameter_names, values, {"log_weights": weights}, approximate, 9.0, warmup)
    read = netcdf.read(folder / save_draws(folder, "a", draws, MIXED), MIXED)
    np.testing.assert_equal(vars(read), vars(draws))


def test_arviz_finds_a_mixed_models_parameters_by_name(tmp_path):
    values = np.random.default_rng(0).normal(size=(2, 5, MIXED.dimension))
    path = save_draws(tmp_path, "a", Draws(MIXED.parameter_names, values), MIXED)
    stored = az.from_netcdf(tmp_path / path).posterior["group_sd"].sel(sd="group_sd[item]")
    np.testing.assert_equal(
        stored.values, values[..., MIXED.parameter_names.index("group_sd[item]")]
    )
