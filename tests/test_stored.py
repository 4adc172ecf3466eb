"""Results directories that earlier releases wrote still open whole."""

import json
import re

import pytest

import compare
from tests.commands import ROOT, results_in

STORED = ROOT / "tests/stored"
FOLDERS = sorted(path.parent.name for path in STORED.glob("*/results.json"))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def test_every_verb_has_one():
    verbs = {results_in(STORED / name)["verb"] for name in FOLDERS}
    assert verbs == {"run", "check", "audit", "sweep", "estimate"}


@pytest.mark.parametrize("name", FOLDERS)
def test_every_stored_value_is_read_and_it_prints(name):
    results = compare.load(STORED / name)
    read = dict(leaves(json.loads(results.json())))
    assert [
        path for path, value in leaves(results_in(STORED / name)) if read.get(path) != value
    ] == []
    assert "|" in results._repr_markdown_()


@pytest.mark.parametrize(
    ("name", "verdict", "expected_line"),
    [
        ("run", "inconclusive", r"mh +inconclusive\b"),
        ("run-groups", "inconclusive", r"mh +inconclusive\b"),
        ("run-0.2.0", "inconclusive", r"mh +inconclusive\b"),
        ("check", "inconclusive", r"pi\.npy +inconclusive\b"),
        ("audit", "inconclusive", r"overall +inconclusive\b"),
        ("audit-0.2.0", "agrees", r"overall +agrees\b"),
        ("sweep", "inconclusive", r"mh, .*: inconclusive;"),
        ("estimate", None, r"maximum likelihood +0\.66"),
    ],
)
def test_stored_verdict_is_read_and_printed(name, verdict, expected_line):
    results = compare.load(STORED / name)
    assert results.verdict == verdict
    assert re.search(f"^{expected_line}", repr(results), re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "variable"),
    [("run", "pi"), ("check", "pi"), ("run-groups", "group_sd"), ("run-0.2.0", "intercept")],
)
def test_the_draws_are_those_that_were_summarised(name, variable):
    results = compare.load(STORED / name)
    ((label, row),) = results.backends.items()
    mean = float(results.draws(label).posterior[variable].mean())
    assert mean == pytest.approx(row.parameters[variable].mean)


def test_an_old_folder_serves_as_a_baseline():
    options = {"simulate": "0.4/60,predictors=1,groups=3", "chains": 2, "draws": 20, "repeats": 1}
    results = compare.run(**options, backends="mh", baseline=STORED / "run-groups")
    (change,) = results.record.baseline.changes
    assert change.before.ess_per_gradient > 0
    assert not change.counts_warmup


def test_audit_from_0_2_0_serves_as_a_baseline():
    baseline = STORED / "audit-0.2.0"
    results = compare.audit("mh", cases="coin", chains=2, draws=16, baseline=baseline)
    (change,) = results.record.baseline.changes
    assert change.before.verdict == "agrees"
