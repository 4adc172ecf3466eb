"""What the names in a fit show about how its program built the design."""

import numpy as np
import pandas as pd
import pytest

import compare
from backends import mh
from backends.model import inv_logit
from tests.fits import constants, read
from tests.trials import draws_of, model_for

ROW_COUNT = 120
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "x": RNG.normal(size=ROW_COUNT).round(2),
        "k": np.resize([0, 1, 2], ROW_COUNT),
        "period": np.resize([1, 2, 3, 4], ROW_COUNT),
        "edu": np.resize(["hs", "", "uni", "hs", "uni"], ROW_COUNT),
        "answer": np.resize(["no", "?", "yes", "NA", "", "yes"], ROW_COUNT),
        "sex": np.resize(["male", "Male", "female", "female"], ROW_COUNT),
        "band": np.resize(["65+", "<18", "18-24"], ROW_COUNT),
        "pond": np.resize(["P1_n", "P10_n", "P2_n"], ROW_COUNT),
        "smoker": np.resize([0, 1], ROW_COUNT),
        "cigs": np.resize(["NA", "5", "NA", "20", "3", "8"], ROW_COUNT),
    }
).assign(
    late=lambda frame: (frame.k == 2) * 1,
    y=lambda frame: (RNG.random(ROW_COUNT) < inv_logit(frame.k - 1 + 2 * (frame.edu == ""))) * 1,
)


@pytest.fixture
def data_path(tmp_path):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture
def read_names(data_path):
    def read_constant_draws(right_side, names, **options):
        return read(constants(names), data=data_path, formula=f"y ~ {right_side}", **options)

    return read_constant_draws


@pytest.mark.parametrize(
    ("right_side", "names", "row_count"),
    [
        ("edu", ["(Intercept)", "eduhs", "eduuni"], 120),
        ("edu", ["(Intercept)", "eduuni"], 96),
        ("edu", ["(Intercept)", "eduhs"], 96),
        ("edu", ["b_Intercept", "b_edu", "b_eduhs"], 120),
        ("ordered(edu)", ["(Intercept)", "ordered(edu).L", "ordered(edu).Q"], 120),
        ("answer", ["(Intercept)", "answer?", "answerno", "answeryes"], 100),
        ("answer", ["(Intercept)", "answerno", "answeryes"], 80),
        ("edu + answer", ["(Intercept)", "eduhs", "eduuni", "answeryes"], 60),
        ("sex", ["(Intercept)", "sexmale", "sexMale"], 120),
        ("I(edu == '')", ["(Intercept)", 'I(edu == "")TRUE'], 120),
        (
            "(1 | edu)",
            [
                *("(Intercept)", "Sigma[edu:(Intercept),(Intercept)]"),
                *(f"b[(Intercept) edu:{level}]" for level in ("", "hs", "uni")),
            ],
            120,
        ),
    ],
)
def test_names_show_which_cells_r_kept_as_levels(read_names, right_side, names, row_count):
    reading = read_names(right_side, names)
    assert [
        reading.match.variables[name] for name in reading.problem.model.parameter_names
    ] == names
    assert reading.problem.data.rows == row_count


@pytest.mark.parametrize(
    ("names", "row_count"),
    [
        (["(Intercept)", "ifelse(smoker == 1, cigs, 0)"], 120),
        (["b_Intercept", "b_ifelsesmokerEQEQ1cigs0"], 80),
    ],
)
def test_brms_drops_rows_that_miss_any_column(read_names, names, row_count):
    reading = read_names("ifelse(smoker == 1, cigs, 0)", names)
    assert (len(reading.match.variables), reading.problem.data.rows) == (2, row_count)


def test_bambi_treats_logical_as_number_and_scales_complete_rows(read_names):
    model = read_names(
        "I(k > 0):x + center(period) + cigs", ["Intercept"], standardize=False
    ).problem.model
    columns = dict(zip(model.predictor_names, model.predictors.T, strict=True))
    assert "I(k > 0):x" in columns
    assert np.average(columns["center(period)"], weights=model.trials) == pytest.approx(0)


def test_r_names_imply_r_level_order_without_preset(read_names):
    problem = read_names("ordered(band)", ["(Intercept)", "band.L", "band.Q"]).problem
    assert problem.coefficients[0].parts[0].levels == ("<18", "18-24", "65+")


def test_alphabetical_level_order_puts_punctuation_before_digits(read_names):
    names, options = ["u[1]", "u[2]", "u[3]"], {"level_order": "alphabetical"}
    variables = read_names("(1 | pond)", names, rename="u=pond", **options).match.variables
    assert [variables[label] for label in ("P1_n", "P10_n", "P2_n")] == names


