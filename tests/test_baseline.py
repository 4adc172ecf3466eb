"""`--baseline`, the gate for a library's CI."""

import math
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import stats

import compare
from compare.judge.baseline import FALSE_FAILURE_RATE, Row, change_between, pair_labels
from compare.records.comparison import BackendResult, Error
from compare.records.run import RunRecord
from tests.commands import COMMAND, EXAMPLE, ROOT
from tests.jobs import write_sampler

COIN = {"counts": "70/100", "prior": "beta:4,4"}


def row(efficiency=0.1, verdict="agrees"):
    runs = [RunRecord(ess_per_gradient=efficiency, ess_per_gradient_error=0.1)]
    return Row("a", BackendResult(verdict=verdict, reason=""), runs)


def test_noise_of_the_stated_size_seldom_fails_and_a_fifth_does():
    noise = np.exp(np.random.default_rng().normal(0, math.hypot(0.1, 0.15), (2000, 2)))

    def failures(factor):
        return sum(
            change_between(None, row(a), row(b * factor), 1).efficiency_fell for a, b in noise
        )

    assert failures(1) <= stats.binom.isf(1e-9, len(noise), FALSE_FAILURE_RATE)
    assert failures(1 / 5) > 0.99 * len(noise)


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        ("agrees", "inconclusive", True),
        ("inconclusive", "failed", True),
        ("inconclusive", "inconclusive", False),
        ("disagrees", "agrees", False),
    ],
)
def test_only_a_worse_verdict_counts(before, after, worse):
    assert (
        change_between(None, row(verdict=before), row(verdict=after), 1).verdict_is_worse == worse
    )


@pytest.mark.parametrize(
    ("before", "after", "mcse", "has_grown"),
    [(0.2, 4.3, 0.02, True), (0.2, -0.5, 0.02, True), (0.2, 0.25, 0.02, False), (1, 4.3, 2, True)],
)
def test_an_error_that_grew_beyond_monte_carlo_error_is_a_regression(
    before, after, mcse, has_grown
):
    def build_row(sds):
        error = Error(parameter="logodds", statistic="mean", sds=sds, mcse=mcse)
        sizes = {"ess_bulk": 2500, "ess_tail": 2500, "runs": [RunRecord()]}
        return Row("a", BackendResult(verdict="disagrees", reason="", error=error, **sizes), [])

    assert change_between(None, build_row(before), build_row(after), 1).is_regression == has_grown
    assert not change_between(None, build_row(after), build_row(before), 1).is_regression


def test_only_a_usable_baseline_with_as_large_an_error_excuses_a_fault():
    def run(a, **options):
        write_sampler(f"return {{'pi': np.random.default_rng(seed).beta({a}, 34, shape)}}")
        return compare.run(**COIN, backends="mine.py", **options)

    crashed, slightly_biased = run(-1), run(71)
    assert (crashed.verdict, slightly_biased.verdict) == ("failed", "disagrees")
    assert run(71, seed=2, baseline=slightly_biased.folder).exit_status == 0
    assert run(74, baseline=crashed.folder).exit_status == 0
    for baseline, reason in ((crashed, "no usable baseline"), (slightly_biased, "error grew")):
        results = run(30, baseline=baseline.folder)
        assert results.exit_status == compare.load(results.folder).exit_status == 1
        assert reason in (results.folder / "report.md").read_text()


def test_other_data_with_the_same_totals_is_refused_and_another_row_order_is_not():
    data = pandas.DataFrame({"y": [0, 1, 1, 0, 1, 0], "x": [0.1, 0.7, 0.3, 0.2, 0.9, 0.8]})
    options = {"formula": "y ~ x", "backends": "mh", "repeats": 1}
    baseline = compare.run(data, **options).folder
    assert compare.run(data[::-1], **options, baseline=baseline).exit_status == 0
    for other in (data.assign(y=1 - data.y), data.assign(x=data.x + 1)):
        with pytest.raises(compare.InputError, match="other data or priors: data_hash="):
            compare.run(other, **options, baseline=baseline)


