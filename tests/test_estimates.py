import json
import os
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import compare
from backends.priors import Beta, Cauchy, Normal
from compare import estimates
from tests.commands import cli

STANDARD = Normal(0, 1)
NOT_NUMBERS = ("data", "baseline")


@pytest.mark.parametrize(
    ("k", "n", "exact", "bootstrap"),
    [
        (2, 10, (0.03, 0.56), (0, 0.5)),
        (20, 100, (0.13, 0.29), (0.12, 0.28)),
        (200, 1000, (0.18, 0.23), (0.175, 0.225)),
    ],
)
def test_confidence_intervals(k, n, exact, bootstrap):
    assert estimates.clopper_pearson(k, n) == pytest.approx(exact, abs=0.005)
    assert estimates.bootstrap_interval(k, n) == pytest.approx(bootstrap, abs=0.011)


@pytest.mark.parametrize("n", [1, 10, 10**6, 10**9, 10**12])
def test_clopper_pearson_keeps_its_digits_for_a_rare_event(n):
    assert estimates.clopper_pearson(0, n) == pytest.approx(
        (0, -np.expm1(np.log(0.025) / n)), rel=1e-3, abs=0
    )


@given(st.integers(1, 40), st.floats(0.01, 0.99))
def test_clopper_pearson_covers_the_true_rate(n, rate):
    lows, highs = np.transpose([estimates.clopper_pearson(k, n, 0.9) for k in range(n + 1)])
    assert stats.binom.pmf(np.flatnonzero((lows <= rate) & (rate <= highs)), n, rate).sum() >= 0.9


def test_the_highest_density_interval_has_level_ends_or_meets_the_boundary():
    beta = estimates.beta_posterior(2, 10, Beta(1, 1))
    low, high = estimates.highest_density_interval(beta.ppf, 0.9)
    assert beta.cdf(high) - beta.cdf(low) == pytest.approx(0.9)
    assert beta.pdf(low) == pytest.approx(beta.pdf(high), rel=1e-3)
    assert estimates.highest_density_interval(stats.beta(1, 11).ppf)[0] == 0


def test_the_simulated_error_of_the_estimate_is_binomial():
    size = 20_000
    error = estimates.estimator_error(0.3, 50, np.random.default_rng(0), size)
    variance = 0.3 * 0.7 / 50
    assert error.bias_standard_error == pytest.approx(np.sqrt(variance / size), rel=5 / size**0.5)
    assert abs(error.bias) < 5 * np.sqrt(variance / size)
    assert error.mean_squared_error == pytest.approx(variance, rel=5 * np.sqrt(2 / size))


def test_the_logit_normal_is_a_scipy_distribution():
    frozen = estimates.logit_normal(0.5, 1.5)
    assert integrate.quad(frozen.pdf, 0, 0.7)[0] == pytest.approx(frozen.cdf(0.7))
    assert frozen.median() == pytest.approx(special.expit(0.5))
    assert (
        stats.kstest(
            special.logit(frozen.rvs(2000, random_state=0)), stats.norm(0.5, 1.5).cdf
        ).pvalue
        > 1e-6
    )


@pytest.mark.parametrize(("k", "n", "prior"), [(2, 10, STANDARD), (0, 10, Normal(1, 2))])
def test_the_mode_and_quantiles_are_those_of_the_rates_density(k, n, prior):
    pi = np.linspace(0, 1, 200_001)
    density = estimates.logit_normal.pdf(pi, prior.mu, prior.sigma) * stats.binom.pmf(k, n, pi)
    assert estimates.posterior_mode(k, n, prior) == pytest.approx(pi[density.argmax()], abs=1e-5)
    median = np.interp(0.5, np.cumsum(density) / density.sum(), pi)
    assert estimates.posterior_quantiles(k, n, prior)(0.5) == pytest.approx(median, abs=1e-5)


def test_the_predictives_match_the_beta_binomial():
    expected = stats.betabinom.pmf(np.arange(6), 5, 5, 12)
    assert estimates.beta_predictive(2, 10, Beta(3, 4), 5) == pytest.approx(expected)
    assert estimates.exact_predictive(2, 10, Beta(3, 4), 5) == pytest.approx(expected)


@pytest.mark.parametrize("proposal", ["prior", "uniform", "fitted"])
@pytest.mark.parametrize("prior", [STANDARD, Beta(0.5, 2)], ids=str)
def test_sampled_estimates_lie_within_their_own_standard_errors(proposal, prior):
    rng = np.random.default_rng(0)
    evidence = estimates.log_evidence_by_sampling(7, 20, prior, proposal, rng)
    predictive = estimates.predictive_by_sampling(7, 20, prior, proposal, rng)
    assert evidence.usable
    assert (
        abs(evidence.value - estimates.exact_log_evidence(7, 20, prior))
        < 5 * evidence.standard_error
        < 0.2
    )
    assert (
        abs(predictive.value - estimates.exact_predictive(7, 20, prior)[1])
        < 5 * predictive.standard_error
        < 0.02
    )


