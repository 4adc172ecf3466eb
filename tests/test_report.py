"""Reports on right and spoiled draws, written without starting a backend's process."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backends import mh
from backends.contract import Draws
from backends.settings import Settings
from compare.inputs.model.request import parse_request
from compare.judge import Criteria
from compare.judge.plot_data import plot_data
from compare.records.comparison import BackendResult, Error
from compare.records.run import RunRecord
from compare.report.answer import seconds_to_tolerance
from compare.report.comparison_figures import select
from compare.report.parameter_tables import odds_ratio
from compare.verbs.comparison import publish_comparison
from compare.verbs.judging import build_problem, judge_case, references_for
from tests.trials import draws_of

# So low that no correct draws disagree, on any seed.
STRICT = Criteria(false_alarm_rate=1e-6)


class Fit:
    def __init__(self, data=None, **options):
        self.references = references_for(build_problem(parse_request(data, options, 1)))
        self.draws = draws_of(mh.prepare, self.references.problem.model, Settings(draws=1500))
        marginals = [self.references.exact.marginals[name] for name in self.draws.names]
        self.mean, self.sd = np.transpose([(each.mean, each.sd) for each in marginals])

    def scaled(self, factor, **changes):
        values = self.mean + factor * (self.draws.values - self.mean)
        return replace(self.draws, values=values, **changes)

    def plot_data(self, runs):
        case = judge_case(self.references, {"it": [(RunRecord(), run) for run in runs]}, {}, STRICT)
        return plot_data("it", case.backends["it"], runs, self.references.exact, select(case))

    def publish(self, backends, criteria=STRICT, doubt=None):
        """Each backend takes ten times as long as the one before."""
        references = replace(self.references, exact=replace(self.references.exact, doubt=doubt))
        runs = {
            label: [(RunRecord(seed=1, seconds={"import": 1, "compile": 1, "sample": 10**i}), each)]
            for i, (label, each) in enumerate(backends.items())
        }
        case = judge_case(references, runs, {}, criteria)
        return publish_comparison(Path(), "run", "", references, case, lambda n: [backends[n]])


@pytest.fixture(scope="module")
def rate():
    return Fit(counts="23/80")


@pytest.fixture(scope="module")
def regression():
    return Fit(simulate="0.4/500,predictors=3,correlation=0.7")


@pytest.fixture(scope="module")
def groups():
    return Fit(simulate="0.3/3000,predictors=1,groups=100")


def report_of(results):
    return (results.folder / "report.md").read_text()


def figures_of(results):
    """Those that the report shows, which must be all that were drawn."""
    shown = set(re.findall(r"\]\(figures/(\w+)\.png\)", report_of(results)))
    assert shown == {path.stem for path in (results.folder / "figures").iterdir()}
    return shown


def row_of(label, text):
    return re.search(rf"^{re.escape(label)} +(.*)", text, re.MULTILINE)[1].split()


def shuffled(draws):
    return replace(draws, values=np.random.default_rng(0).permuted(draws.values, axis=1))


def test_one_rates_table_holds_the_posterior_itself_in_80_columns(rate):
    start = np.linspace(5, rate.draws.values[:, 0, 0], 50).T
    results = rate.publish({"mh": rate.draws, "wide": rate.scaled(1.5, warmup=start)})
    text, exact = repr(results), results.record.reference.parameters["pi"]
    assert max(map(len, text.splitlines())) <= 80
    verdict, mean, sd, error, _, _, shift, _, seeds = row_of("wide", text)
    assert (verdict, seeds) == ("disagrees", "1")
    assert [float(mean), float(sd)] == pytest.approx([exact.mean, 1.5 * exact.sd], rel=0.1)
    assert float(error) == pytest.approx(0.5 * 1.645, abs=0.25)
    assert float(shift) == pytest.approx(results.backends["wide"].detectable_sds, rel=0.05)
    assert float(row_of("Beta reference", text)[0]) == pytest.approx(25 / 84, abs=1e-4)
    assert "Beta(25, 59)" in text
    assert figures_of(results) >= {"ecdf", "warmup", "traces", "autocorrelation", "speed", "error"}


def test_one_rate_is_traced_as_pi_and_its_curves_pool_the_seeds(rate):
    case = rate.publish({"mh": rate.draws}).record
    exact, shifted = rate.references.exact, replace(rate.draws, values=rate.draws.values + 1)
    one, both = (
        plot_data("mh", case.backends["mh"], runs, exact, select(case))
        for runs in ([rate.draws], [rate.draws, shifted])
    )
    assert one.mixing.trace.y.mean() == pytest.approx(exact.marginals["pi"].mean, abs=0.01)
    assert np.abs(one.cdf_gaps["logodds"].y).max() < 6 < -both.cdf_gaps["logodds"].y.min()


@pytest.mark.parametrize("model", ["rate", "regression"])
def test_rounded_draws_are_drawn_as_the_verdict_saw_them(model, request):
    fit = request.getfixturevalue(model)
    step = 0.4 * fit.sd
    data = fit.plot_data([replace(fit.draws, values=(fit.draws.values / step).round() * step)])
    assert max(np.abs(gap.y).max() for gap in data.cdf_gaps.values()) < 6


def test_an_impossible_draw_is_traced_whatever_its_run_chain_and_place(regression):
    shape = (2, 12, 2500, len(regression.mean))
    values = np.random.default_rng(0).normal(regression.mean, regression.sd, shape)
    values[1, 10, 1001, 2] = 500
    mixing = regression.plot_data([Draws(regression.draws.names, each) for each in values]).mixing
    assert (mixing.parameter, mixing.trace.y.max()) == ("x2", 500)
    assert mixing.trace.x[mixing.trace.y.max(axis=0).argmax()] == 1001


def test_weighted_and_ragged_draws_are_drawn_as_the_posterior(rate):
    values = np.random.default_rng(0).normal(rate.mean, 2 * rate.sd, (4, 2000, 1))
    z, model = values[..., 0], rate.references.problem.model
    log_weights = model.log_density_and_gradient(z.reshape(-1, 1))[0].reshape(z.shape)
    log_weights += 0.5 * ((z - rate.mean) / (2 * rate.sd)) ** 2
    values[0, 1500:] = np.nan
    draws = Draws(rate.draws.names, values, {"log_weights": log_weights})
    case = rate.publish({"particles": draws}).record
    exact = rate.references.exact
    data = plot_data("particles", case.backends["particles"], [draws], exact, select(case))
    assert np.abs(data.cdf_gaps["logodds"].y).max() < 6


def test_a_model_with_groups_leads_with_what_was_fitted_and_names_no_group(groups):
    results = groups.publish({"mh": groups.draws})
    report, slope = report_of(results), results.record.reference.parameters["x1"]
    first_table = report.split("\n\n|")[1].split("\n\n")[0].splitlines()[2:]
    assert [row.split("|")[1].strip() for row in first_table] == ["intercept", "x1", "group_sd"]
    assert float(row_of("x1", repr(results))[5]) == pytest.approx(math.exp(slope.mean), rel=0.05)
    assert not re.search(r"\bg\d+\b", report)
    assert "Hamiltonian Monte Carlo with a fitted metric" in report
    selection = select(results.record)
    assert {*selection.densities, *selection.traces.values()} == {"intercept", "x1", "group_sd"}
    assert "groups" in figures_of(results)


def test_a_faulty_group_and_a_faulty_block_each_get_a_figure(groups):
    names = np.array(groups.draws.names)
    one = groups.scaled(np.where(names == "g7", 1.5, 1))
    every = groups.scaled(np.where(np.arange(len(names)) > 2, 1.05, 1))
    results = groups.publish({"one": one, "every": every})
    selection = select(results.record)
    assert selection.densities == ["intercept", "x1", "group_sd", "g7"]
    assert selection.cdfs[-1] == selection.traces["one"] == "g7"
    assert "pooled" in figures_of(results)
    exact = groups.references.exact
    block = plot_data("every", results.backends["every"], [every], exact, selection).block
    assert block.average == pytest.approx(0.05, abs=0.02)


def test_the_fastest_way_to_a_tolerance_may_be_an_approximation(regression):
    backends = {
        "crude": regression.scaled(0.3, approximate=True),
        "close": regression.scaled(0.95, approximate=True),
        "mh": regression.draws,
    }
    results = regression.publish(backends, replace(STRICT, tolerance=0.5))
    text = " ".join(repr(results).split())
    assert "fastest way to reach the tolerance is close: about 10 s, against 100 s for mh." in text
    assert "close - - 10 s -" in text  # it has a time, but no ESS and no ESS a second
    assert figures_of(results) & {"error", "speed"} == {"error"}


def test_a_sampler_pays_for_the_runs_that_reach_the_tolerance_not_those_that_prove_it():
    error = Error(parameter="x", statistic="mean", sds=-0.02, mcse=0.01)
    runs = [RunRecord(seconds={"sample": 1.0})] * 16
    result = BackendResult(verdict="agrees", reason="", error=error, runs=runs)
    assert [seconds_to_tolerance(result, each) for each in (1, 0.1, 0.03)] == [1, 3, 16]


def test_without_an_accurate_reference_those_not_rejected_are_ranked(regression):
    right = regression.draws
    backends = {"shuffled": shuffled(right), "quick": right, "slow": right}
    results = regression.publish(backends, doubt="too few points")
    assert "Of those not rejected, quick is fastest" in report_of(results)
    assert "These figures are quick's" in report_of(results)
    assert figures_of(results) & {"ecdf", "gradients"} == {"gradients"}


def test_a_wrong_correlation_is_drawn_beside_the_right_one(regression):
    assert "dependence" in figures_of(regression.publish({"mh": shuffled(regression.draws)}))


@given(st.floats(-2000, 2000), st.floats(1e-9, 500))
def test_an_odds_ratio_is_short_and_right(log_ratio, sd):
    text = odds_ratio(log_ratio, sd)
    assert len(text) <= 18
    if abs(log_ratio) < 9:
        assert abs(math.log(float(text)) - log_ratio) < min(sd, 0.1)
