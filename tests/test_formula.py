"""Formulas in the syntax of lme4 and brms: their variables, group terms, limits and safety."""

import re
import shlex
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from hypothesis import given, settings
from hypothesis import strategies as st

import compare
from compare.cli.main import status_of
from compare.inputs.model.formula.functions import FUNCTIONS
from tests.commands import ROOT
from tests.problems import problem_of

DATA = pd.DataFrame(
    {
        "y": [1, 0, 0, 1, 1, 0],
        "n": [3, 4, 5, 6, 7, 8],
        "x": [1.0, 2, 4, 8, 3, 5],
        "school": ["b", "a", "a", "b", "c", "c"],
        "class": [1, 1, 2, 1, 1, 2],
        "flag": ["TRUE", "FALSE", "TRUE", "TRUE", "FALSE", "FALSE"],
        "day": [f"1970-01-{day:02}" for day in (2, 3, 5, 9, 4, 6)],
    }
)
X = DATA.x.to_numpy()


def read(formula, data=DATA, **options):
    return problem_of(data, raw=True, formula=formula, **options).model


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("exp10(x)", 10**X),
        ("log(x, 2)", np.log2(X)),
        ("I(x^2 - 1)", X**2 - 1),
        ("{x / n}", X / DATA.n),
        ("scale(x)", (X - X.mean()) / X.std(ddof=1)),
        ("I(x - mean(x))", X - X.mean()),
        ("I(flag == True)", [1, 0, 1, 1, 0, 0]),
        ("I(flag != 'true')", [0, 1, 0, 0, 1, 1]),
        ("I(flag * x)", [1, 0, 4, 8, 0, 0]),
        ("I(x > 1 & n < 6)", [0, 1, 1, 0, 0, 0]),
        ("I(!(x > 2) | class == 2)", [1, 1, 1, 0, 0, 1]),
        ("I(school %in% c('a', 'c'))", [0, 1, 1, 0, 1, 1]),
        ("ifelse(x > 2, log2(x - 2), 0)", np.log2([1, 1, 2, 6, 1, 3])),
        ("I(x * 0.1 + x * 0.2 - x * 0.3)", np.zeros(6)),
        ("day", X),
        ("I(day >= '1970-01-05')", [0, 0, 1, 1, 0, 1]),
        ("relevel(factor(class), ref=2)", [1, 1, 0, 1, 1, 0]),
        ("relevel(flag, 2)", [0, 1, 0, 0, 1, 1]),
        ("factor(class, c(2, 1))", [1, 1, 0, 1, 1, 0]),
        ("as.numeric(school == 'a')", [0, 1, 1, 0, 0, 0]),
        ("as.integer(x / 2)", X // 2),
        ("I(n %% 3 + n %/% 3)", [1, 2, 3, 2, 3, 4]),
        ("x %in% n", X * DATA.n),
        ("C(flag, levels=[TRUE, FALSE])", [0, 1, 0, 0, 1, 1]),
    ],
)
def test_variables(variable, expected):
    (column,) = read(f"y ~ {variable}").predictors.T
    np.testing.assert_allclose(column, expected, rtol=1e-14)


def test_a_natural_spline_is_the_one_that_r_gives():
    in_r = [[0, 0, 0], [-0.1460066, 0.421497, -0.2497758], [0.2990129, 0.504761, -0.2694878]]
    np.testing.assert_allclose(read("y ~ splines::ns(x, 3)").predictors[:3], in_r, atol=1e-6)


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("x:n + x:flag", "x:n x:flag[T.TRUE]"),
        ("0 + x + x:flag", "x x:flag[FALSE] x:flag[TRUE]"),
        ("0 + flag + school", "flag[FALSE] flag[TRUE] school[T.b] school[T.c]"),
        ("0 + Intercept + flag", "flag[T.TRUE]"),
        ("n:I(x>2)", "n:I(x>2)[False] n:I(x>2)[True]"),
    ],
)
def test_a_preset_codes_factors_as_r_does(right, names):
    model = read(f"y ~ {right}", priors_like="brms")
    assert [name.replace(" ", "") for name in model.predictor_names] == names.split()


def test_a_preset_scales_before_it_drops_rows_as_r_does():
    data = DATA.assign(y=[1, 0, 0, None, 1, 0])
    model = read("y ~ scale(x)", data, priors_like="brms")
    np.testing.assert_allclose(model.predictors[:, 0], np.delete((X - X.mean()) / X.std(ddof=1), 3))


@pytest.mark.parametrize(("prior", "applied"), [(None, "normal:0,5"), ("cauchy:0,1",) * 2])
@pytest.mark.parametrize("data", [DATA, DATA.assign(Intercept=1)], ids=["reserved", "a column"])
def test_the_intercept_of_brms_is_one_more_slope(data, prior, applied):
    shared = {"data": data, "slope_prior": "normal:0,5"}
    ours = problem_of(formula="y ~ 0 + Intercept + x", priors_like="brms", prior=prior, **shared)
    raw = problem_of(formula="y ~ x", standardize=False, prior=applied, **shared)
    assert ours.data.priors == raw.data.priors
    assert ours.model.log_density([0.3, 0.2]) == pytest.approx(raw.model.log_density([0.3, 0.2]))


