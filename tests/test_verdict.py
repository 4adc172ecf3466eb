"""One parameter at a time: its features, its mixing, and the ways that draws can be arranged."""

import arviz as az
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from backends.contract import ContractError, Draws, checked_draws
from backends.settings import Settings
from compare.judge import FALSE_ALARM_RATE
from compare.judge.chains import MOST_TESTED
from compare.judge.diagnostics import diagnose
from compare.judge.looks import MOST_SEEDS, WANTED_SHIFT
from compare.judge.scoring import measure
from compare.records.run import RunRecord
from compare.reference import reference_for
from tests.samplers import broken, chains
from tests.trials import ANY_SEED, STRICT, draws_of, model_for, run_trials, verdict_on

COIN_DATA = {"counts": "70/100", "prior": "beta:4,4"}
COIN = model_for(**COIN_DATA)
REFERENCE = reference_for(COIN)
EXACT = REFERENCE.marginals["logodds"]
LONG = Settings(draws=10_000)


def exact_draws(seed=0, shape=(4, 1000)):
    return special.logit(np.random.default_rng(seed).beta(74, 34, shape))


def verdict_of(*runs, approximate=False, **criteria):
    draws = [Draws(("logodds",), run[..., None], approximate=approximate) for run in runs]
    return verdict_on(draws, COIN, reference=REFERENCE, **criteria)


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(20, 61), st.integers(0, 3))
def test_the_diagnostics_are_arvizs_own(seed, count, length, decimals):
    x = np.random.default_rng(seed).normal(size=(2, count, length)).cumsum(axis=2).round(decimals)
    ours, dataset = diagnose(x), xr.Dataset({"x": (("p", "chain", "draw"), x)})
    assert ours.ess_bulk == pytest.approx(az.ess(dataset).x.values)
    assert ours.ess_tail == pytest.approx(
        az.ess(dataset, method="tail", prob=(0.05, 0.95)).x.values
    )
    assert ours.r_hat == pytest.approx(az.rhat(dataset).x.values)


def test_false_alarms_are_rare():
    """A true rate of 2% would give 24 of them, and the bound is 9."""
    settings, results = Settings(draws=500), []
    for options in ({}, {"correlation": 0.3}, {"correlation": -0.6}, {"hold": 0.3}):
        sample, seeds = chains.prepare(COIN, settings, **options), len(results) + np.arange(300)
        runs = (checked_draws(sample(seed), COIN, settings) for seed in seeds)
        results += [verdict_on(run, COIN, FALSE_ALARM_RATE, REFERENCE) for run in runs]

    def most(rate):
        return stats.binom.isf(ANY_SEED, len(results), rate)

    assert sum(r.verdict in ("disagrees", "failed") for r in results) <= most(FALSE_ALARM_RATE)
    assert sum(r.verdict == "inconclusive" for r in results) <= most(0.02)
    assert sum(r.finding.p_value < 0.05 for r in results) <= most(0.05)


@pytest.mark.parametrize("fault", broken.FAULTS)
def test_each_fault_is_caught_at_the_defaults_and_its_twin_agrees(fault):
    counts, prior = broken.FAULTS[fault]
    data = {"counts": counts, "prior": str(prior)}
    (faulty,) = run_trials(broken.prepare, data, Settings(), [0], fault=fault)
    assert faulty.verdict in ("disagrees", "failed")
    model = model_for(**data)
    twin = draws_of(broken.prepare, model, LONG, fault=fault, corrected=True)
    assert verdict_on(twin, model).verdict == "agrees"


def test_only_a_users_own_sampler_or_a_doubtful_result_gets_more_seeds():
    def result(is_own, **options):
        return run_trials(chains.prepare, COIN_DATA, Settings(), [0], is_own, STRICT, **options)[0]

    own, built_in = result(True, correlation=0.3), result(False)
    assert (own.verdict, 1 < len(own.runs) < MOST_SEEDS) == ("agrees", True)
    assert own.detectable_sds <= WANTED_SHIFT
    assert built_in.detectable_sds > WANTED_SHIFT
    assert len(result(True, correlation=0.9).runs) == MOST_SEEDS
    assert len(result(False, correlation=0.9).runs) > 1  # its first ESS is about 200


