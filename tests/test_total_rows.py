"""Totals and subtotals are never counted as data, and real rows are not taken for them."""

import numpy as np
import pandas as pd
import pytest

import compare

COUNTS = {"outcome": "k", "trials": "n"}


def describe_rows(rows, header="ward,k,n", **options):
    frame = pd.DataFrame([row.split(",") for row in rows.split(";")], columns=header.split(","))
    return compare.describe(frame, **(options or COUNTS))


@pytest.mark.parametrize(
    ("rows", "first_total"),
    [
        ("a,2,9;b,3,8;Subtotal,5,17;c,1,7;d,6,11;Subtotal,7,18", 3),
        ("a,2,9;b,3,8;Sub-total,5,17;c,1,7;d,6,11;Sub-total,7,18;Grand total,12,35", 3),
        ("East total,5,17;a,2,9;b,3,8;West total,7,18;c,1,7;d,6,11", 1),
        ("a,2,9;b,3,8;c,1,7;d,6,11;All east,3,16;All west,9,19", 5),
        ("a,2,9;b,3,8;Subtotal,5,17;c,1,7;d,6,11", 3),
        ("a,2,9;Subtotal,2,9;c,1,7;d,6,11;Subtotal,7,18", 2),
        ("a,1,2;b,0,3;,1,5;c,1,4;d,2,2;,3,6", 3),
        ("a,2,9;b,3,8;Summe,5,17;c,1,7;d,6,11;Summe,7,18", 3),
        ("East,5,17;a,2,9;b,3,8;West,7,18;c,1,7;d,6,11;Gesamt,12,35", 1),
        ("a,2,9;b,NA,8;c,1,7;Total,3,24", 4),
        ("a,2,9;b,NA,8;c,1,7;d,2,5;Subtotal,5,29;e,1,7;f,6,11;Subtotal,7,18", 5),
    ],
)
def test_totals_are_refused_with_their_row(rows, first_total):
    with pytest.raises(compare.InputError, match=f"row {first_total} .*totals? of other rows"):
        describe_rows(rows)


def test_margins_of_a_cross_tabulation_are_refused():
    rows = "m,a,1,4;m,b,2,5;f,a,3,6;f,b,1,3;All,a,4,10;All,b,3,8"
    with pytest.raises(compare.InputError, match="row 5 and 1 more"):
        describe_rows(rows, "sex,ward,k,n")


def test_totals_of_frequencies_are_refused():
    rows = "a,1,4;a,0,5;b,1,6;b,0,3;Total,1,10;Total,0,8"
    with pytest.raises(compare.InputError, match="row 5 and 1 more"):
        describe_rows(rows, "ward,y,w", outcome="y", weights="w")


def test_total_as_a_real_level_counts_with_a_note():
    summary = describe_rows("total,3,20;partial,5,20;subtotal,4,20;total,6,20;partial,4,20")
    assert (summary.successes, summary.trials) == (22, 100)
    assert "row 1, ward is 'total'" in summary.notes[0]


@pytest.mark.parametrize("max_trials", [3, 30])
def test_chance_sums_are_not_refused(max_trials):
    rng = np.random.default_rng(max_trials)
    for _ in range(20):
        trials = rng.integers(1, max_trials + 1, 60)
        labels = rng.choice(["total knee", "partial knee", ""], 60)
        frame = pd.DataFrame({"kind": labels, "k": rng.binomial(trials, 0.2), "n": trials})
        assert compare.describe(frame, **COUNTS).trials == trials.sum()


def test_unused_column_of_lists_is_ignored():
    frame = pd.DataFrame({"k": [1, 2, 4], "n": [5, 6, 7], "tags": [["a"], [], ["b", "c"]]})
    frame.to_parquet("data.parquet")
    assert compare.describe("data.parquet", **COUNTS).trials == 18
