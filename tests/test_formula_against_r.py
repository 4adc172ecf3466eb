"""Formulas and level orders, compared with R's own `model.matrix` and `sort`."""

import json
import os
import random
import subprocess
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import compare
from compare.inputs.draws.names import match_names
from compare.inputs.draws.parameters import parameters_of
from compare.inputs.model.formula.collation import sort_as_r
from compare.inputs.model.observations import read_observations
from compare.inputs.model.request import parse_request
from compare.inputs.tables import open_table
from tests.commands import ROOT
from tests.r.formulas import NATURALLY_SORTED, TEXT_LEVELS, build_table, generate_formulas

FORMULA_COUNT = 200
MIN_EQUAL_FRACTION = 0.6
# R sorts by code point in the C locale, and silently falls back to it if a locale is not installed.
ENGLISH_COLLATION = (
    'icuSetCollate(locale = "en_US"); '
    'stopifnot(capabilities("ICU"), l10n_info()$`UTF-8`, "a" < "B", "ER-" < "ER+")'
)


@dataclass(frozen=True)
class Mode:
    """One way to ask for a design, and the formulas to try in it."""

    formulas: list[str]
    priors_like: str | None = None
    package: str | None = None


MODES = {
    "default": Mode(generate_formulas(FORMULA_COUNT, 1, NATURALLY_SORTED)),
    "preset": Mode(generate_formulas(FORMULA_COUNT, 2, tuple(TEXT_LEVELS)), priors_like="brms"),
    "fit": Mode(generate_formulas(FORMULA_COUNT, 3, tuple(TEXT_LEVELS)), package="rstanarm"),
}


def run_r(rscript, code, lines, *arguments):
    process = subprocess.run(
        [rscript, "--vanilla", "-e", ENGLISH_COLLATION, "-e", code, *map(str, arguments)],
        input="".join(f"{line}\n" for line in lines),
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def compute_r_designs(rscript, path, formulas):
    """Return R's design for each of `formulas`, or None if R rejects it. R runs once."""
    script = f"source({json.dumps(str(ROOT / 'tests/r/model_matrix.R'))})"
    lines = run_r(rscript, script, [f"y ~ {formula}" for formula in formulas], path)
    return dict(zip(formulas, map(json.loads, lines), strict=True))


@pytest.fixture(scope="module")
def table_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("r") / "table.csv"
    build_table().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def r_designs(rscript, table_path):
    formulas = [formula for mode in MODES.values() for formula in mode.formulas]
    return compute_r_designs(rscript, table_path, formulas)


def is_coded_to_full_rank(problem):
    """Whether a note says that an interaction has formulaic's columns in place of R's."""
    return any("R gives it other columns" in note for note in problem.data.notes)


def find_difference(problem, design, compare_order):
    """Describe how `problem` differs from R's `design`, or return None."""
    model = problem.model
    # The model of one rate is summed over its rows.
    if model.trials.tolist() != ([sum(design["rows"])] if model.is_one_rate else design["rows"]):
        return f"keeps {len(model.trials)} rows, and R {len(design['rows'])}"
    offset, expected_offset = model.offset, np.array(design["offset"], float)
    if not np.allclose([] if offset is None else offset, expected_offset):
        return "has another offset"
    columns, r_columns = model.design(), np.array(design["columns"], float).T
    if is_coded_to_full_rank(problem):
        sizes = np.maximum(np.abs(columns).max(axis=0), 1e-300)
        fitted = columns / sizes @ np.linalg.lstsq(columns / sizes, r_columns)[0]
        is_spanned = np.abs(fitted - r_columns) <= 1e-6 * (1 + np.abs(r_columns).max(axis=0))
        return None if is_spanned.all() else "does not span R's columns"
    parameters = parameters_of(problem)
    matches = match_names(design["names"], parameters)
    if not len(matches) == len(parameters) == len(design["names"]):
        return f"has the columns {model.parameter_names}, and R {design['names']}"
    expected_columns = dict(zip(design["names"], r_columns.T, strict=True))
    for parameter, column in zip(parameters, columns.T, strict=True):
        if not np.allclose(column, expected_columns[matches[parameter.name]], 1e-8, 1e-9):
            return f"has other values in {parameter.name}"
    order = [matches[parameter.name] for parameter in parameters]
    if compare_order and order != design["names"]:
        return f"orders its columns as {model.parameter_names}, and R as {design['names']}"
    return None


def compare_with_r(table, formula, design, mode):
    """Return the outcome, or a description of the difference."""
    if design is None:
        return "invalid in R"
    options = {"formula": f"y | trials(row) ~ {formula}", "priors_like": mode.priors_like}
    try:
        request = parse_request(table, options, seed=1).with_fit_coding(package=mode.package)
        problem = read_observations(table, request)
    except compare.InputError:
        return "refused"
    if difference := find_difference(problem, design, compare_order=request.has_r_columns):
        return f"{formula} {difference}"
    return "full rank" if is_coded_to_full_rank(problem) else "equal"


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_generated_formulas_equal_r_or_are_refused(table_path, r_designs, mode):
    table = open_table(table_path)
    outcomes = Counter(
        compare_with_r(table, formula, r_designs[formula], mode) for formula in mode.formulas
    )
    assert outcomes.keys() - {"equal", "refused", "full rank", "invalid in R"} == set()
    assert outcomes["equal"] >= MIN_EQUAL_FRACTION * FORMULA_COUNT, outcomes


def test_levels_sort_as_in_r(rscript):
    rng = random.Random(0)
    alphabets = [
        [chr(code) for code in range(32, 127)],
        "aAbB01 _-+<.",
        "aAeEoOsSzZdlinéÉèêäÄåöÖøØæœßñçłđ",
        "aZ019<=>≤≥±°µ€£$%\u2013\u2212\u00d7λΩжЯ",
    ]
    labels = [
        "".join(rng.choices(alphabet, k=rng.randint(1, 4)))
        for alphabet in alphabets
        for _ in range(500)
    ]
    code = 'writeLines(sort(readLines(file("stdin"), encoding = "UTF-8")))'
    assert sort_as_r(labels) == run_r(rscript, code, labels)