@pytest.mark.parametrize(
    ("distort", "feature", "sds"),
    [
        (lambda z: z + 0.3 * EXACT.sd, "location", 0.3),
        (lambda z: EXACT.mean + 1.3 * (z - EXACT.mean), "spread", 0.3),
        (lambda z: np.minimum(z, EXACT.quantile(0.99)), "far upper tail", -0.27),
        (lambda z: np.maximum(z, EXACT.quantile(0.99 - 0.98)), "far lower tail", 0.24),
    ],
)
def test_a_disagreement_names_its_feature_and_size(distort, feature, sds):
    result = verdict_of(distort(exact_draws(shape=(4, 10_000))))
    assert (result.verdict, result.finding.parameter) == ("disagrees", "logodds")
    assert result.finding.feature == feature
    assert result.finding.sds == pytest.approx(sds, abs=0.04)
    assert feature in result.reason
    assert "Monte Carlo errors" in result.reason


def test_agreement_states_a_shift_that_it_would_have_caught():
    result = verdict_of(exact_draws())
    assert result.verdict == "agrees"
    assert verdict_of(exact_draws(1) + 2 * result.detectable_sds * EXACT.sd).verdict == "disagrees"


def test_pooled_repeats_find_a_smaller_bias():
    runs = [exact_draws(seed) + 0.025 * EXACT.sd for seed in range(60)]
    assert verdict_of(exact_draws()).detectable_sds > 0.075
    assert verdict_of(*runs).verdict == "disagrees"


def test_poor_mixing_says_how_many_draws_would_settle_it():
    result = verdict_on(draws_of(chains.prepare, COIN, correlation=0.9), COIN)
    assert result.verdict == "inconclusive"
    assert "ESS" in result.reason
    longer = Settings(draws=2 * result.draws_needed)
    assert (
        verdict_on(draws_of(chains.prepare, COIN, longer, correlation=0.9), COIN).verdict
        == "agrees"
    )


@pytest.mark.parametrize("sds", [5, 50])
def test_distant_draws_disagree_however_badly_they_mix(sds):
    drift = np.random.default_rng(0).normal(0, 0.002, (4, 1000)).cumsum(axis=1)
    result = verdict_of(EXACT.mean + EXACT.sd * (sds + drift))
    assert (result.verdict, result.finding.feature) == ("disagrees", "location")


def test_degenerate_chains_never_agree():
    good = exact_draws()
    stuck, noise = good.copy(), np.random.default_rng(1).normal(0, 0.01, good.shape)
    stuck[0] = EXACT.mean
    assert "constant" in verdict_of(np.full_like(good, EXACT.mean)).reason
    assert "constant" in verdict_of(stuck).reason
    assert "duplicates" in verdict_of(good[[0, 1, 2, 0]]).reason
    assert "step together" in verdict_of(good[[0, 0, 0, 0]] + noise).reason
    assert "different seeds" in verdict_of(good, good).reason


@pytest.mark.parametrize(
    ("k", "n", "shape", "decimals"), [(10, 10, 0.05, 17), (20, 20, 0.5, 6), (0, 20, 0.5, 4)]
)
def test_rates_rounded_to_an_end_agree_unless_too_many_are(k, n, shape, decimals):
    model = model_for(counts=(k, n), prior=f"beta:{shape},{shape}")
    pi = np.random.default_rng(0).beta(k + shape, n - k + shape, (4, 10_000)).round(decimals)
    assert np.any(pi == k / n)
    assert verdict_on(checked_draws({"pi": pi}, model, LONG), model).verdict == "agrees"
    pi[:, ::20] = k / n
    assert verdict_on(checked_draws({"pi": pi}, model, LONG), model).verdict == "disagrees"


