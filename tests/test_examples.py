"""The samplers in examples/ are right, and get their ESS per gradient."""

import runpy

import pytest

import compare
from backends.settings import Settings
from tests.commands import ROOT
from tests.trials import draws_of, verdict_on

REGRESSION = {"simulate": "0.4/60,predictors=1"}


@pytest.mark.parametrize("name", ["blackjax_nuts", "hmc"])
def test_a_gradient_sampler_agrees_and_its_gradients_are_counted(name):
    backend = str(ROOT / "examples" / f"{name}.py")
    results = compare.run(**REGRESSION, backends=backend, warmup=200, draws=700, repeats=1)
    row = results.backends[backend]
    assert row.verdict == "agrees", row.reason
    assert row.ess_bulk > 400
    assert row.runs[0].gradient_evaluations > 4 * 900
    assert 0 < row.ess_per_gradient < 1


def test_emcee_agrees_and_repeats():
    prepare = runpy.run_path(ROOT / "examples" / "emcee_stretch.py")["prepare"]
    model = compare.model(**REGRESSION)
    result = verdict_on(draws_of(prepare, model, Settings(warmup=300, draws=4000)), model)
    assert result.verdict == "agrees", result.reason
    first, again = (draws_of(prepare, model, Settings(warmup=0, draws=10)) for _ in range(2))
    assert (first.values == again.values).all()