@pytest.mark.parametrize(
    ("right_side", "parameter", "name"),
    [
        ("C(factor(k), contr.treatment(3))", "[T.1]", "C(factor(k), contr.treatment(3))2"),
        ("C(k, contr.treatment(3))", "[T.2]", "k3"),
        ("cut(x, c(-9, .50, 9))", "[T.(0.5,9]]", "cut(x, c(-9, 0.5, 9))(0.5,9]"),
        ("cut(x, c(-9, 0, 9))", "[T.(0,9]]", "b_cutxcM90909"),
        ("interaction(k, x > 0)", "[T.2.TRUE]", "b_interactionkx>02.TRUE"),
        ("is.na(cigs)", "is.na(cigs)", "b_is.nacigsTRUE"),
        ("I(k %in% 1:2)", "2))", "I(k %in% 1:2)TRUE"),
        ("I(x > 0):k", "[False]:k", "b_Ix>0FALSE:k"),
        ("factor(k * 1e5)", "[T.100000]", "factor(k * 1e+05)1e+05"),
    ],
)
def test_r_names_of_derived_variables(read_names, right_side, parameter, name):
    (matched_parameter,) = read_names(right_side, [name]).match.variables
    assert matched_parameter.endswith(parameter)


@pytest.mark.parametrize(
    ("right_side", "names", "dropped"),
    [
        ("factor(k) + late", ["(Intercept)", "factor(k)1", "factor(k)2"], ["late"]),
        ("late + factor(k)", ["(Intercept)", "late", "factor(k)1"], ["C(k)[T.2]"]),
        ("late * I(k == 0)", ["(Intercept)", "late", "I(k == 0)TRUE"], ["late:I(k == 0)[T.True]"]),
        ("factor(k) + late", ["(Intercept)", "factor(k)1", "factor(k)2", "late"], []),
    ],
)
def test_aliased_column_without_draws_is_dropped(read_names, right_side, names, dropped):
    reading = read_names(right_side, names, priors_like="rstanarm")
    assert len(reading.problem.model.parameter_names) == len(reading.match.variables) == len(names)
    notes = [note for note in reading.problem.data.notes if note.startswith("The fit dropped")]
    assert [note.split("'")[1] for note in notes] == dropped


@pytest.mark.parametrize(
    ("right_side", "names", "options"),
    [
        ("k + late", ["(Intercept)", "k"], {}),
        ("factor(k) + late", ["intercept", "k1", "k2"], {"only": "intercept"}),
        ("factor(k) + late", ["intercept", "k1", "k2", "gamma"], {}),
    ],
)
def test_column_is_kept_if_draws_may_be_partial(read_names, right_side, names, options):
    assert "late" in read_names(right_side, names, **options).problem.model.predictor_names


@pytest.mark.parametrize("template", ["period{}", "b_factorperiod{}"])
def test_names_that_fit_treatment_and_sum_contrasts_are_refused(read_names, template):
    names = [template.format(number) for number in (1, 2, 3)]
    with pytest.raises(compare.InputError, match=r"fit both treatment .* and sum contrasts"):
        read_names("factor(period)", names)
    for advised in ("relevel(period, ref='4')", "C(period, contr.sum)"):
        assert list(read_names(advised, names).match.variables.values()) == names


def test_bracketed_levels_are_not_positions(read_names):
    reading = read_names("factor(period)", [f"C(period)[{level}]" for level in (1, 2, 3)])
    assert "The baseline of period is '4'" in " ".join(reading.problem.data.notes)


def sample_with_names(names, right_side):
    data = DATA.assign(edu=DATA.edu.replace("", "none"))
    model = model_for(data, formula=f"y ~ {right_side}", priors_like="rstanarm")
    return dict(zip(names, np.moveaxis(draws_of(mh.prepare, model).values, -1, 0), strict=True))


@pytest.mark.parametrize(
    ("fitted", "described", "names", "advice"),
    [
        ("C(k, contr.sum)", "factor(k)", ["k1", "k2"], r"write C\(k, contr.sum\)"),
        ("I(edu == 'hs')", "I(edu == 'hs')", ['I(edu == "hs")TRUE'], "give blank cells"),
    ],
)
def test_coding_that_names_cannot_show_is_tried(data_path, fitted, described, names, advice):
    draws = sample_with_names(["(Intercept)", *names], fitted)
    with pytest.raises(AssertionError, match=f"but they (agree|show no fault) if .*{advice}"):
        compare.assert_agrees(draws, data_path, formula=f"y ~ {described}", priors_like="rstanarm")
