from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from backends.contract import ContractError, checked_draws, logodds_of
from backends.model import GroupTerm, Model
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
from tests.models import small_model
from tests.trials import model_for

COEFFICIENT_PRIORS = [Normal(1, 2), StudentT(3, 0.5, 2), Cauchy(-1, 2.5), Flat()]
SD_PRIORS = [HalfNormal(2), HalfStudentT(3, 2.5), HalfCauchy(0.5), Exponential(3)]
COLUMNS = [("intercept",), ("x",), ("intercept", "x"), ("intercept", "x", "y", "z")]


@st.composite
def models(draw):
    coefficient = st.sampled_from(COEFFICIENT_PRIORS)
    priors = Priors(
        draw(coefficient),
        draw(coefficient),
        draw(st.sampled_from(SD_PRIORS)),
        LKJ(draw(st.sampled_from([0.5, 1, 3]))),
        (("b", draw(coefficient)),),
    )
    columns = draw(st.lists(st.sampled_from(COLUMNS), max_size=2))
    predictors = draw(st.integers(0, 3))
    return small_model(
        terms=[(name, 3, each) for name, each in zip(("subject", "item"), columns, strict=False)],
        predictors=predictors,
        rows=12,
        offset=draw(st.booleans()),
        has_intercept=draw(st.booleans()) or not (predictors or columns),
        priors=priors,
        seed=draw(st.integers(0, 10**6)),
    )


def points_of(model, count):
    return np.random.default_rng(0).normal(0, 0.7, (count, model.dimension))


def differences(function, x, step=1e-5):
    steps = step * np.eye(len(x))
    return (function(x + steps) - function(x - steps)) / (2 * step)


@given(models())
def test_merging_or_expanding_rows_leaves_the_density_alone(model):
    x = points_of(model, 1)[0]
    merged = model.expanded().collapsed()
    for other in (model.collapsed(), model.expanded(), merged):
        assert other.log_density(x) == pytest.approx(model.log_density(x))
    assert len(merged.trials) <= len(model.trials)


def scipy_density(model, values):
    """The model as it is stated, on the parameters themselves."""
    by_name = dict(zip(model.parameter_names, values, strict=True))
    priors = [model.priors.intercept] if model.has_intercept else []
    priors += [
        dict(model.priors.by_name).get(n, model.priors.slopes) for n in model.predictor_names
    ]
    total = sum(prior.log_density(value) for prior, value in zip(priors, values, strict=False))
    logodds = model.design() @ values[: len(priors)] + (0 if model.offset is None else model.offset)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        sds, matrix = values[blocks.sds], np.eye(len(term.columns))
        for (i, first), (j, second) in combinations(enumerate(term.columns), 2):
            matrix[i, j] = matrix[j, i] = by_name[f"group_cor[{term.name}, {first}, {second}]"]
        u = values[blocks.effects].reshape(term.shape)
        total += model.priors.group_sd.log_density(sds).sum()
        total += (model.priors.correlation.eta - 1) * np.linalg.slogdet(matrix)[1]
        total += stats.multivariate_normal(cov=matrix * np.outer(sds, sds)).logpdf(u).sum()
        logodds += (term.design * u[term.level]).sum(axis=1)
    return total + stats.binom.logpmf(model.successes, model.trials, special.expit(logodds)).sum()


@given(models())
def test_the_density_is_the_stated_model_with_its_jacobian(model):
    def stated(x):
        jacobian = np.linalg.slogdet(differences(model.constrain, x))[1]
        return scipy_density(model, model.constrain(x)) + jacobian

    a, b = points_of(model, 2)
    ours = model.log_density(a) - model.log_density(b)
    assert ours == pytest.approx(stated(a) - stated(b), abs=1e-5)


@given(models())
def test_the_gradient_is_that_of_the_density(model):
    points = points_of(model, 3)
    values, gradients = model.log_density_and_gradient(points)
    assert values == pytest.approx(model.log_density(points))
    assert gradients[1] == pytest.approx(differences(model.log_density, points[1]), abs=1e-5)
    value, gradient = model.log_density_and_gradient(points[2])
    assert [value, *gradient] == pytest.approx([values[2], *gradients[2]])


