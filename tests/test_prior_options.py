"""The priors that can be asked for, the scale they apply on, and improper posteriors."""

import numpy as np
import pandas as pd
import pytest

import compare
from backends.priors import LKJ, Cauchy, Exponential, Flat, HalfStudentT, Normal, Priors, StudentT
from compare.inputs.model.request import parse_request
from compare.report.description import Description
from tests.problems import problem_of

DATA = pd.DataFrame(
    {
        "k": [1, 2, 30, 2, 3, 1],
        "n": [4, 4, 80, 4, 4, 4],
        "age": [20.0, 30, 70, 25, 35, 60],
        "dose": ["5mg", "10mg", "20mg"] * 2,
        "g": [*"aabbcc"],
    }
)
LEFT = "k | trials(n) ~ "


def in_data_units(right, **options):
    """The centres, and each slope's prior."""
    model = problem_of(DATA, formula=LEFT + right, **options).model
    slopes = model.coefficient_priors[model.has_intercept :]
    return model.centers, [p.rescaled(1 / s) for p, s in zip(slopes, model.scales, strict=True)]


def test_priors_as_they_are_typed():
    options = {
        "prior": "Student-t(3, 0, 2.5)",
        "slope_prior": ["flat", "I(x == 1)=cauchy:0,2"],
        "group_prior": "halfstudent_t:3,2.5",
        "correlation_prior": "lkj:2",
    }
    assert parse_request(None, options, 1).priors == Priors(
        StudentT(3, 0, 2.5), Flat(), HalfStudentT(3, 2.5), LKJ(2), (("I(x == 1)", Cauchy(0, 2)),)
    )


def test_the_three_scales():
    mean = np.average(DATA.age, weights=DATA.n)
    sd = np.sqrt(np.average((DATA.age - mean) ** 2, weights=DATA.n))
    for options, center, sigma in (
        ({}, mean, 2.5 / sd),
        ({"scale": False}, mean, 2.5),
        ({"standardize": False}, 0, 2.5),
    ):
        centers, (slope,) = in_data_units("age", **options)
        assert (*centers, slope.scale) == pytest.approx((center, sigma))
    assert in_data_units("0 + age")[0] == 0


@pytest.mark.parametrize("scale", [True, False])
def test_scaling_leaves_the_model_as_it_is_in_the_datas_units(scale):
    formula = LEFT + "age + (1 + age | g)"
    scaled = problem_of(DATA, formula=formula, scale=scale).model
    raw = problem_of(DATA, formula=formula, standardize=False).model
    values = scaled.draw_from_prior(np.random.default_rng(0))
    expected = scaled.logodds(values)
    scaled.to_data_units(values)
    np.testing.assert_allclose(raw.logodds(values), expected)
    assert (scaled.terms[0].scales[1] != 1) == scale


def test_a_coefficients_prior_wins_over_its_terms_and_that_over_the_default():
    given = ["dose[T.20mg]=cauchy:0,1", "dose=normal:1,2", "student_t:3,0,1"]
    _, slopes = in_data_units("age + dose", slope_prior=given, scale=False)
    assert slopes == [StudentT(3, 0, 1), Normal(1, 2), Cauchy(0, 1)]


def test_rstanarm_counts_each_row_once_and_scales_only_its_own_priors():
    dummies = [DATA.dose == level for level in ("20mg", "5mg")]  # R's baseline is 10mg
    columns = pd.concat([DATA.age, *dummies], axis=1).astype(float)
    centers, slopes = in_data_units("age + dose", priors_like="rstanarm")
    np.testing.assert_allclose(centers, columns.mean())
    np.testing.assert_allclose([prior.scale for prior in slopes], 2.5 / columns.std())
    for given in ("age=normal:0,3", "normal:0,3"):
        _, slopes = in_data_units("age + dose", priors_like="rstanarm", slope_prior=given)
        assert slopes[0].scale == pytest.approx(3)
    model = problem_of(DATA, formula=LEFT + "(age || g)", priors_like="rstanarm").model
    assert model.priors.group_sd == Exponential(1)
    assert [term.scales.tolist() for term in model.terms] == [[1], [1]]


