"""Public data sets, as their authors saved them, give their published counts."""

import pytest

import compare
from tests.known import MIXED_MODELS
from tests.problems import problem_of

PRONOUNS = {"outcome": "accusative", "trials": "tokens"}
FILES = [
    ("en_ewt-ud-train.conllu.gz", {"group": "genre"}, 3327, 12279, 5),
    ("pronouns.csv", {**PRONOUNS, "group": "genre"}, 3327, 12279, 5),
    ("pronouns-by-document.csv", {**PRONOUNS, "group": "document"}, 3327, 12279, 539),
    (
        "efron-morris-75-data.tsv",
        {"outcome": "Hits", "trials": "At-Bats", "group": "LastName"},
        215,
        810,
        18,
    ),
    ("rat-tumors.csv", {"outcome": "y", "trials": "K", "group_by_row": True}, 267, 1739, 71),
    ("wells.csv", {"outcome": "switch"}, 1737, 3020, 0),
    ("Endometrial.dat", {"outcome": "HG"}, 30, 79, 0),
    ("cbpp.csv", {"outcome": "incidence", "trials": "size", "group": "herd"}, 99, 842, 15),
    ("Contraception.csv", {"outcome": "use", "group": "district"}, 759, 1934, 60),
    ("dative.csv", {"outcome": "RealizationOfRecipient", "success": "PP"}, 849, 3263, 0),
    ("UCBAdmissions.csv", {"success": "Admitted", "weights": "Freq"}, 1755, 4526, 0),
    (
        "UCBadmit.csv",
        {"outcome": "admit", "trials": "applications", "group": "dept"},
        1755,
        4526,
        6,
    ),
    ("TitanicSurvival.csv", {}, 500, 1309, 0),
    ("titanic3.xlsx", {"outcome": "survived"}, 500, 1309, 0),
    ("bankloan.csv", {"predictors": "debit_carte_credit + education"}, 183, 700, 0),
    ("algae.txt", {}, 44, 274, 0),
    ("seeds.data.json", {"outcome": "n", "trials": "N", "predictors": "x1 * x2"}, 424, 831, 0),
    ("cookie_cats.csv.gz", {"outcome": "retention_7", "predictors": "version"}, 16781, 90189, 0),
]


@pytest.mark.parametrize(
    ("name", "options", "successes", "trials", "groups"), FILES, ids=[row[0] for row in FILES]
)
def test_counts(data_folder, name, options, successes, trials, groups):
    summary = problem_of(data_folder / name, **options).data
    assert (summary.successes, summary.trials, summary.groups) == (successes, trials, groups)
    assert summary.rows_dropped == 0


@pytest.mark.parametrize(
    ("name", "trials", "levels"),
    [
        ("toenail", 1908, [294]),
        ("salamander", 360, [60, 60]),
        ("immunization", 2159, [161, 1595]),
        ("dative-crossed", 2360, [38, 424]),
        ("contraception-slopes", 1934, [60]),
    ],
)
def test_mixed_models(data_folder, name, trials, levels):
    file, options = MIXED_MODELS[name]
    summary = problem_of(data_folder / file, **options).data
    assert (summary.trials, [term.levels for term in summary.terms]) == (trials, levels)


@pytest.mark.parametrize("name", ["TitanicSurvival.csv", "titanic3.xlsx"])
def test_missing_ages_are_dropped_and_counted(data_folder, name):
    summary = problem_of(data_folder / name, outcome="survived", predictors="age + sex").data
    assert (summary.successes, summary.trials, summary.rows_dropped) == (427, 1046, 263)
    assert summary.columns["age"] == "numeric"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("challenger_data.csv", {}, "line 26.*'Damage Incident', holds 'Challenger Accident'"),
        ("dative.csv", {"outcome": "RealizationOfRecipient"}, "'NP' and 'PP'.*--success"),
        ("cookie_cats.csv.gz", {}, "--outcome one of 'retention_1', 'retention_7'"),
    ],
)
def test_messages(data_folder, name, options, message):
    with pytest.raises(compare.InputError, match=message):
        compare.describe(data_folder / name, **options)


def test_challenger_once_it_is_fixed(data_folder, tmp_path):
    text = (data_folder / "challenger_data.csv").read_text()
    (tmp_path / "fixed.csv").write_text(text.replace("Challenger Accident", "NA"))
    summary = compare.describe(tmp_path / "fixed.csv", outcome="Damage Incident")
    assert (summary.successes, summary.trials, summary.rows_dropped) == (7, 23, 2)


@pytest.mark.parametrize(
    ("name", "outcome", "predictors", "note"),
    [
        ("wells.csv", "switch", "dist + dist100", "'dist', 'dist100' are collinear"),
        ("Endometrial.dat", "HG", "NV + PI + EH", "separation: 'NV' predicts"),
    ],
)
def test_cautions(data_folder, name, outcome, predictors, note):
    (found,) = problem_of(data_folder / name, outcome=outcome, predictors=predictors).data.notes
    assert note in found
