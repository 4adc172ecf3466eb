"""Formulas, the types of predictors, and the cautions about a design."""

import numpy as np
import pandas as pd
import pytest

import compare
from tests.problems import problem_of

DATA = pd.DataFrame(
    {
        "y": [1, 0, 0, 1],
        "x": [1.0, 2, 4, 8],
        "arm": ["b", "a", "a", "b"],
        "period": [10, 2, 2, 10],
        "At-Bats": [5, 6, 7, 9],
        "größe.cm": [3, 1, 4, 1],
        "size": pd.Categorical(["small", "large", "large", "small"], ["small", "none", "large"]),
    }
)


def design(predictors, data=DATA):
    model = problem_of(data, raw=True, outcome="y", predictors=predictors).model
    return dict(zip(model.predictor_names, model.predictors.T.tolist(), strict=True))


def notes(predictors, **columns):
    return " ".join(problem_of(columns, outcome="y", predictors=predictors).data.notes)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("~ x", {"x": [1, 2, 4, 8]}),
        ("1", {}),
        ("arm * x", {"arm[T.b]": [1, 0, 0, 1], "x": [1, 2, 4, 8], "arm[T.b]:x": [1, 0, 0, 8]}),
        (
            "(x + period)^2",
            {"x": [1, 2, 4, 8], "period": [10, 2, 2, 10], "x:period": [10, 4, 8, 80]},
        ),
        ("C(period)", {"C(period)[T.10]": [1, 0, 0, 1]}),
        ("as.factor(period)", {"C(period)[T.10]": [1, 0, 0, 1]}),
        ("size", {"size[T.large]": [0, 1, 1, 0]}),
        ("np.log2(x)", {"np.log2(x)": [0, 1, 2, 3]}),
        ("I(x**2)", {"I(x ** 2)": [1, 4, 16, 64]}),
        ("I(At-Bats**2)", {"I(`At-Bats` ** 2)": [25, 36, 49, 81]}),
        ("At-Bats + größe.cm", {"At-Bats": [5, 6, 7, 9], "größe.cm": [3, 1, 4, 1]}),
        ("Q('At-Bats')", {"At-Bats": [5, 6, 7, 9]}),
    ],
)
def test_formulas(formula, expected):
    assert design(formula) == expected


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "only the right-hand side"),
        (".", "name them"),
        ("x, arm", "not a formula"),
        ("x + x^2", r"I\(x\*\*2\)"),
        ("I(2)", "names no column"),
        ("peroid", "did you mean 'period'"),
        ("x + y", "is the outcome"),
        ("np.log(x - 1)", "row 1 gives .* no finite value"),
        ("wiggle(x)", "no function wiggle"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(compare.InputError, match=message):
        design(formula)


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", ".25"],
        ["1,234.5", "\u22122", "2.5e-1"],
        ["1234,5", "-2", "0,25"],
        ["1.234,5", "-2,00", "0,25"],
        ["1 234,5", "-2", ",25"],
    ],
)
def test_the_column_decides_what_a_comma_means(cells):
    assert design("x", {"y": [1, 0, 1], "x": cells}) == {"x": [1234.5, -2, 0.25]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "row 3, column 'x', holds 'about 3'"),
        (["1", "inf", "3"], "row 2, column 'x', holds 'inf'"),
        (["10%", "20%", "30%"], "not a plain number"),
        (["1,234", "2", "3"], "decimals or thousands"),
        (["1,5", "2.5", "3"], "use one mark"),
        (["01/02/2020", "02/02/2020", "03/02/2020"], "write every date as 2024-01-31"),
        (["5 Jan 2020", "Feb 6, 2020", "7-Mar-20"], "write every date as"),
        (["2020-01-05", "2020-01-06", "soon"], "row 3, column 'x', holds 'soon'"),
        (["2020-01-05", "2020-02-30", "2020-03-01"], "holds '2020-02-30'"),
    ],
)
def test_numbers_never_turn_into_categories(cells, message):
    with pytest.raises(compare.InputError, match=message):
        design("x", {"y": [1, 0, 1], "x": cells})


def test_dates_are_days():
    cells = ["1970-01-02", "1970-01-03T12:00", "1970-01-04 06:00:00+06:00"]
    assert design("x", {"y": [1, 0, 1], "x": cells}) == {"x": [1, 2.5, 3]}


def test_identifiers_too_long_for_a_float_stay_apart():
    ids = ["1234567890123456781", "1234567890123456782"]
    assert design("C(x)", {"y": [1, 0], "x": ids}) == {f"C(x)[T.{ids[1]}]": [0, 1]}
    assert len(design("C(x)", {"y": [1, 0, 1], "x": ["007", "07", "7"]})) == 2
    with pytest.raises(compare.InputError, match="more digits than a number holds"):
        design(f"I(x == {ids[0]})", {"y": [1, 0], "x": ids})


def test_rounding_error_is_no_variation():
    data = {"y": [1, 0, 1], "x": [0.3, 0.1 + 0.2, 0.3]}
    problem = problem_of(data, outcome="y", predictors="x")
    assert not problem.model.predictors.any()
    assert "'x' never varies" in problem.data.notes[0]


def test_a_scale_with_an_open_end_is_a_factor_and_is_noted():
    assert "read as a factor" in notes("kids", y=[0, 1] * 24, kids=["0", "1", "2+"] * 16)


def test_each_column_is_described():
    formula = "x + C(arm, contr.treatment('b'))"
    assert problem_of(DATA, outcome="y", predictors=formula).data.columns == {
        "y": "outcome",
        "x": "numeric",
        "arm": "factor with 2 levels, baseline b",
    }


def test_a_factor_of_identifiers_is_refused():
    with pytest.raises(compare.InputError, match="--group for a factor with many levels"):
        design("id", {"y": [0, 1] * 150, "id": [f"p{i}" for i in range(300)]})


def test_cautions():
    y, x = [0, 1, 0, 1, 0, 1], np.array([1, 2, 3, 4, 6, 5])
    assert notes("x", y=y, x=x) == ""
    assert "'x', 'z' are collinear" in notes("x + z", y=y, x=x, z=2 * x + 1)
    assert "'z' never varies" in notes("x + z", y=y, x=x, z=[3] * 6)
    assert "'x' predicts some outcomes perfectly" in notes("x", y=[0, 0, 0, 1, 1, 1], x=x)
    assert "every outcome is the same" in notes("x", y=[1] * 6, x=x)


def test_one_row_in_thousands_can_break_separation():
    x = np.arange(3000)
    assert "separation" in notes("x", y=x > 1500, x=x)
    assert notes("x", y=(x > 1500) | (x == 7), x=x) == ""