def test_the_description_has_every_term_and_prior():
    data = problem_of(DATA, formula=LEFT + "age + (age | g)", priors_like="brms").data
    assert data.priors == {
        "intercept": "Student-t(3, 0, 2.5), at the predictors' means",
        "age": "flat",
        "group_sd[g]": "half-Student-t(3, 2.5)",
        "group_sd[g, age]": "half-Student-t(3, 2.5)",
        "group_cor[g, intercept, age]": "LKJ(1)",
    }
    shown = Description.of(data)
    assert ["g", "intercept,", "age", "3"] in [line.split() for line in repr(shown).splitlines()]
    assert "| group_sd\\[g\\] " in shown._repr_markdown_()


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("age", {"slope_prior": "aeg=normal:0,1"}, "did you mean 'age'"),
        ("age", {"slope_prior": ["flat", "normal:0,1"]}, "twice"),
        ("age", {"slope_prior": "Intercept=flat"}, "--prior"),
        ("age", {"prior": "student_t:0,2.5"}, "write it as student_t:nu,mu,sigma$"),
        ("age", {"group_prior": "flat"}, "halfnormal:sigma or"),
        ("age", {"priors_like": "bambi"}, "'brms', 'rstanarm'"),
        ("age", {"priors_like": "brms", "standardize": False}, "drop --no-standardize"),
        ("(age | g)", {"priors_like": "rstanarm"}, "decov"),
        ("(0 + dose || g)", {"priors_like": "rstanarm"}, "decov"),
        ("I(0 * age)", {"priors_like": "rstanarm"}, "would leave it out"),
        ("dose:g", {"priors_like": "rstanarm"}, "without its main effects"),
        ("age + I(2 * age + 1)", {"slope_prior": "flat"}, "are collinear.*improper"),
        ("I(0 * age + 0.1)", {"priors_like": "brms"}, "never varies.*improper"),
    ],
)
def test_refusals(right, options, message):
    with pytest.raises(compare.InputError, match=message):
        problem_of(DATA, formula=LEFT + right, **options)


@pytest.mark.parametrize(("counts", "cause"), [("0/9", "the same"), ("0/0", "no observations")])
def test_a_flat_rate_needs_both_outcomes(counts, cause):
    assert problem_of(counts="1/9", prior="flat").model.is_one_rate
    with pytest.raises(compare.InputError, match=f"{cause}.*improper.*--prior normal"):
        problem_of(counts=counts, prior="flat")


def test_only_the_slope_that_separates_needs_a_proper_prior():
    data = {"y": [0, 1, 0, 1, 1, 1], "x": [1, 2, 3, 1, 2, 3], "z": [0, 0, 0, 0, 1, 1]}
    options = {"formula": "y ~ x + z", "priors_like": "brms"}
    with pytest.raises(compare.InputError, match=r"separation.*flat prior on 'z'"):
        problem_of(data, **options)
    for prior in ("normal:0,1", "student_t:3,0,1"):
        assert "separation" in problem_of(data, **options, slope_prior=f"z={prior}").data.notes[0]
    notes = problem_of(data, **options, slope_prior="z=cauchy:0,1").data.notes
    assert "'z' may have no mean" in notes[1]


def test_an_sd_that_nothing_bounds_is_refused():
    """With one observation a group, the posterior's tail is sd ** (flat slopes - 4)."""
    rng = np.random.default_rng(0)
    data = {"y": np.arange(60) % 2, **dict(zip("abc", rng.normal(size=(3, 60)), strict=True))}
    options = {"outcome": "y", "group_by_row": True, "priors_like": "brms"}
    problem_of(data, predictors="a + b", **options)
    problem_of(data, predictors="a + b + c", group_prior="exponential:1", **options)
    with pytest.raises(compare.InputError, match="bound its sd"):
        problem_of(data, predictors="a + b + c", **options)
