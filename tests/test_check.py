"""`check`'s verdicts: on real fits, on parts of a model, and on a model described wrongly."""

import shlex
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import compare
from backends import mh
from backends.model import inv_logit
from compare.cli.commands import app
from compare.inputs.draws.files import read_draws
from compare.verbs import judging, other_readings
from tests.test_docs import blocks
from tests.trials import ANY_SEED, draws_of, model_for

BIRTHWT = {"data": "birthwt.csv", "formula": "low ~ age + lwt + race + smoke"}
BACTERIA = {"data": "bacteria.csv", "formula": "y ~ trt + week + (1|ID)"}
SALAMANDER = {"data": "salamander.csv", "formula": "Mate ~ Cross + (1|Male) + (1|Female)"}
CONTRACEPTION = {"data": "Contraception.csv", "formula": "use ~ age + urban + (1+urban|district)"}


def centred(prior):
    return {"prior": prior, "slope_prior": prior, "scale": False}


# Each fit, its model, and how the names of each kind of parameter start.
FITS = {
    "rstanarm-birthwt.csv.gz": (BIRTHWT | {"priors_like": "rstanarm"}, ["(Int", "race"]),
    "rstanarm-bacteria.csv.gz": (
        BACTERIA | {"priors_like": "rstanarm"},
        ["(Int", "trt", "Sigma", "b["],
    ),
    "bambi-birthwt.nc": (BIRTHWT | centred("normal:0,1"), ["Intercept", "race"]),
    "bambi-bacteria.nc": (
        BACTERIA | centred("normal:0,2.5") | {"group_prior": "halfnormal:2.5"},
        ["Intercept", "week", "1|ID_sigma", "1|ID["],
    ),
    "brms-salamander.csv.gz": (
        SALAMANDER | {"priors_like": "brms"},
        ["b_Intercept", "b_Cross", "sd_", "r_Male"],
    ),
    "brms-contraception.csv.gz": (
        CONTRACEPTION | {"priors_like": "brms"},
        ["b_Intercept", "b_age", "sd_", "cor_", "r_"],
    ),
}
_REFERENCES = {}


@pytest.fixture(autouse=True)
def on_any_seed(monkeypatch):
    """Also, a model's reference is worked out only once."""
    exact = judging.reference_for

    def once(model, *arguments):
        if model.fingerprint not in _REFERENCES:
            _REFERENCES[model.fingerprint] = exact(model, *arguments)
        return _REFERENCES[model.fingerprint]

    monkeypatch.setattr(judging, "reference_for", once)
    criteria = partial(compare.judge.Criteria, false_alarm_rate=ANY_SEED)
    monkeypatch.setattr("compare.verbs.check.Criteria", criteria)


@pytest.fixture
def among_public_files(data_folder):
    for path in [*data_folder.glob("*.csv"), *data_folder.glob("*/*")]:
        Path(path.name).symlink_to(path)


@pytest.mark.usefixtures("among_public_files")
@pytest.mark.parametrize("file", FITS)
def test_a_real_fit_agrees_until_one_kind_of_parameter_is_spoiled(file, monkeypatch):
    options, kinds = FITS[file]
    compare.assert_agrees(file, **options)
    monkeypatch.setattr(other_readings, "find_other_reading", lambda *_: None)
    fit = {n: x.values.reshape(len(x.lengths), -1) for n, x in read_draws(file).variables.items()}
    for kind in kinds:
        spoiled = {n: x + 0.3 * x.std() for n, x in fit.items() if n.startswith(kind)}
        with pytest.raises(AssertionError, match=r"^disagrees"):
            compare.assert_agrees(fit | spoiled, **options)


@pytest.mark.usefixtures("among_public_files")
@pytest.mark.parametrize("line", "".join(blocks("check.md", "sh")).splitlines(), ids=range(3))
def test_the_recipes_in_the_docs(line):
    words = shlex.split(line.replace("CODA*", " ".join(map(str, Path().glob("CODA*")))))
    result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.mark.usefixtures("among_public_files")
def test_a_dry_run_lists_which_variable_became_which_parameter():
    words = ["--data", "bacteria.csv", "--formula", BACTERIA["formula"], "--dry-run"]
    output = CliRunner().invoke(app, ["check", "bambi-bacteria.nc", *words]).output
    rows = [line.replace("\u2502", " ").split() for line in output.splitlines()]
    assert ["1|ID_sigma", "group_sd"] in rows
    assert ["1|ID[Z26]", "Z26"] in rows
    assert not Path("results").exists()


@cache
def trial():
    rng = np.random.default_rng(0)
    arm = np.resize(["b", "c", "a"], 300)
    data = {"age": rng.normal(40, 3, 300), "arm": arm, "site": np.resize(list("wzxy"), 300)}
    logodds = 0.3 * (data["age"] - 40) + (arm == "b") - (arm == "c") + 2 * (data["site"] == "w")
    return pd.DataFrame(data | {"y": rng.random(300) < inv_logit(logodds)})


@cache
def sampled(formula="y ~ age + arm", **options):
    model = model_for(trial(), formula=formula, **options)
    return model, draws_of(mh.prepare, model).values


def named(model, values):
    return {name: values[..., block] for name, block in model.blocks.items()}


def left_standardized():
    model, values = sampled()
    model.from_data_units(values := values.copy())
    return named(model, values)


