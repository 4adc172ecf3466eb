"""The error that `--tolerance` bounds covers linear combinations of the parameters."""

import numpy as np
import pytest
from scipy import stats

import compare
from backends import mh
from backends.contract import Draws
from backends.settings import Settings
from compare.reference import reference_for
from tests.trials import ANY_SEED, draws_of, model_for, tally, verdict_on

DATA = {"simulate": "0.5/3000,predictors=3,correlation=0.9"}


@pytest.fixture(scope="module")
def fit():
    model = model_for(**DATA)
    draws = draws_of(mh.prepare, model, Settings(draws=10_000))
    return model, reference_for(model, ess=80_000), draws.values  # the ESS that `check` asks for


def judge_values(fit, values, names=None, **criteria):
    model, reference, _ = fit
    draws = Draws(names or model.parameter_names, values)
    return verdict_on(draws, model, reference=reference, **criteria)


def transform_thinnest_direction(values, scale=1.0, shift=0.0):
    """Scale and shift the combination with the lowest variance, in units of its own sd."""
    flat = values.reshape(-1, values.shape[2])
    direction = np.linalg.eigh(np.cov(flat.T)).eigenvectors[:, 0]
    projection = (values - flat.mean(axis=0)) @ direction
    return values + ((scale - 1) * projection + shift * projection.std())[..., None] * direction


@pytest.mark.parametrize("is_subset", [False, True])
def test_exact_marginals_with_the_wrong_dependence_are_beyond_tolerance(fit, is_subset):
    names = ("x1", "x2") if is_subset else fit[0].parameter_names
    values = fit[2][..., [fit[0].parameter_names.index(name) for name in names]]
    assert judge_values(fit, values, names, tolerance=0.2, only=names).verdict == "agrees"
    flat = values.reshape(-1, len(names))
    ranks = flat[:, 0].argsort().argsort()
    comonotone = np.sort(flat, axis=0)[ranks].reshape(values.shape)
    result = judge_values(fit, comonotone, names, tolerance=0.2, only=names)
    assert (result.verdict, result.finding.feature) == ("disagrees", "dependence")
    assert result.finding.observed > 0.99 > result.finding.expected
    assert "linear combination" in result.reason


@pytest.mark.parametrize(
    ("statistic", "change"), [("sd", {"scale": 0.6}), ("mean", {"shift": 0.4})]
)
def test_the_error_of_a_combination_has_its_true_size(fit, statistic, change):
    values = transform_thinnest_direction(fit[2], **change)
    error = judge_values(fit, values).error
    assert (error.statistic, error.partner is not None) == (statistic, True)
    assert abs(abs(error.sds) - 0.4) < 6 * error.mcse < 0.1
    assert judge_values(fit, values, tolerance=0.3).verdict == "disagrees"
    assert judge_values(fit, values, tolerance=0.55).verdict == "agrees"


def test_choosing_among_many_combinations_does_not_reject_correct_draws():
    """In 41 dimensions, sampling noise alone makes some combination 20% too wide."""
    model = model_for(simulate="0.5/3000,predictors=40")
    reference, results = reference_for(model), []
    for seed in range(10):
        draws = draws_of(mh.prepare, model, Settings(draws=300), seed=seed)
        results.append(verdict_on(draws, model, 0.001, reference, tolerance=0.01))
    assert tally(results)["disagrees"] <= stats.binom.isf(ANY_SEED, len(results), 0.001)


def test_the_report_draws_the_dependence_that_is_beyond_tolerance(fit):
    values = transform_thinnest_direction(fit[2], scale=0.3)
    draws = {"intercept": values[..., 0], "slopes": values[..., 1:]}
    results = compare.check(draws, **DATA, tolerance=0.4)
    assert results.backends["draws"].finding.feature == "dependence"
    assert "dependence" in (results.folder / "report.md").read_text()