@given(models())
def test_each_transform_has_its_inverse_and_keeps_the_log_odds(model):
    x = points_of(model, 3)
    values = model.constrain(x)
    assert model.unconstrain(values) == pytest.approx(x)
    assert model.unconstrain(values[0]) == pytest.approx(x[0])
    in_data_units = values.copy()
    model.to_data_units(in_data_units)
    raw = replace(
        model,
        predictors=model.predictors * model.scales + model.centers,
        terms=tuple(replace(term, design=term.design * term.scales) for term in model.terms),
    )
    assert raw.logodds(in_data_units) == pytest.approx(model.logodds(values))
    model.from_data_units(in_data_units)
    assert in_data_units == pytest.approx(values)


def test_a_wider_model_names_its_terms_and_has_no_single_group():
    model = small_model([("subject", 2, ["intercept", "x"]), ("item", 1, ["intercept"])], 1)
    assert model.parameter_names == (
        *("intercept", "a", "group_sd[subject]", "group_sd[subject, x]", "group_sd[item]"),
        "group_cor[subject, intercept, x]",
        *("subject[s0]", "subject[s0, x]", "subject[s1]", "subject[s1, x]", "item[i0]"),
    )
    with pytest.raises(NotImplementedError, match="one random intercept"):
        model.group  # noqa: B018


def test_a_beta_prior_carries_its_jacobian():
    model = Model.from_counts(2, 10, Priors(Beta(3, 4)))
    pi = np.array([0.1, 0.6])
    expected = np.diff(stats.beta.logpdf(pi, 5, 12) + np.log(pi * (1 - pi)))
    assert np.diff([model.log_density([z]) for z in special.logit(pi)]) == pytest.approx(expected)


def test_names_that_are_taken_stay_apart():
    model = replace(
        Model.from_counts(1, 2),
        predictor_names=("intercept", "a"),
        terms=(GroupTerm.random_intercept("g", ("a", "group_sd", "b"), np.zeros(1, int)),),
    )
    assert model.parameter_names == (
        *("intercept", "slopes[intercept]", "a", "group_sd"),
        *("group_effects[a]", "group_effects[group_sd]", "b"),
    )


def test_simulation_follows_the_rate_at_any_size():
    model = model_for(simulate="0.7/1e12")
    assert abs(model.successes[0] - 0.7e12) < 6 * np.sqrt(0.21e12)


def test_draws_come_back_thinned_and_in_the_datas_units():
    model = replace(
        model_for(simulate="0.3/20,predictors=1,groups=2"),
        centers=np.array([10.0]),
        scales=np.array([4.0]),
    )
    x = np.tile([1.0, 2.0, np.log(3.0), 1.0, -1.0], (2, 21, 1))
    draws = checked_draws({"x": x, "n_steps": np.ones((2, 21))}, model, Settings(2, 0, 21, thin=2))
    assert draws.values.shape == (2, 10, 5)
    assert draws.values[0, 0] == pytest.approx([1 - 0.5 * 10, 0.5, 3.0, 3.0, -3.0])
    assert np.all(draws.statistics["n_steps"] == 2)


@pytest.mark.parametrize("rate", [0.4, [0.3, 0.5], np.full((2, 10), 0.4)])
def test_an_acceptance_rate_is_for_the_run_each_chain_or_each_draw(rate):
    output = {"logodds": np.zeros((2, 10)), "acceptance_rate": rate}
    draws = checked_draws(output, Model.from_counts(1, 2), Settings(2, 0, 10))
    assert draws.statistics["acceptance_rate"].mean() == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        (np.zeros((2, 10)), "return a dict"),
        ({"theta": np.zeros((2, 10))}, "logodds or pi"),
        ({"logodds": np.zeros((10, 2))}, r"must be \(2, 10\)"),
        ({"logodds": np.full((2, 10), np.inf)}, "20 NaN or infinite"),
        ({"pi": np.full((2, 10), 1.5)}, "outside 0 to 1"),
        ({"pi": np.full((2, 10), 0.4), "logodds": np.zeros((2, 10))}, "not the inverse logit"),
    ],
)
def test_output_that_breaks_the_contract_is_named(output, complaint):
    with pytest.raises(ContractError, match=complaint):
        checked_draws(output, Model.from_counts(1, 2), Settings(2, 0, 10))


def test_a_rate_rounded_to_one_is_not_infinite():
    logodds, marks = logodds_of(np.array([0.5, 0.9999, 1.0]))
    assert logodds == pytest.approx([0, np.log(9999), np.log(20_000)])
    assert marks["rounded"].tolist() == [0, 0, 1]
