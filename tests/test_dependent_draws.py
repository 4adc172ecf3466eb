"""Draws whose Monte Carlo error the ESS of each chain does not show."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, special, stats

import compare
from backends.contract import ContractError, Draws, checked_draws
from backends.settings import Settings
from compare.judge import FALSE_ALARM_RATE
from compare.judge.chains import MOST_TESTED
from compare.judge.diagnostics import diagnose
from compare.judge.ordering import is_ensemble
from compare.judge.scoring import measure, score
from compare.records.run import RunRecord
from compare.reference import reference_for
from tests.samplers import chains
from tests.trials import ANY_SEED, STRICT, draws_of, model_for, run_trials, tally, verdict_on

COIN_DATA = {"counts": "70/100", "prior": "beta:4,4"}
COIN = model_for(**COIN_DATA)
REFERENCE = reference_for(COIN)


def to_draws(scores, **statistics):
    """Map (chain, draw) standard-normal `scores` to the posterior."""
    logodds = special.logit(special.betaincinv(74, 34, special.ndtr(scores)))
    return Draws(("logodds",), logodds[..., None], statistics)


def judge_scores(scores, false_alarm_rate=ANY_SEED, **criteria):
    return verdict_on(to_draws(scores), COIN, false_alarm_rate, REFERENCE, **criteria)


def simulate_ar1(rng, shape, correlation):
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise)


def simulate_permuted_walkers(seed, shape=(16, 2000), correlation=0.8):
    rng = np.random.default_rng(seed)
    return rng.permuted(simulate_ar1(rng, shape, correlation), axis=0)


def simulate_population(seed, shape):
    """Return shuffled particles that have 200 ancestors, and of which no two are equal."""
    rng = np.random.default_rng(seed)
    ancestors = rng.choice(rng.standard_normal(200), shape)
    return 0.95 * ancestors + np.sqrt(1 - 0.95**2) * rng.standard_normal(shape)


def assert_few_false_alarms(results):
    limit = stats.binom.isf(ANY_SEED, len(results), FALSE_ALARM_RATE)
    assert tally(results)["disagrees"] + tally(results)["failed"] <= limit


@pytest.mark.parametrize("shape", [(4, 4000), (16, 2000), (100, 400)])
def test_permuted_walkers_agree_and_a_shift_disagrees(shape):
    runs = [simulate_permuted_walkers(seed, shape) for seed in range(30)]
    results = [judge_scores(run, FALSE_ALARM_RATE) for run in runs]
    assert_few_false_alarms(results)
    assert tally(results)["agrees"] > len(runs) / 2
    assert judge_scores(runs[0] + 0.6).verdict == "disagrees"


@pytest.mark.parametrize("is_flat", [False, True])
def test_reported_ess_of_permuted_walkers_is_near_the_true_one(is_flat):
    scores = simulate_permuted_walkers(0, (64, 1000))
    draws = to_draws(scores.T.reshape(1, -1) if is_flat else scores)
    record = measure((RunRecord(seconds={"sample": 2.0}), draws), COIN, REFERENCE).record
    true_ess = scores.size * (1 - 0.8) / (1 + 0.8)
    # Five standard errors of the log of an ESS that is estimated from 1,000 steps.
    assert abs(np.log(record.ess_bulk / true_ess)) < 5 * np.sqrt(12 / (true_ess / 64))
    assert record.ess_bulk < scores.size / 3
    assert record.ess_per_second == record.ess_bulk / 2


@pytest.mark.parametrize("correlation", [-0.6, 0.0, 0.9])
@pytest.mark.parametrize("shape", [(2, 1000), (4, 1000), (128, 100)])
def test_independent_chains_are_not_an_ensemble(shape, correlation):
    runs = [simulate_ar1(np.random.default_rng(seed), shape, correlation) for seed in range(100)]
    limit = stats.binom.isf(ANY_SEED, len(runs), 1e-3)
    assert sum(is_ensemble(run[..., None]) for run in runs) <= limit


@pytest.mark.parametrize("jitter", [0.0, 0.003])
def test_rare_long_runs_of_one_value_are_no_spike(jitter):
    results = []
    for seed in range(60):
        values = draws_of(chains.prepare, COIN, seed=seed, stick=100).values
        values += jitter * np.random.default_rng([seed, 1]).standard_normal(values.shape)
        results.append(verdict_on(Draws(("logodds",), values), COIN, FALSE_ALARM_RATE, REFERENCE))
    assert_few_false_alarms(results)


def test_sticking_is_named_and_ordinary_rejections_are_not():
    scores = np.random.default_rng(0).standard_normal((4, 1000))
    scores[1, 300:400] = scores[1, 300]
    assert "a chain stuck on one value for 100 draws" in judge_scores(scores).reason
    assert "stuck" not in verdict_on(draws_of(chains.prepare, COIN, hold=0.7), COIN).reason
    assert judge_scores(scores + 0.6).verdict == "disagrees"


def test_a_missing_far_tail_is_inconclusive_only_if_a_chain_sticks():
    scores = simulate_ar1(np.random.default_rng(0), (4, 20_000), 0.5)
    scores = np.where(scores < special.ndtri(0.005), special.ndtri(0.01), scores)
    assert judge_scores(scores).verdict == "disagrees"
    scores[0, 500:540] = -2.3
    result = judge_scores(scores)
    assert (result.verdict, "can be correct" in result.reason) == ("inconclusive", True)


def test_one_shuffled_population_is_inconclusive_unless_its_fault_is_gross():
    results = [judge_scores(simulate_population(s, (1, 4000)), FALSE_ALARM_RATE) for s in range(60)]
    assert_few_false_alarms(results)
    assert any("shuffled particles" in result.reason for result in results)
    assert judge_scores(simulate_population(0, (1, 4000)) + 1).verdict == "disagrees"


@pytest.mark.parametrize("shift", [0.0, 0.3])
def test_a_population_cut_into_chains_is_judged_by_further_seeds(shift):
    def prepare(model, settings):
        def sample(seed):
            return {
                "logodds": to_draws(simulate_population(seed, (4, 1000)) + shift).values[..., 0]
            }

        return sample

    results = run_trials(prepare, COIN_DATA, Settings(), range(8), criteria=STRICT)
    assert tally(results)["disagrees"] == (len(results) if shift else 0)


def test_reported_ess_of_shuffled_particles_is_that_between_seeds():
    draws = [to_draws(simulate_population(seed, (4, 1000))) for seed in range(32)]
    runs = [measure((RunRecord(seconds={"sample": 2.0}), run), COIN, REFERENCE) for run in draws]
    result = score(runs, REFERENCE, STRICT)
    true_ess = 1 / (0.95**2 / 200 + 1 / 4000)
    # Five standard errors of the log of a variance with 62 degrees of freedom.
    assert abs(np.log(result.ess_bulk / true_ess)) < 5 * np.sqrt(2 / 62)
    assert result.ess_per_second == pytest.approx(result.ess_bulk / 2)
    assert result.parameters["logodds"].ess_bulk == pytest.approx(result.ess_bulk)


def test_a_chain_that_revisits_recent_points_is_not_taken_for_particles():
    """Each draw is one of the last 50 points, as in sample adaptive MCMC."""
    rng = np.random.default_rng(0)
    points = rng.standard_normal((4, 10_050))
    indices = np.arange(20_000) // 2 + rng.integers(50, size=(4, 20_000))
    scores = np.take_along_axis(points, indices, axis=1)
    assert judge_scores(scores, has_independent_chains=False).verdict == "agrees"
    result = judge_scores(0.88 * scores[:1], has_independent_chains=False)
    assert (result.verdict, result.finding.feature) == ("disagrees", "spread")


@pytest.mark.parametrize("sort_key", [lambda z: -(z**2), lambda z: z], ids=["likelihood", "value"])
@pytest.mark.parametrize("chain_count", [1, 4])
def test_sorted_weighted_points_get_a_verdict(sort_key, chain_count):
    proposals = 1.5 * np.random.default_rng(0).standard_normal(8000).clip(-5, 5)
    scores = proposals[np.argsort(sort_key(proposals))].reshape(chain_count, -1)
    for mean, expected in ((0.0, "agrees"), (0.7, "disagrees")):
        log_weights = stats.norm.logpdf(scores, mean) - stats.norm.logpdf(scores, scale=1.5)
        result = verdict_on(to_draws(scores, log_weights=log_weights), COIN)
        assert result.verdict == expected, result.reason


def test_slow_weighted_chains_keep_their_order():
    results = []
    for seed in range(30):
        scores = 1.2 * simulate_ar1(np.random.default_rng(seed), (4, 1000), 0.99)
        log_weights = stats.norm.logpdf(scores) - stats.norm.logpdf(scores, scale=1.2)
        draws = to_draws(scores, log_weights=log_weights)
        results.append(verdict_on(draws, COIN, FALSE_ALARM_RATE, REFERENCE))
    assert_few_false_alarms(results)
    assert tally(results)["agrees"] == 0


@pytest.mark.parametrize("log_weight", [-np.inf, -1e300])
def test_draws_without_any_weight_are_rejected(log_weight):
    logodds = to_draws(np.random.default_rng(0).standard_normal((4, 1000))).values[..., 0]
    output = {"logodds": logodds, "log_weights": np.full(logodds.shape, log_weight)}
    with pytest.raises(ContractError, match="none has any weight"):
        checked_draws(output, COIN, Settings())
    output["log_weights"][:, 0] = 0.0  # which thinning and a warm-up both drop
    with pytest.raises(ContractError, match="none has any weight"):
        checked_draws(output, COIN, Settings(thin=2))
    with pytest.raises(compare.InputError, match="none has any weight"):
        compare.assert_agrees(output, **COIN_DATA, warmup=10)


def test_a_long_run_is_resampled_from_all_its_weights():
    scores = np.random.default_rng(0).standard_normal((2, MOST_TESTED))
    log_weights = np.zeros(scores.shape)
    scores[:, ::2], log_weights[:, ::2] = 1.0, -np.inf
    assert verdict_on(to_draws(scores, log_weights=log_weights), COIN).verdict == "agrees"


@pytest.mark.parametrize("kind", ["small steps", "sign flips", "permuted"])
@pytest.mark.parametrize("tolerance", [None, 1.0])
def test_many_chains_that_stay_at_exact_starts_are_inconclusive(kind, tolerance):
    rng = np.random.default_rng(0)
    scores = simulate_ar1(rng, (600, 200), 0.9999)
    if kind == "sign flips":
        scores *= rng.choice([-1, 1], scores.shape)
    if kind == "permuted":
        scores = rng.permuted(scores, axis=0)
    result = judge_scores(scores, tolerance=tolerance)
    assert result.verdict == "inconclusive"
    assert "barely move" in result.reason or "drift" in result.reason
    assert judge_scores(simulate_ar1(rng, (600, 50), 0.8), tolerance=tolerance).verdict == "agrees"


@pytest.mark.parametrize("chain_count", [1, 4, 16, 23])
@pytest.mark.parametrize("statistic", ["mean", "spread"])
def test_drift_is_named(chain_count, statistic):
    noise = np.random.default_rng(0).standard_normal((chain_count, 1000))
    trend = np.linspace(-1, 1, 1000)
    scores = 0.7 * noise + 1.2 * trend if statistic == "mean" else noise * (0.92 + 0.68 * trend)
    result = judge_scores(scores)
    assert f"the chains drift: the {statistic} of logodds rises" in result.reason
    assert (result.verdict != "agrees", result.draws_needed) == (True, None)
    assert result.parameters["logodds"].r_hat > 1.05


@pytest.mark.parametrize("chain_count", [17, 23, 31])
def test_nested_r_hat_uses_every_chain(chain_count):
    values = np.random.default_rng(0).standard_normal((1, chain_count, 1000))
    assert diagnose(values, nested=True).r_hat < 1.005
    values[:, -(chain_count % 8) :] += 5
    assert diagnose(values, nested=True).r_hat > 1.02


@pytest.mark.parametrize("kind", ["ensemble_slice", "smc", "nested"])
def test_other_libraries_ensembles_and_particles_are_not_rejected(kind):
    from tests.samplers import libraries

    data = {"simulate": "0.4/60,predictors=2"}
    model = model_for(**data)
    sample = libraries.prepare(model, Settings(), kind)
    runs = [
        checked_draws(sample(seed), model, Settings()) for seed in range(16 if kind == "smc" else 2)
    ]
    result = verdict_on(runs, model, has_independent_chains=False)
    assert result.verdict == "agrees", result.reason
    offset = [result.parameters[name].sd for name in model.parameter_names]
    shifted = [replace(run, values=run.values + offset) for run in runs]
    assert verdict_on(shifted, model, has_independent_chains=False).verdict == "disagrees"
