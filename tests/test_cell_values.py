"""Which cells are missing, which labels are one level, and outcomes with a third value."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import compare
from compare.inputs.draws.files import read_draws
from compare.inputs.draws.names import match_names
from compare.inputs.draws.parameters import parameters_of
from tests.problems import problem_of

LABELS = ["NA", "EU", "null", "?", "-", None]
FRAME = pd.DataFrame({"y": [1, 0, 1, 1, 0, 1], "g": LABELS})


def write_stata(frame):
    frame.to_stata("data.dta", write_index=False)
    return "data.dta"


TYPED_SOURCES = {
    "data frame": lambda save: FRAME,
    "categorical": lambda save: FRAME.astype({"g": "category"}),
    "dict": lambda save: {"y": FRAME.y.tolist(), "g": LABELS},
    "arrow": lambda save: pa.table(FRAME),
    "parquet": lambda save: save(FRAME.to_parquet()),
    "json": lambda save: save(FRAME.to_json(orient="records")),
    "stata": lambda save: write_stata(FRAME.fillna("")),
}


@pytest.mark.parametrize("build_source", TYPED_SOURCES.values(), ids=TYPED_SOURCES)
def test_only_null_is_a_missing_label_in_a_typed_source(save, build_source):
    problem = problem_of(build_source(save), outcome="y", group="g", raw=True)
    assert set(problem.model.group_labels) == set(LABELS[:-1])
    assert (problem.data.successes, problem.data.trials, problem.data.rows_dropped) == (3, 5, 1)
    assert "'NA'" in problem.data.notes[-1]


def test_markers_are_missing_in_text(save):
    summary = compare.describe(save(FRAME.to_csv(index=False)), outcome="y", group="g")
    assert (summary.trials, summary.rows_dropped) == (1, 5)


def test_markers_among_numbers_are_missing_in_a_typed_source(save):
    """R's jsonlite writes "NA" in a numeric vector, and Parquet keeps NaN apart from null."""
    parquet.write_table(pa.table({"y": [1, 0, 1], "x": [-1e-9, np.nan, 2.5]}), "data.parquet")
    for source in ("data.parquet", save('{"y": [1, 0, 1], "x": [-1e-9, "NA", 2.5]}')):
        assert compare.describe(source, formula="y ~ x").rows_dropped == 1


@pytest.mark.parametrize("null", [None, np.nan, pd.NA, pd.NaT])
def test_every_python_null_is_missing_among_mixed_cells(null):
    data = {"y": [1, 0, 1, 0], "g": ["a", 2, null, "a"]}
    assert compare.describe(data, outcome="y", group="g").rows_dropped == 1


def test_marker_in_a_typed_outcome_is_refused():
    with pytest.raises(compare.InputError, match=r"row 3.*'NA'.*write null"):
        compare.describe({"y": ["yes", "no", "NA"]})


def test_na_may_be_the_success():
    summary = compare.describe({"y": ["NA", "EU", "NA"]}, success="NA")
    assert (summary.successes, summary.trials) == (2, 3)


@pytest.mark.parametrize(
    "spelling",
    [
        *("New\u00a0York", "New  York", "New\u202fYork", "New\u3000York", "New\tYork"),
        *("New \u200bYork", "\ufeffNew York", "New Yo\u00adrk", "New York\u200e \u2060"),
    ],
    ids=ascii,
)
def test_text_that_prints_alike_is_equal(save, spelling):
    path = save(f"y,{spelling},home\n1,{spelling},New York\n0,New York,Rome\n1,Rome,Rome\n")
    model = problem_of(path, outcome="y", group="New York", raw=True).model
    assert (model.group_labels, model.trials.tolist()) == (("New York", "Rome"), [2, 1])
    assert compare.describe(path, outcome=spelling, success=spelling).successes == 2
    assert compare.describe(path, formula="I(`New York` == home) ~ 1").successes == 2


def test_joiner_that_changes_the_glyphs_is_kept():
    labels = ["\u0645\u06cc\u200c\u0631\u0648\u0645", "\U0001f469\u200d\U0001f52c"]
    model = problem_of({"y": [1, 0], "g": labels}, group="g", raw=True).model
    assert set(model.group_labels) == set(labels)


def test_trailing_separator_adds_no_variable_to_draws(save):
    draws = read_draws(save("chain1,chain2,\n0.1,0.2,\n0.3,0.4,\n"))
    assert [variable.lengths for variable in draws.variables.values()] == [(2, 2)]


def test_draws_match_a_label_with_an_invisible_character():
    problem = problem_of({"y": [1, 0, 1], "g": ["a", "b\u200cc", "a"]}, formula="y ~ g")
    matches = match_names(["b_Intercept", "b_gb\u200cc"], parameters_of(problem))
    assert matches["g[T.bc]"] == "b_gb\u200cc"


@pytest.mark.parametrize(
    ("name", "cells", "success", "expected_successes"),
    [
        ("state", ["won", "lost", "drawn", "won", "Won"], "won", 3),
        ("final state", ["won", "lost", "drawn", "won", "won"], None, 3),
        ("state", ["yes", "no", "maybe", "Y", "no"], "yes", 2),
        ("state", ["yes", "no", "maybe", "Y", "no"], None, 2),
        ("state", ["1.0", "2.0", "3.0", "3.0", "1.0"], "3", 2),
        ("state", [0, 1, 2, 2, 0], None, 3),
    ],
)
def test_advice_for_a_third_outcome_keeps_every_row(name, cells, success, expected_successes):
    with pytest.raises(compare.InputError) as caught:
        compare.describe({name: cells}, outcome=name, success=success)
    assert "NA" not in str(caught.value)
    advised_outcome = re.search(r"I\(.*\)", str(caught.value))[0]
    summary = compare.describe({name: cells}, formula=f"{advised_outcome} ~ 1")
    assert (summary.successes, summary.trials) == (expected_successes, 5)
