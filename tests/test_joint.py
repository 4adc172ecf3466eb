"""Faults that no single parameter shows: in dependence, or spread thinly over hundreds."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backends import mh
from backends.contract import Draws, pad_chains
from backends.settings import Settings
from compare.records.comparison import BackendResult
from compare.reference import reference_for
from tests.samplers import faulty
from tests.trials import ANY_SEED, STRICT, draws_of, model_for, run_trials, verdict_on


class Fit:
    def __init__(self, data=None, **options):
        self.model = model_for(data, **options)
        self.reference = reference_for(self.model)
        self.draws = draws_of(mh.prepare, self.model, Settings(draws=1500))
        self.mean, self.sd = np.array([(m.mean, m.sd) for m in self.reference.marginals.values()]).T

    def verdict(self, values, doubt=None):
        reference = replace(self.reference, doubt=doubt)
        return verdict_on(replace(self.draws, values=values), self.model, reference=reference)


@pytest.fixture(scope="module")
def regression():
    return Fit(simulate="0.4/500,predictors=3,correlation=0.7")


@pytest.fixture(scope="module")
def groups():
    return Fit(simulate="0.3/6000,groups=300")


def shuffled(values):
    return np.random.default_rng(0).permuted(values, axis=1)


def test_shuffled_columns_disagree_on_their_dependence(regression):
    assert regression.verdict(regression.draws.values).verdict == "agrees"
    result = regression.verdict(shuffled(regression.draws.values))
    finding = result.finding
    assert (result.verdict, finding.feature) == ("disagrees", "dependence")
    first, second = (regression.draws.names.index(n) for n in (finding.parameter, finding.partner))
    flat = regression.draws.values.reshape(-1, 4)
    assert finding.expected == pytest.approx(np.corrcoef(flat.T)[first, second], abs=0.1)
    assert abs(finding.observed) < 0.1


def test_without_an_accurate_reference_joint_tests_convict_but_never_acquit(regression):
    values = regression.draws.values
    assert regression.verdict(values, "in doubt").verdict == "inconclusive"
    for wrong in (shuffled(values), values + 0.3 * regression.sd):
        assert regression.verdict(wrong, "in doubt").verdict == "disagrees"


def test_rounding_in_a_file_is_no_fault_and_hides_none(regression):
    rounded = regression.draws.values.round(2)
    assert regression.verdict(rounded).verdict == "agrees"
    assert regression.verdict(shuffled(rounded)).verdict == "disagrees"


def test_parameters_without_draws_keep_a_fit_from_agreeing(regression):
    names = regression.draws.names[:2]
    part = Draws(names, regression.draws.values[..., :2])
    result = verdict_on(part, regression.model, reference=regression.reference)
    assert (result.verdict, result.unchecked) == ("inconclusive", ["x2", "x3"])
    result = verdict_on(part, regression.model, reference=regression.reference, only=names)
    assert result.verdict == "agrees"


def test_the_dependence_among_some_parameters_is_tested_too(regression):
    part = Draws(regression.draws.names[1:], shuffled(regression.draws.values[..., 1:]))
    result = verdict_on(part, regression.model, reference=regression.reference, only=part.names)
    assert (result.verdict, result.finding.feature) == ("disagrees", "dependence")


def test_a_wrong_copula_with_the_right_marginals_and_correlations_disagrees(regression):
    values, rng = regression.draws.values.reshape(-1, 4), np.random.default_rng(0)
    t = rng.multivariate_normal(np.zeros(4), np.corrcoef(values.T), len(values))
    t /= np.sqrt(rng.chisquare(4, (len(t), 1)))
    reordered = np.take_along_axis(np.sort(values, axis=0), t.argsort(axis=0).argsort(axis=0), 0)
    result = regression.verdict(reordered.reshape(4, -1, 4))
    assert (result.verdict, result.finding.feature) == ("disagrees", "dependence")


SIGNS = np.random.default_rng(0).choice([-1, 1], 302)


@pytest.mark.parametrize(
    ("distort", "feature", "sds"),
    [
        (lambda z: 1.03 * z, "spread", 0.03),
        (lambda z: z + 0.03, "location", 0.03),
        (lambda z: z + 0.05 * SIGNS, "location", 0.05),
    ],
    ids=["wide", "high", "either way"],
)
def test_a_small_error_in_every_effect_disagrees(groups, distort, feature, sds):
    values = groups.draws.values.copy()
    values[..., 2:] = (groups.mean + groups.sd * distort((values - groups.mean) / groups.sd))[
        ..., 2:
    ]
    result = groups.verdict(values)
    finding = result.finding
    assert (result.verdict, finding.feature, finding.pooled) == ("disagrees", feature, True)
    assert (finding.sds, len(finding.members)) == (pytest.approx(sds, abs=0.015), 300)


def test_one_wrong_group_among_hundreds_is_named(groups):
    values = groups.draws.values.copy()
    assert groups.verdict(values).verdict == "agrees"
    values[..., groups.draws.names.index("g77")] *= 1.4
    result = groups.verdict(values)
    assert (result.verdict, result.finding.parameter) == ("disagrees", "g77")


def test_a_wall_that_no_draw_touches_is_no_fault():
    """Under separation and a vague prior, a few draws in ten thousand carry half of E[g]."""
    table = {"k": [5, 20], "n": [10, 20], "x": [0, 1]}
    options = {"outcome": "k", "trials": "n", "predictors": "x", "standardize": False}
    model = model_for(table, slope_prior="normal:0,10000", **options)
    rng, reference = np.random.default_rng(0), reference_for(model)
    intercepts = reference.marginals["intercept"].quantile(rng.random((4, 1000)))
    values = np.dstack([intercepts, np.abs(rng.normal(0, 10_000, (4, 1000)))])
    draws = Draws(model.parameter_names, values)
    result = verdict_on(draws, model, reference=replace(reference, doubt="only the gradients"))
    assert result.finding.p_value > ANY_SEED


@pytest.mark.parametrize("fault", faulty.FAULTS)
def test_each_faulty_sampler_is_denied_at_the_defaults(fault):
    (result,) = run_trials(faulty.prepare, faulty.FAULTS[fault], Settings(), [0], fault=fault)
    assert result.verdict != "agrees"


@pytest.mark.parametrize("fault", {each: name for name, each in faulty.SAMPLERS.items()}.values())
def test_each_corrected_twin_agrees(fault):
    data, options = faulty.FAULTS[fault], {"fault": fault, "corrected": True}
    (result,) = run_trials(faulty.prepare, data, Settings(), [0], False, STRICT, **options)
    assert result.verdict == "agrees", result.reason


SPOILS = {
    "nothing": lambda x: x,
    "constant": lambda x: np.ones_like(x),
    "one column constant": lambda x: np.where(np.arange(x.shape[2]) == 1, 0.5, x),
    "negated": lambda x: -x,
    "huge": lambda x: 1e200 * x,
    "tiny": lambda x: 1e-200 * x,
    "rounded": lambda x: x.round(),
}


@pytest.fixture(scope="module")
def small():
    return Fit(simulate="0.4/100,predictors=1,groups=6")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=80)
@given(
    lengths=st.lists(st.integers(8, 20), min_size=1, max_size=20),
    spoil=st.sampled_from(list(SPOILS)),
    weights=st.sampled_from([None, 0.0, 50.0]),
    tolerance=st.sampled_from([None, 0.1]),
)
def test_a_handful_of_draws_of_any_kind_gets_a_verdict_and_never_agrees(
    small, lengths, spoil, weights, tolerance
):
    values = SPOILS[spoil](small.draws.values)[0]
    padded = pad_chains(np.split(values, np.cumsum(lengths))[:-1])
    noise = np.random.default_rng(0).normal(size=padded.shape[:2])
    draws = Draws(
        small.draws.names, padded, {} if weights is None else {"log_weights": weights * noise}
    )
    result = verdict_on(draws, small.model, reference=small.reference, tolerance=tolerance)
    assert result.verdict != "agrees" or sum(lengths) >= 400
    assert "nan" not in result.reason
    # A results folder must open again, and JSON has no NaN.
    assert msgspec.json.decode(msgspec.json.encode(result), type=BackendResult).reason