def test_group_terms_need_no_coefficient():
    problem = problem_of(DATA, formula="y ~ 0 + (1 | school) + (1 | class)", prior="normal:0,2")
    assert problem.model.parameter_names[:2] == ("group_sd[school]", "group_sd[class]")
    assert "--prior is not used" in problem.data.notes[-1]


@pytest.mark.parametrize("right", ["0 + n + (1 | school)", "n + (0 + x | n)"])
def test_numbered_items_or_studies_are_pointed_out(right):
    assert "write factor(n)" in " ".join(problem_of(DATA, formula=f"y ~ {right}").data.notes)


SUMMANDS = st.sampled_from(
    [
        *("x", "a", "b", "a:b", "a * x", "a / b", "x:b", "(a + b + x)**2", "log(x):a"),
        *("C(a, contr.sum)", "C(b, contr.poly)", "poly(x, 2)", "bs(x, df=4):b"),
    ]
)


@settings(max_examples=20)
@given(st.lists(SUMMANDS, min_size=1, max_size=3), st.sampled_from("01"))
def test_the_design_is_the_one_that_formulaic_builds_by_running_the_text(summands, intercept):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": 1, "x": rng.uniform(1, 2, 12), "a": [*"pqr"] * 4, "b": [*"uv"] * 6})
    right = " + ".join([intercept, *summands])
    model, expected = read(f"y ~ {right}", data), model_matrix(right, data, context={})
    expected = expected.drop(columns="Intercept", errors="ignore")
    assert model.predictor_names == tuple(expected.columns)
    np.testing.assert_allclose(model.predictors, expected, atol=1e-14)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + (1 | school)", {"outcome": "y", "predictors": "x", "group": "school"}),
        ("as.factor(y) ~ x", {"outcome": "y", "predictors": "x"}),
        ("y | trials(n) ~ 1", {"outcome": "y", "trials": "n"}),
        ("cbind(y, n - y) ~ x", {"outcome": "y", "trials": "n", "predictors": "x"}),
        ("y / n | weights(n) ~ x", {"outcome": "y", "trials": "n", "predictors": "x"}),
        ("cbind(y, n) ~ (1 | factor(class))", {"outcome": "y", "failures": "n", "group": "class"}),
        ("y | weights(n) ~ 1", {"outcome": "y", "weights": "n"}),
        ("flag == 'FALSE' ~ x", {"outcome": "flag", "success": False, "predictors": "x"}),
    ],
)
def test_a_formula_and_the_options_give_one_model(formula, options):
    written, chosen = problem_of(DATA, formula=formula), problem_of(DATA, **options)
    assert written.model.fingerprint == chosen.model.fingerprint
    if chosen.data.formula and "success" not in options:  # what is shown can be typed
        again = problem_of(DATA, formula=chosen.data.formula)
        assert again.model.fingerprint == chosen.model.fingerprint


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("(1 | school) + (1 | class)", [("school", 3, "intercept"), ("class", 2, "intercept")]),
        ("(1 | school/class)", [("school", 3, "intercept"), ("school:class", 5, "intercept")]),
        ("(x | school:class)", [("school:class", 5, "intercept", "x")]),
        ("(1 + x || school)", [("school", 3, "intercept"), ("school", 3, "x")]),
        ("(0 + flag | school)", [("school", 3, "flag[FALSE]", "flag[TRUE]")]),
        ("x + (x - 1|class) - 1", [("class", 2, "x")]),
    ],
)
def test_group_terms(right, terms):
    model = read(f"y ~ {right}")
    assert [(term.name, len(term.labels), *term.columns) for term in model.terms] == terms


def test_a_matrix_stands_for_its_columns():
    model = read("y ~ X", {"y": [0, 1, 1], "X": np.arange(6).reshape(3, 2)})
    assert model.predictors.tolist() == [[0, 1], [2, 3], [4, 5]]


