import math
from dataclasses import replace

import arviz as az
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from backends import mh
from backends.mh import elementary, elimination, rate
from backends.model import Model
from backends.priors import (
    LKJ,
    Beta,
    Cauchy,
    Exponential,
    Flat,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    Normal,
    Priors,
    StudentT,
)
from backends.settings import Settings
from tests.known import MIXED_MODELS, MIXED_POSTERIORS, ONE_RATE
from tests.mh_density import check_density
from tests.models import small_model
from tests.trials import draws_of, model_for, public_model, verdict_on

LONG = Settings(draws=10_000, cores=2)

COEFFICIENT_PRIORS = st.sampled_from([Normal(1, 2), StudentT(3, -1, 2), Cauchy(0.5, 1), Flat()])
SD_PRIORS = st.sampled_from([HalfNormal(0.7), HalfStudentT(3, 2), HalfCauchy(1), Exponential(2)])
COLUMNS = [["intercept"], ["x"], ["intercept", "x"], ["intercept", "x", "y", "z"]]
TERMS = st.lists(st.tuples(st.sampled_from([2, 5, 13, 30]), st.sampled_from(COLUMNS)), max_size=3)


@st.composite
def models(draw):
    terms = [(name, *each) for name, each in zip("fgh", draw(TERMS), strict=False)]
    predictors = draw(st.integers(0 if terms else 1, 5))
    intercept, slopes, own = (draw(COEFFICIENT_PRIORS) for _ in range(3))
    return small_model(
        terms,
        predictors,
        rows=draw(st.sampled_from([60, 700])),
        trials=draw(st.sampled_from([1, 5])),
        offset=draw(st.booleans()),
        has_intercept=draw(st.booleans()),
        priors=Priors(intercept, slopes, draw(SD_PRIORS), LKJ(1.5), (("a", own),)),
    )


@given(models(), st.booleans())
def test_its_density_and_gradient_are_the_models(model, with_trend):
    check_density(model, np.random.default_rng(0), with_trend)


def test_its_density_is_the_models_where_the_factorisation_is_incomplete(monkeypatch):
    monkeypatch.setattr(elimination, "_MAX_FILL", 0)
    monkeypatch.setattr(elimination, "_MAX_ROTATED", 0)
    terms = [("f", 23, ["intercept"]), ("g", 29, ["intercept", "x"]), ("h", 61, ["intercept"])]
    check_density(small_model(terms, 1, rows=100), np.random.default_rng(0))


@given(COEFFICIENT_PRIORS | st.just(Beta(0.5, 3)), st.floats(-30, 30))
def test_its_density_of_one_rate_is_the_models(prior, x):
    model = Model.from_counts(7, 20, Priors(prior))
    ours = rate.log_density(rate.rate_of(model), x) - rate.log_density(rate.rate_of(model), 0.0)
    assert ours == pytest.approx(model.log_density([x]) - model.log_density([0.0]), abs=1e-9)


exp, log, log1p = map(numba.njit, (elementary.exp, elementary.log, elementary.log1p))


@given(st.floats(-700, 700), st.floats(0, 1))
def test_the_vectorised_functions_match_the_c_library(x, small):
    assert exp(x) == pytest.approx(math.exp(x), rel=2e-13, abs=0)
    assert log1p(small) == pytest.approx(math.log1p(small), rel=2e-13, abs=1e-300)
    assert log(math.exp(x)) == pytest.approx(x, rel=2e-13, abs=1e-13)


@pytest.mark.parametrize("options", ONE_RATE, ids=str)
def test_the_fitted_proposal_is_exact_and_nearly_always_accepted(options):
    model = model_for(**options)
    draws = draws_of(mh.prepare, model, LONG)
    assert verdict_on(draws, model).verdict == "agrees"
    assert draws.statistics["acceptance_rate"].mean() > 0.95


@given(st.integers(0, 10**12), st.integers(0, 10**12), st.integers(-50, 50), st.floats(-6, 6))
def test_the_fitted_proposal_holds_up_on_any_allowed_rate(a, b, mu, log_sigma):
    model = model_for(counts=(min(a, b), max(a, b)), prior=f"normal:{mu},{10**log_sigma}")
    result = verdict_on(draws_of(mh.prepare, model), model)
    assert result.verdict == "agrees", result.reason


@pytest.mark.parametrize(
    ("counts", "prior"),
    [
        ("0/0", "cauchy:0,2.5"),
        ("0/10", "cauchy:0,2.5"),
        ("10/10", "student_t:3,0,2.5"),
        ("3/10", "flat"),
        ("1/12", "cauchy:2,0.001"),  # two modes
        ("500/1000", "cauchy:0.15,0.00001"),
        ("270000000/1000000000", "student_t:100,4,0.1"),
    ],
)
def test_the_fitted_proposal_follows_heavy_tails_and_two_modes(counts, prior):
    model = model_for(counts=counts, prior=prior)
    draws = draws_of(mh.prepare, model, LONG)
    result = verdict_on(draws, model)
    assert result.verdict == "agrees", result.reason
    assert draws.statistics["acceptance_rate"].mean() > 0.85


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        ("3/200", {"proposal": "uniform", "delta": 0.1}),
        ("197/200", {"proposal": "uniform", "delta": 0.05}),
        ("70/100", {"proposal": "beta", "concentration": 10}),
        ("2/10", {"proposal": "logit-normal", "scale": 1.5}),
        ("3327/12279", {"proposal": "uniform"}),
        ("3327/12279", {"proposal": "beta"}),
        ("0/10", {"proposal": "random-walk"}),
    ],
)
def test_each_textbook_proposal_has_the_right_hastings_term(counts, options):
    model = model_for(counts=counts, prior="beta:2,2")
    draws = draws_of(mh.prepare, model, LONG, **options)
    assert verdict_on(draws, model).verdict == "agrees"
    moved = np.mean(np.diff(draws.values[..., 0]) != 0)
    assert draws.statistics["acceptance_rate"].mean() == pytest.approx(moved, abs=1e-3)