def test_one_rate_of_exactly_one_convicts_where_rounding_cannot_explain_it():
    pi = special.expit(exact_draws())
    pi[0, 0] = 1
    assert verdict_on(checked_draws({"pi": pi}, COIN, Settings()), COIN).verdict == "disagrees"


def test_a_single_chain_is_split():
    result = verdict_of(exact_draws(shape=(1, 4001)))
    assert result.verdict == "agrees"
    assert result.parameters["pi"].r_hat < 1.01
    assert verdict_of(np.sort(exact_draws(shape=(1, 4000)))).verdict != "agrees"


@pytest.mark.parametrize("jitter", [0, 0.02])
def test_two_spikes_with_the_right_moments_and_tails_disagree(jitter):
    z = (exact_draws() - EXACT.mean) / EXACT.sd
    inner = np.abs(z) < 1.6
    z[inner] = np.sign(z[inner]) * z[inner].std() + jitter * z[inner]
    result = verdict_of(EXACT.mean + EXACT.sd * z)
    assert (result.verdict, result.finding.feature) == ("disagrees", "shape")


@pytest.mark.parametrize("decimals", [2, 3, 4])
def test_rounded_draws_agree_and_keep_their_worth(decimals):
    pi = special.expit(exact_draws(shape=(4, 10_000))).round(decimals)
    result = verdict_of(special.logit(pi))
    assert (result.verdict, result.detectable_sds < 0.05) == ("agrees", True), result.reason
    assert verdict_of(special.logit(pi + 0.01)).verdict == "disagrees"


def test_chains_stuck_apart_are_promised_nothing():
    halves = np.sort(exact_draws(), axis=None).reshape(4, -1)
    apart = np.random.default_rng(0).permuted(halves, axis=1)
    result = verdict_of(apart)
    assert (result.verdict, result.draws_needed) == ("inconclusive", None)
    assert "stuck apart" in result.reason
    result = verdict_of(apart + 6 * EXACT.sd)
    assert (result.verdict, "have not mixed" in result.reason) == ("disagrees", True)


ARRANGEMENTS = {
    "flat ensemble": (Settings(), {"kind": "ensemble"}),
    "steps by walkers": (Settings(), {"kind": "ensemble", "flat": False}),
    "resampled": (Settings(), {"kind": "importance", "pool": 2000}),
    "weighted": (Settings(), {"kind": "importance"}),
    "many short chains": (Settings(128, 100, 100), {"kind": "random_walk"}),
    "unequal chains": (Settings(), {"ragged": True}),
}