def test_a_mixed_model_has_the_log_odds_that_its_formula_says():
    model = read("y ~ 0 + x + offset(log(n)) + (1 + x | school) + (1 | school:class)")
    values = np.random.default_rng(0).normal(size=model.dimension)
    at = dict(zip(model.parameter_names, values, strict=True))
    expected = [
        np.log(n)
        + (at["x"] + at[f"school[{school}, x]"]) * x
        + at[f"school[{school}]"]
        + at[f"school:class[{school}:{number}]"]
        for n, x, school, number in DATA[["n", "x", "school", "class"]].to_numpy()
    ]
    np.testing.assert_allclose(model.logodds(values), expected)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + (1 | school)", "needs an outcome"),
        ("y ~ x + (1 | school", "do not pair up"),
        ("y ~ 0", "no coefficient"),
        ("y ~ Intercept + x", "stands alone after a 0"),
        ("y ~ (0 + Intercept + flag | school)", "write 1 in its place"),
        ("y ~ relevel(factor(n), ref=4)", "ref='6' or ref='4'"),
        ("y ~ ns(class, 4)", "knots must differ"),
        ("y | se(x) ~ 1", "cannot take 'se"),
        ("cbind(y, y - n) ~ 1", "row 1 gives y - n = -2, which is not a count"),
        ("y ~ x * (1 | school)", "outside a group term"),
        ("y ~ (1 | ID | school)", "not a group term"),
        ("y ~ (1 | school) + (x | school)", "varies by school in two terms"),
        ("y ~ x:offset(n)", "in no interaction"),
        ("y ~ offset(exp(x))", "row 4 has an offset of 2980.96"),
        ("y ~ s(x)", "no function s"),
        ("y ~ scale(x) + scale(x)**2", r"I\(scale\(x\)\*\*2\)"),
        ("y ~ log(x)^2", r"I\(log\(x\)\*\*2\)"),
        ("y ~ x + x:x", r"I\(x\*\*2\)"),
        ("y ~ x / 10", "arithmetic inside I"),
        ("y ~ x - n", "n is not one"),
        ("y ~ C(school, levels=['b', 'a'])", "leaves out 'c'"),
        ("y ~ I(school == 'd')", "names a level 'd'"),
        ("y ~ I(log(x - 2) > 0)", "row 1 gives .* no finite value"),
        ("y ~ C(school, contr.poly(scores=[1, 2]))", "cannot be worked out"),
        ("y ~ poly(class, 2)", "less than the number of distinct values"),
        ("y ~ I(x * 1e200)", "change its units"),
        ("y ~ I(x * 1e-200)", "change its units"),
    ],
)
def test_what_would_mislead_is_refused(formula, message):
    with pytest.raises(compare.InputError, match=message):
        read(formula)


@pytest.mark.parametrize(
    "place", ["y ~ {}", "{} ~ x", "y | trials({}) ~ 1", "y ~ ({} | class)", "y ~ (1 | {})"]
)
@pytest.mark.parametrize(
    "code", ["I(x + 0 * open('made', 'w').write('x'))", "np.save('made', x)", "x.to_csv('made')"]
)
def test_a_formula_runs_no_code(place, code):
    with pytest.raises(compare.InputError):
        read(place.format(code))
    assert not list(Path().iterdir())


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"x01+-*/:^|(),'`{}~ ", "school", "C(", "I(", "log(", "=="])))
def test_any_text_is_a_model_or_a_refusal(tokens):
    try:
        model = read("y ~ " + "".join(tokens))
    except compare.InputError:
        return
    assert np.isfinite(model.design()).all()


def test_the_docs_list_only_functions_that_exist():
    table = (
        (ROOT / "docs/data.md").read_text().partition("| kind | functions |")[2].split("\n\n")[0]
    )
    assert set(re.findall(r"`(\w+)`", table)) - FUNCTIONS.keys() == {"factor"}


def test_the_worked_example_is_read_as_its_page_says(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    (command,) = re.findall(
        r"sampler-compare (.*--dry-run)", Path("docs/mixed-models.md").read_text()
    )
    assert status_of(shlex.split(command)) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for fact in (
        "correct = 1",
        "baseline neutral",
        "24 groups by subject; 16 groups by item",
        "LKJ",
    ):
        assert fact in shown


NUMBERS, FACTORS = ([f"{kind}{number}" for number in range(20)] for kind in "xf")


@pytest.fixture(scope="module")
def wide():
    rows = np.arange(20_000)
    columns = dict.fromkeys(NUMBERS, rows % 7) | dict.fromkeys(FACTORS, pd.Categorical(rows % 2))
    return pd.DataFrame({"y": rows % 2, "k": rows} | columns)


@pytest.mark.parametrize(
    "right",
    [
        "C(k // 2)",
        "C(k // 2, contr.poly)",
        "bs(k, df=2000)",
        "ns(k, df=2000)",
        "poly(k, 1e9)",
        f"({' + '.join(NUMBERS)})**5",
        " * ".join(NUMBERS),
        ":".join(FACTORS),
        f"({' + '.join(NUMBERS[:8])} | f0)",
        " + ".join(f"(1 | {name})" for name in FACTORS),
        "(x0 + x1 + x2 + x3 + x4 | I(k // 5))",
        "(" * 500 + "k" + ")" * 500,
    ],
    ids=lambda text: text[:24],
)
def test_a_formula_past_the_limits_is_refused_cheaply(wide, right):
    started = time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(compare.InputError, match="over the limit"):
            read(f"y ~ {right}", wide)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert time.process_time() - started < 10
