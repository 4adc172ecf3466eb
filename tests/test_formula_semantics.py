"""R's rules for operators, missing values and factors, with expected values that need no R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import compare
from compare.inputs.model.formula.collation import sort_as_r
from compare.inputs.model.formula.functions import FUNCTIONS
from tests.problems import problem_of

DATA = pd.DataFrame(
    {
        "y": [1, 0, 0, 1, 1, 0],
        "row": [1, 2, 3, 4, 5, 6],
        "age": [15, 27, 38, 44, 59, 60],
        "smoker": [0, 0, 1, 1, None, 1],
        "cigs": [None, None, 5, None, 20, 10],
        "k": [0, 1, 2, 0, 1, 2],
        "arm": ["b", "a", "a", "b", "a", None],
        "band": ["65+", "<18", "18-24", "65+", "<18", "18-24"],
    }
)


def read_design(right_side, data=DATA, **options):
    """Return the numbers of the rows that were kept, and the columns by name."""
    model = problem_of(data, raw=True, formula=f"y | trials(row) ~ {right_side}", **options).model
    columns = dict(zip(model.predictor_names, model.predictors.T.tolist(), strict=True))
    return model.trials.tolist(), columns


@pytest.mark.parametrize(
    ("variable", "name", "expected"),
    [
        ("I(2 * age %/% 10)", "I(2 * (age // 10))", [2, 4, 6, 8, 10, 12]),
        ("I(2 * age %% 10)", "I(2 * (age % 10))", [10, 14, 16, 8, 18, 0]),
        ("I(2 * age // 10)", "I(2 * age // 10)", [3, 5, 7, 8, 11, 12]),
        ("I(-age %/% 10)", "I(-age // 10)", [-2, -3, -4, -5, -6, -6]),
        ("I(1 + k %in% 1:2)", "I(1 + (k in seq(1, 2)))", [1, 2, 2, 1, 2, 2]),
        ("I(k %in% -1:0)", "I(k in seq(-1, 0))", [1, 0, 0, 1, 0, 0]),
        ("I(k %in% row)", "I(k in row)", [0, 1, 1, 0, 1, 1]),
        ("I(age * !k)", "I(age * (not k))", [15, 0, 0, 44, 0, 0]),
        ("I(-2^k)", "I(-2 ** k)", [-1, -2, -4, -1, -2, -4]),
        ("round(k + 0.35, 1)", "round(k + 0.35, 1)", [0.3, 1.4, 2.4, 0.3, 1.4, 2.4]),
    ],
)
def test_operator_precedence_and_printed_name(variable, name, expected):
    assert read_design(variable)[1] == read_design(name)[1] == {name: expected}


@pytest.mark.parametrize(
    ("variable", "rows", "expected"),
    [
        ("ifelse(smoker == 1, cigs, 0)", [1, 2, 3, 6], [0, 0, 5, 10]),
        ("I(smoker == 1 & cigs > 7)", [1, 2, 3, 6], [0, 0, 0, 1]),
        ("I(smoker == 1 | cigs > 7)", [3, 4, 5, 6], [1, 1, 1, 1]),
        ("I(cigs %in% c(5, 20))", [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 0]),
        ("I(!arm %in% 'a')", [1, 2, 3, 4, 5, 6], [1, 0, 0, 1, 0, 1]),
        ("I(arm == 'a')", [1, 2, 3, 4, 5], [0, 1, 1, 0, 1]),
        ("is.na(cigs)", [1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 0, 0]),
        ("ifelse(k > 0, age, NA)", [2, 3, 5, 6], [27, 38, 59, 60]),
        (
            "ifelse(is.na(cigs), max(cigs, na.rm=TRUE), k)",
            [1, 2, 3, 4, 5, 6],
            [20, 20, 2, 20, 1, 2],
        ),
        ("I(age - min(age)) + cigs - cigs", [3, 5, 6], [23, 44, 45]),
        ("cut(age, c(15, 40, 59))", [2, 3, 4, 5], [0, 0, 1, 1]),
    ],
)
def test_rows_are_dropped_by_evaluated_variables(variable, rows, expected):
    kept_rows, columns = read_design(variable)
    assert (kept_rows, *columns.values()) == (rows, expected)


def test_dropped_rows_are_counted_by_cause():
    data = problem_of(DATA, formula="y ~ ifelse(smoker == 1, cigs, 0) + cut(age, 1:3 * 20)").data
    assert data.rows_dropped == 3
    assert data.notes[0].endswith("in smoker (1), cigs (1), cut(age, seq(1, 3) * 20) (1).")


def test_outcome_expression_keeps_rows_that_it_can_evaluate():
    data = problem_of(DATA, formula="I(smoker == 1 & cigs > 7) ~ 1").data
    assert (data.successes, data.trials, data.rows_dropped) == (1, 4, 2)


@pytest.mark.parametrize(
    ("right_side", "levels"),
    [
        ("I(k > 0):age", ["[False]:age", "[True]:age"]),
        ("cut(age, 2)", ["[(15,37.5]]", "[(37.5,60]]"]),
        ("cut(age, c(-Inf, 38, Inf), right=FALSE)", ["[[-Inf,38)]", "[[38, Inf)]"]),
        ("cut(age, c(15, 40, 60, 99), include.lowest=TRUE)", ["[[15,40]]", "[(40,60]]"]),
        ("cut(age, c(0, 30, 99), labels=c('young', 'old'))", ["[young]", "[old]"]),
        ("interaction(arm, k > 0)", ["[b.FALSE]", "[a.TRUE]"]),
        ("ifelse(k > 0, 'Some', 'none')", ["[none]", "[Some]"]),
    ],
)
def test_level_names(right_side, levels):
    names = read_design(f"0 + {right_side}")[1]
    assert [name[name.index(")[") + 1 :] for name in names] == levels


@pytest.mark.parametrize(
    ("contrasts", "levels"),
    [("contr.treatment(3)", "12"), ("contr.treatment(3, 2)", "02"), ("contr.treatment('2')", "01")],
)
def test_treatment_contrasts_take_level_count_then_base_position(contrasts, levels):
    names = read_design(f"C(factor(k), {contrasts})")[1]
    assert [name[-2] for name in names] == list(levels)


def test_levels_sort_as_in_english_locale():
    labels = ["_a", "<18", "10mg", "18-24", "5mg", "a", "A", "é", "ER-", "ER+", "P1_n", "P10_n"]
    assert sort_as_r(reversed(labels)) == labels


def test_description_shows_baseline_and_order():
    def describe_band(variable):
        return compare.describe(DATA, formula=f"y ~ {variable}", priors_like="rstanarm").columns

    assert describe_band("band")["band"].endswith("baseline <18")
    assert describe_band("ordered(band)")["band"].endswith("in the order '<18', '18-24', '65+'")
    notes = compare.describe(DATA, formula="y ~ ordered(k + 1)").notes
    assert any(note.endswith("in the order '1', '2', '3'.") for note in notes)


def test_expression_takes_priority_over_column_of_same_name():
    frame = DATA.assign(**{"factor(k)": DATA.k, "k*age": 1, "log(dose)": DATA.age})
    assert list(read_design("factor(k)", frame)[1]) == ["C(k)[T.1]", "C(k)[T.2]"]
    assert list(read_design("k*age", frame)[1]) == ["k", "age", "k:age"]
    assert list(read_design("`factor(k)` + log(dose)", frame)[1]) == ["factor(k)", "log(dose)"]
    notes = problem_of(frame, formula="y ~ k*age + `factor(k)`").data.notes
    assert [note.split()[0] for note in notes if "evaluated from" in note] == ["k*age"]
    with pytest.raises(compare.InputError, match=r"as factor\(`factor\(k\)`\)"):
        read_design("factor(k)", frame.drop(columns="k"))


def test_two_text_columns_keep_genotypes_apart():
    frame = DATA.assign(mother=["AA", "Aa", "aa"] * 2, father=["AA", "aa", "AA", "aa", "Aa", "aa"])
    (column,) = read_design("I(mother == father)", frame)[1].values()
    np.testing.assert_array_equal(column, [1, 0, 0, 0, 1, 1])


@pytest.mark.parametrize(
    ("right_side", "message"),
    [
        ("C(factor(k), contr.treatment(2))", "for 2 levels, but the factor has 3"),
        ("C(factor(k), contr.sum) + cigs", "no complete row at '0'"),
        ("ifelse(is.na(cigs), mean(cigs), cigs)", "add na.rm=TRUE"),
        ("I(sqrt(cigs - 7))", "row 3 gives .* no finite value"),
        ("I(age * 1:2)", "not a number"),
        ("I(k %in% 1:1e9)", "over the limit"),
        ("cut(age, 1e9)", "over the limit"),
        ("cut(age, c(0, 40, 40, 99))", "breaks must be distinct"),
        ("I(0 < k < 2)", "join comparisons with &"),
        ("poly(age, row, degree=2)", "degree is given twice"),
        ("age + (0 + k)", "outside brackets"),
        ("age + k + -k", "two signs"),
        ("age + offset(k) - offset(k)", "does not remove an offset"),
    ],
)
def test_formula_that_r_reads_differently_is_refused(right_side, message):
    with pytest.raises(compare.InputError, match=message):
        read_design(right_side)


def test_term_can_be_removed_after_group_term():
    assert list(read_design("age * k + (1 | band) - age:k")[1]) == ["age", "k"]


KEYWORDS = st.sampled_from(["", "", "", "levels=", "base=", "labels=", "sep=", "na.rm=", "knots="])
OPERANDS = st.sampled_from(
    [
        *("age", "cigs", "arm", "k > 0", "factor(k)", "poly(age, 2)", "contr.sum", "Sum(3)"),
        *("2", "-1", "'a'", "TRUE", "NA", "Inf", "1:3", "c()", "c('a', 2)", "2 > 1"),
    ]
)


@settings(max_examples=150)
@given(
    st.sampled_from(["C", "cut", "interaction", "ifelse", "seq"])
    | st.sampled_from(list(FUNCTIONS)),
    st.lists(st.tuples(KEYWORDS, OPERANDS).map("".join), max_size=3),
    st.sampled_from(["{}", "I(age + {})", "I(arm %in% {})", "I({} == k)", "(1 | {})"]),
)
def test_any_call_gives_model_or_refusal(function, arguments, template):
    try:
        _, columns = read_design(template.format(f"{function}({', '.join(arguments)})"))
    except compare.InputError:
        return
    assert np.isfinite(list(columns.values())).all()