def with_warmup():
    model, values = sampled()
    path = values[:, :1] * (1 + 5 * 0.97 ** np.arange(1000))[:, None] - values[:, :1]
    return named(model, np.concatenate([values[::-1, ::-1] + path, values], axis=1))


def groups_by_appearance():
    draws = named(*sampled("y ~ age + (1 | site)"))
    return draws | {"group_effects": draws["group_effects"][..., [0, 3, 1, 2]]}


RELEVELLED = "y ~ age + relevel(arm, ref='c')"
# Right draws, the advice that they should get, and the options that follow it.
MISDESCRIBED = {
    "raw priors": (
        lambda: named(*sampled(standardize=False)),
        "add --no-standardize",
        {"standardize": False},
    ),
    "units": (left_standardized, "add --standardized-draws", {"standardized_draws": True}),
    "warm-up": (with_warmup, "add --warmup 1000", {"warmup": 1000}),
    "baseline": (
        lambda: named(*sampled(RELEVELLED)),
        r"relevel\(arm, ref='c'\)",
        {"formula": RELEVELLED},
    ),
    "slopes": (
        lambda: named(sampled()[0], sampled()[1][..., [0, 2, 3, 1]]),
        r"slopes\[3\]=age",
        {"rename": "slopes[1]=arm[T.b],slopes[2]=arm[T.c],slopes[3]=age"},
    ),
    "groups": (groups_by_appearance, "--level-order appearance", {"level_order": "appearance"}),
}


@pytest.mark.parametrize("kind", MISDESCRIBED)
def test_a_reading_that_agrees_is_named_and_the_verdict_stays(kind):
    make, advice, fix = MISDESCRIBED[kind]
    options = {"formula": "y ~ age + (1 | site)" if kind == "groups" else "y ~ age + arm"}
    verdict = "(disagrees|inconclusive)" if kind == "warm-up" else "disagrees"
    with pytest.raises(AssertionError, match=f"^{verdict}.*they agree if.*{advice}"):
        compare.assert_agrees(make(), trial(), **options)
    compare.assert_agrees(make(), trial(), **options | fix)


@pytest.mark.usefixtures("among_public_files")
@pytest.mark.parametrize(
    ("file", "mistake", "advice"),
    [
        ("bambi-birthwt.nc", {"scale": True, "standardize": False}, "and add --no-scale"),
        ("rstanarm-birthwt.csv.gz", {"priors_like": None}, "add --priors-like rstanarm"),
        ("rstanarm-birthwt.csv.gz", {"formula": "low ~ age + lwt + race"}, "also hold 'smoke'"),
    ],
)
def test_a_real_fit_that_is_described_wrongly(file, mistake, advice):
    with pytest.raises(AssertionError, match=f"^disagrees.*{advice}"):
        compare.assert_agrees(file, **FITS[file][0] | mistake)


def test_wrong_draws_get_no_excuse():
    model, values = sampled()
    wide = values + 0.3 * (values - values.mean(axis=(0, 1)))
    with pytest.raises(AssertionError, match=r"^disagrees(?!.*but they)"):
        compare.assert_agrees(named(model, wide), trial(), formula="y ~ age + arm")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("factor", [1e200, 1e307])
def test_huge_draws_disagree_without_a_warning(factor):
    model, values = sampled()
    with pytest.raises(AssertionError, match=r"^disagrees(?!.*but they)"):
        compare.assert_agrees(
            named(model, values * (factor / 20)), trial(), formula="y ~ age + arm"
        )


def test_a_part_agrees_only_when_it_is_asked_for():
    draws, options = {"slopes": named(*sampled())["slopes"]}, {"formula": "y ~ age + arm"}
    with pytest.raises(AssertionError, match=r"^inconclusive.*--only"):
        compare.assert_agrees(draws, trial(), **options)
    results = compare.check(
        draws | {"intercept": np.ones((4, 1000))}, trial(), only="slopes", **options
    )
    assert results.exit_status == 0
    assert "--only slopes" in results.record.command


RATE = {"counts": "70/100", "prior": "beta:4,4"}


def test_one_line_asserts_the_verdict_and_writes_nothing(tmp_path):
    draws = np.random.default_rng(0).beta(74, 34, (4, 2000))
    compare.assert_agrees(draws, **RATE)
    compare.assert_agrees(draws + 0.01, tolerance=0.6, **RATE)
    with pytest.raises(AssertionError, match=r"^disagrees"):
        compare.assert_agrees(draws + 0.01, **RATE)
    with pytest.raises(AssertionError, match=r"^failed: the draws hold 1 NaN"):
        compare.assert_agrees([draws[0], [*draws[1, :99], np.nan]], **RATE)
    assert not list(tmp_path.iterdir())


def test_weights_count_in_the_verdict_and_are_stored():
    proposals = np.random.default_rng(0).beta(54, 34, (4, 10000))
    weighted = {"pi": proposals, "log_weights": 20 * np.log(proposals)}
    results = compare.check(weighted, **RATE)
    assert results.exit_status == 0
    compare.assert_agrees(next(results.folder.glob("draws/*.nc")), **RATE)
    with pytest.raises(AssertionError, match=r"^disagrees"):
        compare.assert_agrees(weighted, rename="log_weights=unused", **RATE)


def test_many_short_chains_and_chains_of_unequal_length():
    draws = np.random.default_rng(0).beta(74, 34, (128, 100))
    compare.assert_agrees(draws, **RATE)
    assert compare.check(np.split(draws.ravel(), [2000, 7000]), **RATE).exit_status == 0
