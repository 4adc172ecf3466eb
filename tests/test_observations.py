"""Outcomes, counts, groups and missing values."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import compare
from tests.problems import problem_of


def read(data, **options):
    problem = problem_of(data, raw=True, **options)
    return problem.model, problem.data


@pytest.mark.parametrize(
    ("cells", "success"),
    [
        (["1", "0", "1.0"], None),
        (["TRUE", "false", "T"], None),
        (["Yes", "n", " y "], None),
        (["0", "1", "0"], 0),
        (["no", "yes", "no"], "NO"),
        ([2, 1, 2], 2),
        (["PP", "NP", "pp"], "PP"),
        (["+", "-", "+"], "+"),
        (["re\u00e7u", "non", "rec\u0327u"], "re\u00e7u"),
    ],
)
def test_outcomes(cells, success):
    _, summary = read({"y": cells}, success=success)
    assert (summary.successes, summary.trials) == (2, 3)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"y": [1, 2, 1]}, {}, "holds '1' and '2'; say which counts with --success"),
        ({"y": ["NP", "PP"]}, {"success": "VP"}, "never holds 'VP'"),
        ({"y": ["a", "b", "b", "c"]}, {"success": "a"}, "row 4, column 'y', holds 'c'"),
        ({"y": [1, None, 0, "maybe"]}, {}, "row 4, column 'y', holds 'maybe'"),
        ({"a": [1, 0], "b": [0, 1], "x": [3, 4]}, {}, "--outcome one of 'a', 'b'$"),
        ({"survived": [1, 0]}, {"outcome": "survied"}, "did you mean 'survived'"),
        ({"y": [1, 0]}, {"outcome": "y", "group": "y"}, "is the outcome"),
        ({"y": [1, 2]}, {"outcome": "y", "trials": "y"}, "is the outcome"),
        ({"y": ["NA", ""], "g": ["a", "b"]}, {"outcome": "y"}, "no row"),
        ({"k": [1, 7], "n": [2, 5]}, {"trials": "n"}, "row 2 has 7 'k' of only 5 'n'"),
        ({"k": [1, 2], "n": [2, 2.5]}, {"trials": "n"}, "'2.5', which is not a count"),
        ({"k": [1, 2], "n": [2, -4]}, {"trials": "n"}, "'-4', which is not a count"),
        ({"k": [1, 2], "n": ["2", "\uff13"]}, {"trials": "n"}, "not a count"),
        ({"k": [1, 2], "n": ["20", "1.000"]}, {"trials": "n"}, "may mark thousands"),
        ({"k": [1], "n": [2]}, {"outcome": "k", "trials": "n", "success": 1}, "drop --success"),
        ({"cases": [1, 0, 1], "Trials": [10, 12, 14]}, {}, "--trials Trials if .* --outcome cases"),
        ({"p": [0.33], "n": [10]}, {"trials": "n"}, "is 3.3 successes"),
        ({"p": [0.33], "n": [1001]}, {"trials": "n"}, "more digits"),
        ({"pct": [10, 35], "n": [200, 80]}, {"trials": "n"}, "named like a proportion"),
        ({"outcome": ["died", "lived"], "smokes": [0, 1]}, {}, "one of 'smokes', 'outcome'"),
        ({"dose": [1, 2, 4], "k": [3, "x", 5], "n": [9] * 3}, {"trials": "n"}, "'dose', 'k'"),
        ({"p": ["25%"], "n": [8]}, {"outcome": "p", "trials": "n"}, "write 25% as 0.25"),
        ({"k": [0, 1, 5]}, {}, "row 3, .* --trials or --failures"),
        ({"y": ["1", "0", "y", "0"]}, {}, "row 3, column 'y', holds 'y'"),
    ],
)
def test_what_cannot_be_understood_is_named(data, options, message):
    with pytest.raises(compare.InputError, match=message):
        read(data, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shade,wet,yes,no low,yes,12,48 low,no,5,55 high,yes,20,40 high,no,3,57", "'yes', 'no'"),
        ("dose,male,ill,well 1,0,2,48 1,1,5,55 2,0,20,40 2,1,13,57", "'ill', 'well' may be counts"),
        ("site,treated,cured,seen a,1,4,9 b,1,5,8 c,0,2,7", "'cured', 'seen' may be counts"),
        ("sex,smokes,people m,yes,10 m,no,10 f,yes,30 f,no,30", "--weights people"),
        ("smokes,people,pct yes,10,25.5 no,30,74.5", "--weights people"),
        ("site,cases,controls a,1,40 b,0,52 c,0,35", "'controls' may say how many"),
        ("site,ill,flock a,1,40 b,0,52 c,0,35", "--trials flock"),
        ("y,m 1,40 0,52 0,35", "--trials m"),
        ("site,treated,cured a,yes,4/9 b,yes,5/8 c,no,2/7", "summary of many"),
        ("smokes,risk yes,0.31 no,0.12", "summary of many"),
    ],
)
def test_a_table_of_counts_is_not_read_as_rows(text, message):
    header, *rows = (line.split(",") for line in text.split())
    with pytest.raises(compare.InputError, match=message):
        read(pd.DataFrame(rows, columns=header))


def test_plain_rows_need_no_outcome():
    data = {"id": [1, 2, 3, 4], "age": [31, 45, 27, 52], "smokes": ["no", "yes", "no", "no"]}
    assert read(data)[1].event == "smokes = yes"


def test_failures():
    data = {"yes": [12, 5], "no": [48, 55], "total": [60, 60]}
    _, summary = read(data, outcome="yes", failures="no")
    assert (summary.successes, summary.trials) == (17, 120)
    for swapped, fix in (({"trials": "no"}, "--failures no"), ({"failures": "total"}, "--trials")):
        with pytest.raises(compare.InputError, match=f"give {fix}"):
            read(data, outcome="yes", **swapped)


@given(st.lists(st.tuples(st.integers(1, 49), st.integers(1, 49)), min_size=1, max_size=2))
def test_rounded_proportions_give_back_their_counts(pairs):
    data = {"p": [f"{k / (k + m):.2f}" for k, m in pairs], "n": [k + m for k, m in pairs]}
    _, summary = read(data, outcome="p", trials="n")
    assert summary.successes == sum(k for k, _ in pairs)


@pytest.mark.parametrize("size", ["12000", "12,000", "12 000", "12'000", "1.2e4", "12000.0"])
def test_counts_as_people_write_them(size):
    assert read({"k": [3], "n": [size]}, trials="n")[1].trials == 12_000


def test_only_rows_that_miss_a_used_value_are_dropped(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("y,g,note\n1,a,\nNA,a,x\n0,,x\n\n,,\n0,b,x\n,,x\n")
    _, summary = read(path, group="g")
    assert (summary.successes, summary.trials, summary.rows_dropped) == (1, 2, 3)
    assert summary.notes == ["Dropped 3 row(s) with a missing value in y (2), g (2)."]


def test_missing_values_in_a_lone_column_are_counted(tmp_path):
    outcomes = [1, 0, None, 1, None]
    pd.DataFrame({"y": outcomes}).to_csv(tmp_path / "data.csv", index=False)
    assert read(outcomes)[1].rows_dropped == read(tmp_path / "data.csv")[1].rows_dropped == 2


def test_a_stray_value_is_placed_by_its_line(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("Trial 7\ny,x\n1,2\n# a pause\nNA,3\n0,4\noops,5\n1,6\n")
    with pytest.raises(compare.InputError, match=r"\(line 7\), column 'y', holds 'oops'"):
        read(path, outcome="y")


@pytest.mark.parametrize("order", [1, -1])
def test_a_total_row_is_refused(order):
    frame = pd.DataFrame({"team": ["a", "b", "Total"], "k": [1, 2, 3], "n": [2, 5, 7]})
    with pytest.raises(compare.InputError, match=f"row {2 + order} is the total"):
        read(frame[::order], trials="n")


def test_a_total_row_with_no_label_is_refused():
    with pytest.raises(compare.InputError, match="row 3 is the total"):
        read({"team": ["a", "b", None], "k": [1, 2, 3], "n": [2, 5, 7]}, trials="n")


def test_genotypes_keep_their_letter_case():
    model, _ = read({"y": [1, 0, 1, 0], "g": ["AA", "Aa", "aa", "unknown"]}, outcome="y", group="g")
    assert set(model.group_labels) == {"AA", "Aa", "aa", "unknown"}


def test_a_row_that_may_be_a_total_is_noted():
    _, summary = read({"k": [1, 2, 3], "n": [2, 5, 7]}, trials="n")
    assert summary.trials == 14
    assert "row 3 is the sum of the others" in summary.notes[0]


def test_a_frequency_column_is_pointed_out():
    _, summary = read({"y": [1, 0], "Freq": [30, 70]}, outcome="y")
    assert summary.trials == 2
    assert "--weights Freq" in summary.notes[0]


def test_groups_sort_naturally_and_merge_spellings():
    labels = ["d10", "d2", "D2", "d2", "K\u00f6ln", "Ko\u0308ln", "aB", "Ab"]
    model, summary = read({"y": [1, 0, 1, 1, 0, 0, 1, 0], "g": labels}, group="g")
    assert model.group_labels == ("aB", "Ab", "d2", "d10", "K\u00f6ln")
    assert model.successes.tolist() == [1, 0, 2, 1, 0]
    assert model.trials.tolist() == [1, 1, 3, 1, 2]
    assert "'d2'" in summary.notes[0]


def test_a_group_for_each_row():
    model, _ = read({"k": [1, 4], "n": [5, 5]}, trials="n", group_by_row=True)
    assert model.group_labels == ("1", "2")
    assert model.successes.tolist() == [1, 4]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from("abc")), min_size=1, max_size=20))
def test_rows_trials_and_weights_give_one_model(rows):
    frame = pd.DataFrame(rows, columns=["y", "g"])
    totals = frame.groupby("g").y.agg(["sum", "count"])
    for model, _ in (
        read(frame, outcome="y", group="g"),
        read(totals, outcome="sum", trials="count", group="g"),
        read(frame.value_counts(), outcome="y", weights="count", group="g"),
    ):
        assert model.group_labels == tuple(totals.index)
        assert model.successes.tolist() == totals["sum"].tolist()
        assert model.trials.tolist() == totals["count"].tolist()