def test_backends_pair_across_folders_and_options():
    before, after = ["v1/a.py", "stan", "mh"], ["mh", "stan:metric=dense", "v2/a.py", "pymc"]
    assert pair_labels(before, after) == dict(zip(after, ["mh", "stan", "v1/a.py"], strict=False))
    assert pair_labels(["a.py", "b.py"], ["c.py"]) == {}


def test_stan_at_a_needlessly_small_step_fails_and_another_seed_does_not():
    options = {"predictors": "pronoun", "repeats": 1}
    first = compare.run(**options, backends="stan").folder
    for backend, fell in (("stan", False), ("stan:target_accept=0.999", True)):
        results = compare.run(**options, backends=backend, seed=2, baseline=first)
        (change,) = results.record.baseline.changes
        assert change.efficiency_fell == fell
    assert results.exit_status == 1
    assert "ESS per gradient fell" in (results.folder / "report.md").read_text()
    assert compare.load(results.folder).exit_status == 1


def test_seconds_never_fail_an_audit_but_a_new_fault_does():
    def audit(a, pause, **options):
        draws = f"np.random.default_rng(seed).beta({a}, 34, shape)"
        write_sampler(f"time.sleep({pause}); return {{'pi': {draws}}}")
        return compare.audit("mine.py", cases="coin", draws=1000, **options)

    first = audit(74, 0).folder
    assert audit(74, 0.05, baseline=first).exit_status == 0
    broken = audit(60, 0, baseline=first)
    assert (broken.exit_status, "to disagrees" in repr(broken)) == (1, True)
    assert audit(60, 0, baseline=broken.folder).exit_status == 0
    assert audit(-1, 0, baseline=audit(-1, 0).folder).exit_status == 1


@pytest.mark.parametrize(
    ("folder", "options", "cause"),
    [
        ("nowhere", {}, "give a results folder"),
        ("audit", {}, "is from audit"),
        ("run", {"counts": "71/100"}, "other data"),
        ("run", {"prior": "beta:1,1"}, "other data or priors"),
        ("run", {"warmup": 500}, "--warmup 1000"),
        ("run", {"backends": ["stan", "pymc"]}, "none of these backends"),
    ],
)
def test_a_baseline_that_cannot_be_compared_is_refused_before_sampling(folder, options, cause):
    same = {**COIN, "chains": 2, "draws": 40, "backends": "mh"}
    with pytest.raises(compare.InputError, match=cause):
        compare.run(**same | options, baseline=ROOT / "tests/stored" / folder)
    assert not Path("results").exists()


def test_the_docs_pytest_file_and_ci_step_pass_a_sampler_until_it_is_broken(tmp_path):
    page = (ROOT / "docs/ci.md").read_text()
    tests, step = (re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "yaml"))
    library = tmp_path / "library"
    library.mkdir()
    (library / "test_sampler.py").write_text(tests)
    sampler = Path(shutil.copy(EXAMPLE, library))
    git = "git -c user.name=test -c user.email=test@example.com"

    def shell(script):
        tool = f'sampler-compare() {{ {shlex.join(COMMAND)} "$@"; }}\n'
        return subprocess.run(["bash", "-ec", tool + script], cwd=library, check=False).returncode

    assert shell(f"git init -q; git add .; {git} commit -qm first; git tag v1") == 0
    assert (
        shell(f"{shlex.quote(sys.executable)} -m pytest -q -p no:benchmark -p no:hypothesispytest")
        == 0
    )
    script = textwrap.dedent(step.partition("run: |\n")[2])
    sampler.write_text(sampler.read_text() + "\nprepare = None\n")
    assert shell(script) == 1
    assert compare.load(tmp_path / "baseline").verdict == "agrees"
    (latest,) = (library / "results").iterdir()
    assert compare.load(latest).record.baseline.regressions