@pytest.mark.parametrize("options", [{"counts": "70/100"}, {"simulate": "0.4/300,predictors=2"}])
def test_a_random_walk_shows_its_burn_in(options):
    draws = draws_of(mh.prepare, model_for(**options), proposal="random-walk")
    first = draws.values[..., 0]
    distance = np.abs(draws.warmup - first.mean()) / first.std()
    assert distance.shape == (4, 1000)
    assert distance[:, 0].mean() > 1.5 > distance[:, 500:].mean()


def test_a_random_walk_is_exact_beyond_one_rate():
    model = model_for(simulate="0.4/300,predictors=2")
    draws = draws_of(mh.prepare, model, LONG, proposal="random-walk")
    assert verdict_on(draws, model).verdict == "agrees"
    assert 0.15 < draws.statistics["acceptance_rate"].mean() < 0.35


def test_textbook_proposals_decline_a_regression():
    with pytest.raises(NotImplementedError, match="one rate"):
        mh.prepare(model_for(predictors="pronoun"), Settings(), proposal="uniform")


@pytest.mark.parametrize(
    "options",
    [
        {"predictors": "pronoun"},
        {"group": "genre"},
        {"group": "genre", "predictors": "pronoun"},
        {"simulate": "0.1/30,groups=6,predictors=1"},  # group_sd is often near 0
        {"simulate": "0.3/1500,predictors=6,correlation=0.9"},  # several blocks of binary rows
    ],
    ids=str,
)
def test_regressions_and_groups_are_exact(options):
    model = model_for(**options)
    result = verdict_on(draws_of(mh.prepare, model, LONG), model)
    assert result.verdict == "agrees", result.reason


@pytest.mark.parametrize("name", ["endometrial", "baseball", "cbpp", "seeds"])
def test_it_mixes_on_separated_and_funnel_shaped_real_data(data_folder, name):
    model = public_model(data_folder, name)
    result = verdict_on(draws_of(mh.prepare, model, LONG), model)
    assert result.verdict == "agrees", result.reason
    assert min(each.ess_bulk for each in result.parameters.values()) > LONG.draws / 2


def test_with_no_data_it_draws_a_mixed_model_from_its_prior():
    """Every sd then presses against its wall at 0."""
    terms = [("f", 3, ["intercept", "x", "y"]), ("g", 4, ["intercept"])]
    model = small_model(terms, priors=Priors(group_sd=Exponential(2), correlation=LKJ(2)))
    model = replace(model, successes=0 * model.trials, trials=0 * model.trials)
    values = draws_of(mh.prepare, model, LONG).values
    model.from_data_units(values)
    sds, correlations = (values[..., model.blocks[name]] for name in ("group_sd", "group_cor"))
    marginal = stats.beta(2.5, 2.5, -1, 2)  # of a correlation among three columns under LKJ(2)
    uniform = np.dstack([stats.expon(scale=0.5).cdf(sds), marginal.cdf(correlations)])
    for probability in (0.02, 0.5, 0.98):
        below = (uniform < probability).reshape(80, -1, 7).mean(axis=1)  # batch means
        assert np.all(abs(below.mean(axis=0) - probability) < 6 * stats.sem(below))


@pytest.mark.parametrize("name", MIXED_MODELS)
def test_it_matches_stan_on_published_mixed_models(data_folder, name):
    file, options = MIXED_MODELS[name]
    draws = draws_of(mh.prepare, model_for(data_folder / file, **options), Settings(cores=2))
    for values, (mean, sd) in zip(draws.values.T, MIXED_POSTERIORS[name], strict=False):
        ess = float(az.ess(values.T))
        assert ess > 600
        assert abs(values.mean() - mean) < sd * (0.03 + 5 / math.sqrt(ess))
        assert values.std() == pytest.approx(sd, rel=0.03 + 5 / math.sqrt(600))


def test_it_counts_the_gradients_of_warm_up_too():
    draws = draws_of(mh.prepare, model_for(group="genre"))
    assert draws.gradient_evaluations >= draws.statistics["n_steps"].sum() + 4 * 1000


def test_a_trajectory_that_overflows_is_rejected():
    """One group leaves its sd to the prior, and early trajectories fly off to NaN."""
    draws = draws_of(mh.prepare, small_model([("g", 1, ["intercept"])], predictors=1))
    assert draws.statistics["n_steps"].min() >= 1
    assert az.ess(draws.values[..., 2]) > 400


@given(models(), st.sampled_from([0, 1, 1e9]), st.sampled_from([1e-6, 1e6]))
def test_warm_up_survives_extreme_counts_and_priors(model, factor, width):
    priors = Priors(Cauchy(-50, width), Normal(0, width), model.priors.group_sd.rescaled(width))
    model = replace(model, successes=model.successes * factor, trials=model.trials * factor)
    small = model.dimension < 40 and len(model.trials) < 100
    settings = Settings(chains=1, warmup=80 if small else 0, draws=2)
    assert np.isfinite(draws_of(mh.prepare, replace(model, priors=priors), settings).values).all()