@given(st.floats(0.02, 0.5), st.integers(0, 30), st.booleans(), st.integers(0, 2**32))
def test_weights_of_infinite_variance_are_never_usable(shape, n, mirrored, seed):
    """Under a uniform proposal the squared weight has a pole of order 2 - 2 * shape."""
    k, prior = (n, Beta(1, shape)) if mirrored else (0, Beta(shape, 1))
    for estimate in (estimates.log_evidence_by_sampling, estimates.predictive_by_sampling):
        assert not estimate(k, n, prior, "uniform", np.random.default_rng(seed), 1000).usable


def test_weights_whose_variance_no_sample_can_show_are_not_usable():
    """It is finite, but about exp(sigma^2 / 4)."""
    for rng in np.random.default_rng(0).spawn(20):
        assert not estimates.log_evidence_by_sampling(0, 3, Normal(0, 10), "uniform", rng).usable


def test_a_proposal_that_is_wasteful_but_sound_is_usable():
    for rng in np.random.default_rng(0).spawn(20):
        assert estimates.log_evidence_by_sampling(3327, 12279, STANDARD, "uniform", rng).usable


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimates.exact_log_evidence(12, 10, STANDARD), "12 of 10 is impossible"),
        (lambda: estimates.clopper_pearson(2, 10, 95), "as in 0.95"),
        (lambda: estimates.posterior_mode(0, 10, Cauchy(0, 1)), "give a Normal or a Beta"),
        (lambda: estimates.bootstrap_interval(0, 0), "at least 1"),
        (lambda: estimates.sampling_distribution(70, 100, None), "from 0 to 1"),
        (lambda: estimates.predictive_by_sampling(2, 10, STANDARD, "fited", None), "'fitted'"),
    ],
)
def test_impossible_arguments_are_refused(call, message):
    with pytest.raises(compare.InputError, match=message):
        call()


def test_a_beta_prior_gives_each_answer_once():
    results = compare.estimate(counts="6/9", prior="beta:1,1")
    report = (results.folder / "report.md").read_text()
    assert "The exact posterior is Beta(7, 4)." in repr(results)
    assert not re.search(r"\| conjugate|Normal|\d{8}", report)
    assert [each.trials for each in results.record.frequentist.sampling_distributions] == [9, 90]
    figures = {path.stem for path in (results.folder / "figures").iterdir()}
    assert figures == {"sampling", "errors", "conjugate", "predictive"}


@pytest.mark.parametrize("prior", ["flat", "cauchy:0,2.5", "student_t:3,0,2.5"])
def test_a_prior_that_the_page_does_not_cover_is_refused(prior):
    with pytest.raises(compare.InputError, match="normal or beta --prior"):
        compare.estimate(counts="6/9", prior=prior)


def test_the_stand_in_for_a_normal_prior_is_named():
    assert "conjugate posterior, Beta(2, 22)," in repr(compare.estimate(counts="0/20"))


def test_the_built_in_page_imports_no_backend_and_shows_monte_carlo_collapsing():
    done = cli("estimate", "--json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    results = json.loads(done.stdout)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert imported & {"scipy", "numba", "pymc", "torch", "cmdstanpy", "arviz_stats"} == {"scipy"}
    assert results["frequentist"]["maximum_likelihood"] == 0.2709504031272905
    assert results["evidence"]["exact"] == pytest.approx(-7177.80126255)
    missed = [
        c for c in results["prior_grid"] if c["log_evidence"] - c["monte_carlo"]["value"] > 100
    ]
    assert len(missed) > len(results["prior_grid"]) / 2
    assert not any(cell["monte_carlo"]["usable"] for cell in missed)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("k", "n", "prior"),
    [
        (10, 10, "beta:0.5,0.5"),
        (0, 0, None),
        (27 * 10**7, 10**9, None),
        (0, 10**9, "normal:0,5"),
    ],
)
def test_the_extremes_are_finite_and_right(k, n, prior):
    results = compare.estimate(counts=(k, n), prior=prior)
    record, fitted = results.record, results.record.evidence.fitted
    numbers = {
        key: value for key, value in json.loads(results.json()).items() if key not in NOT_NUMBERS
    }
    assert json.dumps(numbers).count("null") == (n == 0)  # 0 of 0 has no estimate
    assert all(0 <= low <= high <= 1 for low, high in record.intervals.values())
    assert sum(record.posterior.posterior_predictive) == pytest.approx(1)
    assert sum(record.conjugate.posterior_predictive) == pytest.approx(1)
    assert abs(fitted.value - record.evidence.exact) < 5 * fitted.standard_error
    assert compare.load(results.folder).json() == results.json()