@pytest.mark.parametrize(("settings", "options"), ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_correct_draws_agree_however_they_are_arranged(settings, options):
    draws = draws_of(chains.prepare, COIN, settings, **options)
    result = verdict_on(draws, COIN)
    assert result.verdict == "agrees", result.reason
    # None is worth 5,000 independent draws, though the ensemble's 64,000 look like more.
    assert result.detectable_sds > stats.norm.isf(ANY_SEED / 16) / np.sqrt(5000)
    draws.values[...] += 0.5 * EXACT.sd
    assert verdict_on(draws, COIN).verdict == "disagrees"


def test_weights_are_never_dropped_and_wild_ones_convict_nobody():
    unweighted = draws_of(chains.prepare, COIN, kind="importance", weighted=False)
    assert verdict_on(unweighted, COIN).verdict == "disagrees"
    with pytest.raises(ContractError, match="log_weights"):
        checked_draws({"logodds": exact_draws(), "weights": 1}, COIN, Settings())
    wild = np.random.default_rng(0).exponential(2, (4, 1000))  # their Pareto k is 2
    draws = checked_draws({"logodds": exact_draws(), "log_weights": wild}, COIN, Settings())
    assert "Pareto k" in verdict_on(draws, COIN).reason


def test_a_few_particles_resampled_are_not_many_draws():
    result = verdict_on(draws_of(chains.prepare, COIN, kind="importance", pool=100), COIN)
    assert (result.verdict, result.draws_needed) == ("inconclusive", None)
    assert "more particles" in result.reason


@pytest.mark.parametrize(
    ("scale", "tolerance", "verdict"),
    [
        (0.44, 0.5, "disagrees"),
        (0.9, 0.3, "agrees"),
        (0.9, 0.05, "disagrees"),
        (1, 0.01, "inconclusive"),
    ],
)
def test_a_tolerance_judges_the_size_of_the_error(scale, tolerance, verdict):
    narrow = EXACT.mean + scale * (exact_draws(shape=(4, 10_000)) - EXACT.mean)
    result = verdict_of(narrow, tolerance=tolerance)
    assert result.verdict == verdict, result.reason
    worst = (1 - scale) * np.abs(EXACT.quantile([0.05, 0.95]) - EXACT.mean).max() / EXACT.sd
    assert abs(abs(result.error.sds) - worst) < 6 * result.error.mcse < 0.1


def test_the_errors_of_separate_approximations_do_not_average_out():
    fits = [exact_draws(seed) + (-1) ** seed * 0.4 * EXACT.sd for seed in range(8)]
    result = verdict_of(*fits, approximate=True, tolerance=0.3)
    assert result.verdict != "agrees"
    assert abs(result.error.sds) > 0.3


def test_a_very_long_run_is_tested_in_part_but_keeps_its_ess_and_its_strays():
    draws = Draws(("logodds",), exact_draws(shape=(4, MOST_TESTED // 2))[..., None])
    run = measure((RunRecord(), draws), COIN, REFERENCE)
    assert run.record.ess_bulk == pytest.approx(2 * MOST_TESTED, rel=0.05)
    draws.values[0, 1] = 50
    assert "impossible" in verdict_on(draws, COIN).reason


def test_shuffled_particles_are_not_convicted_until_seeds_can_be_compared():
    """Each population has 200 ancestors, and all but a few of their copies have moved a little."""

    def population(seed):
        rng = np.random.default_rng(seed)
        scores = rng.choice(rng.normal(size=200), (4, 1000))
        moved = 0.95 * scores + np.sqrt(1 - 0.95**2) * rng.normal(size=scores.shape)
        return EXACT.quantile(special.ndtr(np.where(rng.random(scores.shape) < 0.1, scores, moved)))

    runs = [population(seed) for seed in range(16)]
    assert sum(verdict_of(run).verdict == "disagrees" for run in runs) <= 2  # each has under 0.1%
    assert verdict_of(*runs).verdict == "agrees"
    assert verdict_of(*(run + 0.3 * EXACT.sd for run in runs)).verdict == "disagrees"


def test_ties_from_a_files_last_digit_excuse_nothing():
    pi = special.expit(exact_draws() + 0.2 * EXACT.sd).round(5)
    assert verdict_of(special.logit(pi)).verdict == "disagrees"


def test_a_few_stuck_chains_among_many_are_promised_nothing():
    draws = exact_draws(shape=(16, 1000))
    draws[0] = EXACT.mean + 3 * EXACT.sd + (draws[0] - EXACT.mean) / 10
    result = verdict_of(draws)
    assert (result.draws_needed, "stuck apart" in result.reason) == (None, True)


@given(st.integers(0, 10**6), st.floats(1.3, 4), st.floats(0, 0.7))
def test_draws_that_are_far_too_wide_never_agree_on_one_seed(seed, scale, correlation):
    """Their chains lie further apart too, which must not pass for Monte Carlo error."""
    draws = draws_of(chains.prepare, COIN, seed=seed, correlation=correlation).values[..., 0]
    assert verdict_of(EXACT.mean + scale * (draws - EXACT.mean)).verdict != "agrees"
