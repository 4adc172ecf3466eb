"""`check` on what the real libraries return and write."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cmdstanpy import write_stan_json
from numpy.testing import assert_allclose

import compare
from backends.model import Model
from backends.stan.program import compiled_program, stan_data
from tests.fits import read
from tests.test_docs import blocks
from tests.trials import ANY_SEED

COUNTS = {"counts": "7/10"}
DATA = stan_data(Model.from_counts(7, 10), False)
RENAME = "intercept=logodds"


def run_as_a_user(script):
    """In a process of its own, since these libraries change global settings."""
    any_seed = (
        "import functools, compare.judge, compare.verbs.check as check\n"
        f"check.Criteria = functools.partial(compare.judge.Criteria, false_alarm_rate={ANY_SEED})\n"
    )
    subprocess.run([sys.executable, "-c", any_seed + script], check=True)


@pytest.mark.parametrize("method", ["sample", "laplace_sample", "pathfinder", "variational"])
def test_each_of_stans_methods_as_a_fit_and_as_files(method):
    options = {"sample": {"show_progress": False}, "variational": {"require_converged": False}}
    fit = getattr(compiled_program(), method)(
        DATA, seed=1, output_dir=".", **options.get(method, {})
    )
    paths = [
        path for path in sorted(Path().glob("*.csv")) if not re.search("-opt-|profile", path.name)
    ]
    for source in (fit, paths):
        draws = read(source, RENAME, **COUNTS).draws
        assert draws.approximate == (method != "sample")
        assert set(draws.lengths) == {1000}
        assert_allclose(draws.values.ravel(), np.ravel(fit.stan_variable("intercept")))


def test_stans_fixed_param_and_diagnostic_files():
    write_stan_json("data.json", DATA)
    start = [compiled_program().exe_file, "sample", "num_samples=20", "save_warmup=1"]
    for words in (
        "algorithm=fixed_param output file=fixed.csv",
        "output diagnostic_file=inner.csv",
    ):
        subprocess.run([*start, *words.split(), "data", "file=data.json"], check=True)
    assert read("fixed.csv", RENAME, **COUNTS).draws.lengths == [20]
    with pytest.raises(compare.InputError, match="diagnostic file"):
        read("inner.csv", RENAME, **COUNTS)
    with pytest.raises(compare.InputError, match="profile of its own speed"):
        read(["fixed.csv", "profile.csv"], RENAME, **COUNTS)


def test_the_bambi_and_pymc_recipes_and_pymcs_advi(data_folder):
    Path("birthwt.csv").symlink_to(data_folder / "birthwt.csv")
    run_as_a_user(
        "".join(blocks("check.md", "python"))
        + """
with pymc.Model():
    pymc.Binomial("k", 10, logit_p=pymc.Normal("logodds"), observed=7)
    approximation = pymc.fit(10, progressbar=False)
print(compare.describe(draws=approximation, counts="7/10").notes, file=open("notes", "w"))
"""
    )
    assert "1 chain(s) of 4,000, from an approximation" in Path("notes").read_text()


def test_pyro_and_numpyro_keep_their_divergences_and_a_guide_is_approximate():
    """With a step of 500, nearly every trajectory diverges."""
    run_as_a_user("""
import jax, numpyro, pyro, torch
from compare.inputs.draws.files import read_draws

def model():
    logodds = pyro.sample("logodds", pyro.distributions.Normal(0.0, 1.0))
    pyro.sample("k", pyro.distributions.Binomial(10, logits=logodds), obs=torch.tensor(7.0))

def jax_model():
    numpyro.sample("logodds", numpyro.distributions.Normal())

step = {"step_size": 500.0, "adapt_step_size": False}
fit = pyro.infer.MCMC(pyro.infer.NUTS(model, **step), 20, 5, disable_progbar=True)
fit.run()
kernel = numpyro.infer.NUTS(jax_model, **step)
jax_fit = numpyro.infer.MCMC(kernel, num_warmup=5, num_samples=20, progress_bar=False)
jax_fit.run(jax.random.PRNGKey(0))
for each in (fit, jax_fit):
    variables = read_draws(each).variables
    assert variables["diverging"].values.sum() >= 15
    assert variables["logodds"].values.tolist() == each.get_samples()["logodds"].tolist()

guide = pyro.infer.autoguide.AutoNormal(model)
pyro.infer.SVI(model, guide, pyro.optim.Adam({}), pyro.infer.Trace_ELBO()).step()
result = compare.check(guide, counts="7/10").backends["draws"]
assert result.approximate and result.verdict == "disagrees"
assert abs(result.parameters["logodds"].sd - guide.scales.logodds.item()) < 0.01
""")
