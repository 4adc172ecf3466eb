"""The main job through the command line and from Python."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import compare
from compare.cli.main import status_of
from compare.verbs.command import command_line
from tests.commands import BROKEN, EXAMPLE, UNRULY, results_in
from tests.default_run import run_default_command
from tests.known import PUBLIC_MODELS


def test_the_default_run_compares_four_real_samplers(tmp_path_factory):
    done, folder = run_default_command(tmp_path_factory.getbasetemp())
    results = results_in(folder)
    assert list(results["backends"]) == ["mh", "stan", "pymc", "pyro"]
    assert results["format"] == 1
    assert (
        results["data"].items() >= {"successes": 3327, "trials": 12279, "rows_dropped": 0}.items()
    )
    assert results["reference"]["log_evidence"] == pytest.approx(-7177.8013)
    exact = results["reference"]["parameters"]["pi"]
    for name, row in results["backends"].items():
        assert row["verdict"] == "agrees", row["reason"]
        assert re.search(rf"^{name} +agrees", done.stdout, re.MULTILINE)
        assert row["finding"]["p_value"] > 1e-6
        assert (
            abs(row["parameters"]["pi"]["mean"] - exact["mean"])
            < 6 * row["parameters"]["pi"]["mcse"]
        )
        assert list(row["seconds"]) == ["import", "compile", "sample"]
        assert row["ess_per_second"] == pytest.approx(row["ess_bulk"] / row["seconds"]["sample"])
        assert row["peak_memory_mb"] > 20
        assert 0 < row["ess_per_evaluation"] < 2
        assert row["beta"]["ks"] < 0.1
        stored = compare.load(folder).draws(name).posterior["pi"]
        assert stored.shape == (4, 1000)
        assert float(stored.mean()) == pytest.approx(row["parameters"]["pi"]["mean"])
    assert done.returncode == 0
    assert max(map(len, done.stdout.splitlines())) <= 80

    report = (folder / "report.md").read_text()
    assert "exact posterior" in report.split("\n\n")[1]
    assert all(
        text in report for text in ("specialised", "CC BY-SA", "Beta(3329, 8954)", "cmdstan")
    )
    pictures = re.findall(r"\]\((figures/\w+\.png)\)", report)
    assert len(pictures) >= 4
    assert all((folder / each).read_bytes().startswith(b"\x89PNG") for each in pictures)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--backend", "mh", "--draws", "50"], 3),
        (["--backend", "mh", "--backend", f"{BROKEN}:fault=prior-ignored"], 1),
    ],
)
def test_the_exit_status_and_json_follow_the_verdicts(arguments, status, capsys):
    command = ["run", "--counts", "5/10", "--prior", "beta:10,10", "--repeats", "1", *arguments]
    assert status_of([*command, "--json", "--out", "o"]) == status
    assert json.loads(capsys.readouterr().out) == results_in("o")


def test_the_reports_command_repeats_the_draws():
    first = compare.run(simulate="0.7/100", backends="mh:proposal=beta", thin=2, seed=5, repeats=3)
    status_of([*shlex.split(first.record.command)[1:], "--out", "again"])
    again, row = compare.load("again"), first.backends["mh:proposal=beta"]
    assert again.backends["mh:proposal=beta"].parameters == row.parameters
    assert again.draws("mh:proposal=beta", 2).posterior["pi"].shape == (4, 500)
    speeds = sorted(run.ess_per_second for run in row.runs)
    assert (row.ess_per_second_range[0], row.ess_per_second, row.ess_per_second_range[1]) == tuple(
        speeds
    )


def test_a_users_sampler_gets_more_seeds_until_a_small_shift_would_show():
    results = compare.run(counts="70/100", prior="beta:4,4", backends=UNRULY)
    (theirs,) = results.backends.values()
    assert theirs.detectable_sds <= 0.05
    assert len({run.seed for run in theirs.runs}) == len(theirs.runs) > 1
    assert "--repeats" not in results.record.command


def test_a_repeat_command_keeps_every_model_option():
    options = {
        "predictors": "pronoun",
        "scale": False,
        "slope_prior": {"pronoun[T.it]": "normal:0,1"},
    }
    words = shlex.split(command_line("run", [], options))[2:]
    assert words == [
        "--predictors",
        "pronoun",
        "--no-scale",
        "--slope-prior",
        "pronoun[T.it]=normal:0,1",
    ]


def test_a_function_and_a_file_share_a_table_and_see_each_observation():
    def exact(model, settings):
        assert model.trials.tolist() == [1.0] * 100
        shape = settings.chains, settings.draws
        return lambda seed: {"pi": np.random.default_rng(seed).beta(74, 34, shape)}

    outcomes = np.repeat([1, 0], [70, 30])
    results = compare.run(
        outcomes, prior="beta:4,4", collapse=False, backends=[exact, EXAMPLE], repeats=1
    )
    assert list(results.backends) == ["exact", EXAMPLE]
    assert all(row.finding.p_value > 1e-6 for row in results.backends.values())
    assert "| exact " in results._repr_markdown_()
    assert compare.load(results.folder).record == results.record


def test_the_units_of_a_predictor_do_not_change_the_answer():
    rng = np.random.default_rng(0)
    metres = rng.normal(1.7, 0.1, 200)
    tall = rng.random(200) < 1 / (1 + np.exp(-10 * (metres - 1.7)))
    one, other = (
        compare.run(pd.DataFrame({"y": tall, "x": x}), predictors="x", backends="mh").backends["mh"]
        for x in (metres, 1000 * metres)
    )
    for name, factor in (("x", 1000), ("intercept", 1)):
        mine, theirs = one.parameters[name], other.parameters[name]
        assert abs(mine.mean - factor * theirs.mean) < 6 * np.hypot(mine.mcse, factor * theirs.mcse)
    assert abs(one.parameters["x"].gap_sds) < 0.2


def test_a_report_on_500_groups_stays_short():
    results = compare.run(simulate="0.3/5000,groups=500", backends="mh")
    report = (results.folder / "report.md").read_text()
    assert len(report.splitlines()) < 130
    assert all(f"figures/{name}.png" in report for name in ("groups", "posterior"))
    assert len(pd.read_csv(results.folder / "parameters.csv")) == 2 * 502
    assert results.draws("mh").posterior["group_effects"].sel(group="g7").shape == (4, 1000)


def test_without_a_sound_reference_nothing_agrees():
    """Forty separated levels are more skew than importance sampling can follow."""
    table = pd.DataFrame({"level": [f"v{i}" for i in range(40)], "k": 0, "n": 30})
    results = compare.run(
        table, outcome="k", trials="n", predictors="level", slope_prior="normal:0,50",
        backends=["mh", "mh:target_accept=0.9"], draws=200, warmup=200,
    )  # fmt: skip
    assert results.exit_status == 3
    assert "Pareto k" in results.record.reference.doubt
    assert all("from a peer" in row.reason for row in results.backends.values())
    assert "is not accurate enough" in (results.folder / "report.md").read_text()


def test_centred_stan_is_denied_on_the_baseball_data(data_folder):
    file, options = PUBLIC_MODELS["baseball"]
    results = compare.run(
        data_folder / file, backends=["stan", "stan:centered=true"], repeats=20, **options
    )
    assert results.backends["stan"].verdict != "inconclusive"
    assert results.backends["stan"].finding.p_value > 1e-6
    assert results.backends["stan:centered=true"].verdict != "agrees"


def test_users_text_stays_text():
    labels = ["<b>x</b>", "a|b", "=1+1", "$\\frac{$", "[l](http://x.y)", "_z\x1b[31m"]
    table = pd.DataFrame({"*k*": range(6), "n": 10, "<g>": labels})
    results = compare.run(table, outcome="*k*", trials="n", group="<g>", backends="mh")
    report = (results.folder / "report.md").read_text().split("## To repeat")[0]
    assert not re.search(r"(?<!\\)(<b>|<g>|\*k|\[l)|a\|b|\x1b", report)
    assert "\x1b" not in repr(results)
    assert "\n'=1+1," in (results.folder / "parameters.csv").read_text()


@pytest.mark.parametrize(
    ("options", "pulled"),
    [
        ({"counts": "1/1000"}, True),
        ({}, False),
        ({"predictors": "pronoun", "prior": "normal:4,0.1"}, True),
    ],
)
def test_a_prior_that_pulls_the_rate_is_pointed_out(options, pulled):
    assert (
        any("If you did not mean that" in note for note in compare.describe(**options).notes)
        == pulled
    )


def test_the_repeat_command_keeps_a_success_that_is_false():
    assert command_line("run", ["a.csv"], {"success": False}).endswith("--success false")
