import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from backends.model import GroupTerm
from backends.priors import (
    LKJ,
    Beta,
    Cauchy,
    Exponential,
    Flat,
    HalfCauchy,
    HalfStudentT,
    Normal,
    Priors,
    StudentT,
)
from compare.judge.beta import describe_beta, gap_of_draws, matching_beta
from compare.reference import reference_for
from compare.reference.kernels import elementary
from compare.reference.prior_sensitivity import prior_pull
from compare.reference.rate import quadrature, rate_reference
from compare.reference.weights import pareto_k
from tests.known import MIXED_MODELS, MIXED_POSTERIORS, RATES
from tests.models import small_model
from tests.trials import model_for, public_model

counts = st.tuples(st.integers(0, 10**9), st.integers(0, 10**9)).map(sorted)
shapes = st.floats(0.01, 1000)


@pytest.mark.parametrize("row", RATES, ids=lambda row: str(row[:4]))
def test_one_rate_matches_high_precision_quadrature(row):
    reference = rate_reference(*row[:2], Normal(*row[2:4]))
    pi, logodds = reference.marginals.values()
    found = pi.mean, pi.sd, logodds.mean, logodds.sd, reference.log_evidence
    assert found == pytest.approx(row[4:], rel=1e-6, abs=1e-14)


@given(counts, shapes, shapes)
def test_quadrature_reproduces_the_conjugate_beta(data, a, b):
    (k, n), rule = data, quadrature(*data, Beta(a, b))
    reference, beta = rate_reference(k, n, Beta(a, b)), stats.beta(a + k, b + (n - k))
    logodds = reference.marginals["logodds"]
    assert rule.weights @ rule.logodds == pytest.approx(logodds.mean, abs=1e-6 * logodds.sd)
    assert rule.log_evidence == pytest.approx(reference.log_evidence, rel=1e-6, abs=1e-4)
    assert reference.marginals["pi"].sd == pytest.approx(beta.std(), rel=1e-6)
    point = special.logit(beta.mean())
    assert logodds.cdf(point) == pytest.approx(beta.cdf(beta.mean()), abs=1e-4)


@given(counts, st.floats(-50, 50), st.floats(-6, 6))
def test_swapping_successes_and_failures_mirrors_the_posterior(data, mu, log_sigma):
    (k, n), sigma = data, 10**log_sigma
    one = rate_reference(k, n, Normal(mu, sigma)).marginals["logodds"]
    other = rate_reference(n - k, n, Normal(-mu, sigma)).marginals["logodds"]
    assert one.mean == pytest.approx(-other.mean, abs=1e-5 * one.sd)
    assert one.sd == pytest.approx(other.sd, rel=1e-5)


@pytest.mark.parametrize(
    ("k", "n", "prior", "law"),
    [
        (0, 10, StudentT(3, 0, 2.5), stats.t(3, 0, 2.5)),
        (0, 10, Cauchy(0, 2.5), stats.cauchy(0, 2.5)),
        (2, 10, Cauchy(1, 0.001), stats.cauchy(1, 0.001)),  # two peaks, one of them a spike
        (30, 100, StudentT(1000, 5, 0.1), stats.t(1000, 5, 0.1)),
    ],
)
def test_one_rate_under_heavy_tails_matches_adaptive_quadrature(k, n, prior, law):
    reference = rate_reference(k, n, prior)
    logodds = reference.marginals["logodds"]

    def mass_below(end):
        def density(z):
            log_likelihood = k * special.log_expit(z) + (n - k) * special.log_expit(-z)
            return np.exp(log_likelihood + law.logpdf(z) - reference.log_evidence)

        cuts = np.array([-np.inf, -30, *(prior.mu + prior.sigma * np.array([-30, 0, 30])), np.inf])
        cuts = np.minimum(np.sort(cuts), end)
        return integrate.tanhsinh(density, cuts[:-1], cuts[1:], minlevel=6).integral.sum()

    assert mass_below(np.inf) == pytest.approx(1, abs=1e-6)
    for share in (0.001, 0.3, 0.9):
        assert mass_below(logodds.quantile(share)) == pytest.approx(share, rel=1e-3)
    if k == 0:  # the lower tail is then the prior's own
        assert law.cdf(logodds.bounds[0]) < 1e-15
    assert logodds.sd < 1000


def test_a_flat_prior_gives_the_beta_of_the_counts():
    pi, beta = rate_reference(2, 10, Flat()).marginals["pi"], stats.beta(2, 8)
    assert (pi.mean, pi.sd) == pytest.approx((beta.mean(), beta.std()), rel=1e-9)


@pytest.mark.parametrize(("k", "n", "sds"), [(3327, 12279, 0.001), (0, 10, 0.32), (1, 1000, 1.38)])
def test_the_beta_reference_knows_its_own_distance(k, n, sds):
    prior, exact = matching_beta(Normal(0, 1)), rate_reference(k, n, Normal(0, 1))
    assert prior == Beta(2, 2)
    gap = describe_beta(prior, rate_reference(k, n, prior), exact).exact
    assert abs(gap.mean) / exact.marginals["pi"].sd == pytest.approx(sds, abs=0.005)


def test_distances_from_the_beta_match_scipy():
    beta, pi = stats.beta(4, 10), np.random.default_rng(0).beta(5, 10, 500)
    gap = gap_of_draws(rate_reference(2, 10, Beta(2, 2)), special.logit(pi))
    many = beta.ppf((np.arange(100_000) + 0.5) / 100_000)
    assert gap.ks == pytest.approx(stats.kstest(pi, beta.cdf).statistic, abs=1e-4)
    assert gap.wasserstein == pytest.approx(stats.wasserstein_distance(pi, many), rel=1e-3)


def moments_of(reference, names):
    return np.array([(reference.marginals[n].mean, reference.marginals[n].sd) for n in names])


def test_the_five_genres_match_independent_quadrature():
    reference = reference_for(model_for(group="genre"))
    assert (reference.method, reference.doubt) == ("quadrature", None)
    expected = [(-0.8691, 0.1866), (0.3787, 0.1935)]
    assert moments_of(reference, ["intercept", "group_sd"]) == pytest.approx(
        np.array(expected), abs=1e-4
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("baseball", [(-1.0264, 0.0927), (0.1660, 0.1119)]),
        ("documents", [(-1.0911, 0.0319), (0.3852, 0.0335)]),
    ],
)
def test_real_groups_match_independent_quadrature(data_folder, name, expected):
    reference = reference_for(public_model(data_folder, name))
    assert moments_of(reference, ["intercept", "group_sd"]) == pytest.approx(
        np.array(expected), abs=1e-4
    )
    if name == "baseball":
        assert reference.marginals["group_sd"].cdf(0.05) == pytest.approx(0.161, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "means", "sds"),
    [
        ("wells", [-0.158, -0.897, 0.468, 0.170, -0.124], [0.100, 0.105, 0.042, 0.038, 0.077]),
        ("endometrial", [4.68, 9.81, -0.0450, -3.148], [1.66, 5.62, 0.0449, 0.871]),
        ("cbpp", [-1.414, -0.984, -1.123, -1.581, 0.729], [0.253, 0.308, 0.327, 0.425, 0.208]),
    ],
)
def test_real_regressions_match_long_runs_of_stan(data_folder, name, means, sds):
    reference = reference_for(public_model(data_folder, name))
    found = moments_of(reference, list(reference.marginals)[: len(means)])
    assert reference.doubt is None
    # Those runs are good to 0.02 sd, and were rounded by up to 0.013 sd.
    assert np.abs((found.T - [means, sds]) / sds).max() < 0.033


def test_a_group_effect_matches_direct_integration():
    """With one group, intercept + effect is normal given the sd, so two integrals do."""
    table = pd.DataFrame({"k": [2], "n": [20]})
    reference = reference_for(model_for(table, outcome="k", trials="n", group_by_row=True))
    sd, total = np.meshgrid(np.linspace(1e-6, 8, 801), np.linspace(-12, 6, 901))
    density = 2 * stats.norm.pdf(sd) * stats.norm.pdf(total, 0, np.hypot(1, sd))
    density *= special.expit(total) ** 2 * special.expit(-total) ** 18

    def average(values):
        return integrate.simpson(integrate.simpson(density * values, x=sd[0]), x=total[:, 0])

    share, evidence, effect = sd**2 / (1 + sd**2), average(1), reference.marginals["1"]
    below = average(stats.norm.cdf(-2, share * total, np.sqrt(share))) / evidence
    assert reference.log_evidence == pytest.approx(np.log(evidence), abs=1e-4)
    assert effect.mean == pytest.approx(
        average(share * total) / evidence, abs=5 * effect.sd / effect.ess**0.5
    )
    assert effect.cdf(-2) == pytest.approx(below, abs=5 * (below / effect.ess) ** 0.5)


@pytest.mark.parametrize("k", [0.2, 0.9])
def test_pareto_k_recovers_a_known_tail(k):
    weights = stats.genpareto(k).ppf((np.arange(40_000) + 0.5) / 40_000)
    assert pareto_k(np.log(weights)) == pytest.approx(k, abs=0.05)
    with_zero_weights = np.append(np.log(weights), np.full(100, -np.inf))
    assert pareto_k(with_zero_weights) == pytest.approx(k, abs=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("other_log_weight", [-50.0, -1e4, -np.inf])
def test_pareto_k_of_tied_weights_is_infinite_only_if_a_few_dominate(other_log_weight):
    log_weights = np.full(4000, other_log_weight)
    log_weights[:3] = 0
    assert pareto_k(log_weights) == np.inf
    log_weights[:2000] = 0
    assert pareto_k(log_weights) == 0
    assert pareto_k(np.zeros(4000)) == 0


@given(st.floats(-690, 690), counts)
def test_the_kernels_own_functions_match_numpy(x, data):
    k, n = map(float, data)
    assert elementary.exp(x) == pytest.approx(np.exp(x), rel=1e-13, abs=0)
    assert elementary.log(np.exp(x)) == pytest.approx(x, rel=1e-14, abs=1e-15)
    expected = k * special.log_expit(x) + (n - k) * special.log_expit(-x)
    assert elementary.log_likelihood(k, n, x) == pytest.approx(expected, rel=1e-13, abs=0)


ONE, SLOPE, THREE = ["intercept"], ["intercept", "x"], ["intercept", "x", "w"]
HEAVY = Priors(StudentT(3, 0, 1), Cauchy(0, 1), HalfCauchy(1), LKJ(0.7))
KINDS = {
    "offset alone": {"offset": True},
    "heavy-tailed regression": {"predictors": 2, "priors": HEAVY},
    "crossed": {"terms": [("s", 4, ONE), ("i", 3, ONE), ("g", 2, ONE)], "predictors": 1},
    "slopes on both": {
        "terms": [("s", 3, SLOPE), ("i", 2, SLOPE)], "priors": Priors(correlation=LKJ(3)),
    },
    "heavy-tailed slopes": {"terms": [("s", 3, SLOPE)], "priors": HEAVY},
    "three columns": {"terms": [("s", 3, THREE), ("i", 2, THREE)], "predictors": 1},
    "no intercept": {
        "terms": [("s", 4, ["x"])], "predictors": 1, "has_intercept": False, "offset": True,
        "priors": Priors(group_sd=Exponential(1), by_name=(("a", Normal(1, 0.5)),)),
    },
    "uncorrelated": {"terms": [("s", 3, ONE), ("i", 2, ONE), ("s", 3, ["x"])]},
    "groups alone": {"terms": [("s", 6, ONE)], "priors": Priors(group_sd=HalfStudentT(3, 1))},
}  # fmt: skip


def prior_draws(model, count, rng):
    x = rng.normal(size=(count, model.dimension))
    for column, prior in enumerate(model.coefficient_priors):
        x[:, column] = prior.draw(rng, count)
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        x[:, blocks.sds] = np.log(model.priors.group_sd.draw(rng, x[:, blocks.sds].shape))
        b = model.priors.correlation.shapes(len(term.columns))
        x[:, blocks.correlations] = special.logit(rng.beta(b, b, (count, len(b)))) / 2
    return model.constrain(x)


@pytest.mark.parametrize("kind", KINDS)
def test_every_marginal_matches_rejection_sampling_from_the_prior(kind):
    """On six observations that is exact and affordable, and shares nothing with the reference."""
    model, rng = small_model(rows=6, trials=1, **KINDS[kind]), np.random.default_rng(0)
    if kind == "uncorrelated":  # as `||` makes them: two terms with the same levels
        first, second, third = model.terms
        model = replace(model, terms=(first, second, replace(third, level=first.level)))
    draws = prior_draws(model, 300_000, rng)
    signs = 2 * model.successes - 1
    likelihoods = special.expit(signs * model.logodds(draws)).prod(axis=1)
    draws = draws[rng.random(len(draws)) * likelihoods.max() < likelihoods]
    model.to_data_units(draws)

    reference, shares = reference_for(model, ess=1500), np.array([0.01, 0.1, 0.5, 0.9, 0.99])
    assert reference.doubt is None
    error = np.sqrt(stats.variation(likelihoods) ** 2 / len(likelihoods) + 1 / reference.ess)
    assert reference.log_evidence == pytest.approx(np.log(likelihoods.mean()), abs=5.5 * error)
    for values, marginal in zip(draws.T, reference.marginals.values(), strict=True):
        errors = np.sqrt(shares * (1 - shares) * (1 / len(values) + 1 / marginal.ess))
        found = np.mean(values[:, None] < marginal.quantile(shares), axis=0)
        assert np.abs((found - shares) / errors).max() < 6
        assert marginal.bounds[0] <= values.min() < values.max() <= marginal.bounds[1]
    if all(prior.is_log_concave for prior in (model.priors.slopes, model.priors.group_sd)):
        assert reference.correlation == pytest.approx(np.corrcoef(draws.T), abs=0.1)


def mixed_model(folder, name, **changes):
    file, options = MIXED_MODELS[name]
    return model_for(folder / file, **options | changes)


@pytest.mark.parametrize("name", MIXED_MODELS)
def test_published_mixed_models_match_long_runs_of_stan(data_folder, name):
    reference, expected = reference_for(mixed_model(data_folder, name)), MIXED_POSTERIORS[name]
    assert (reference.doubt, reference.log_evidence) == (None, None)  # its slopes' prior is flat
    for (mean, sd), marginal in zip(expected, reference.marginals.values(), strict=False):
        tolerance = sd * (0.03 + 4 / marginal.ess**0.5)  # those runs are good to 0.03 sd
        assert (marginal.mean, marginal.sd) == pytest.approx((mean, sd), abs=tolerance)


def test_every_marginal_reaches_the_ess_that_is_asked_for(monkeypatch):
    monkeypatch.setattr("compare.reference.importance._WORK_BETWEEN_REPORTS", 0.1)
    model, said = small_model([("s", 12, SLOPE), ("i", 8, ONE)], predictors=1, rows=200), []
    reference = reference_for(model, ess=30_000, progress=said.append)
    assert min(marginal.ess for marginal in reference.marginals.values()) >= 30_000
    assert any("points" in line for line in said)


def test_a_cauchy_tail_is_followed_far_out():
    """One coefficient with an offset of zero is one rate, whose quadrature is exact."""
    rate = model_for(counts="0/10", prior="cauchy:0,2.5")
    exact = reference_for(rate).marginals["logodds"]
    sampled = reference_for(replace(rate, offset=np.zeros(1))).marginals["intercept"]
    for share in (0.0005, 0.005, 0.5, 0.995):
        error = (share * (1 - share) / sampled.ess) ** 0.5
        assert sampled.cdf(exact.quantile(share)) == pytest.approx(share, abs=5.5 * error)
    assert sampled.bounds[0] <= exact.quantile(1e-12)


def compute_bimodal_references(location, scale):
    """Return the exact marginal and the sampled reference, under a prior with a mode of its own."""
    rate = model_for(counts="40/100", prior=f"student_t:5,{location},{scale}")
    exact = reference_for(rate).marginals["logodds"]
    return exact, reference_for(replace(rate, offset=np.zeros(1)))


@pytest.mark.parametrize(
    ("location", "scale"), [(0.5, 0.01), (0.6, 0.01), (0.6, 0.05), (2.5, 0.01)]
)
def test_reference_finds_the_mass_of_each_mode(location, scale):
    exact, reference = compute_bimodal_references(location, scale)
    assert reference.doubt is None
    sampled, boundary = reference.marginals["intercept"], location - 0.25
    expected = float(exact.cdf(boundary))
    tolerance = 5.5 * (max(expected * (1 - expected), 1 / sampled.ess) / sampled.ess) ** 0.5
    assert sampled.cdf(boundary) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("location", [1.0, 1.5])
def test_reference_that_misses_the_main_mode_is_marked_inaccurate(location):
    exact, reference = compute_bimodal_references(location, 0.01)
    boundary = location - 0.25
    assert exact.cdf(boundary) - reference.marginals["intercept"].cdf(boundary) > 0.9
    assert reference.doubt is not None


def test_a_huge_crossing_gets_a_rough_fit_in_little_memory():
    rng, model = np.random.default_rng(0), small_model(rows=60_000, trials=1)
    terms = [
        GroupTerm.random_intercept(name, tuple(map(str, range(n))), rng.integers(n, size=60_000))
        for name, n in (("s", 3000), ("i", 1000))
    ]
    truth = np.concatenate([[-1, 0.8, 0.4], rng.normal(0, 0.8, 3000), rng.normal(0, 0.4, 1000)])
    model = replace(model, terms=tuple(terms)).simulate(truth, rng)
    tracemalloc.start()
    reference = reference_for(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "too many" in reference.doubt
    assert peak < 100e6
    means, sds = moments_of(reference, model.parameter_names).T
    assert np.abs((truth - means) / sds)[:3].max() < 5
    assert np.std((truth - means) / sds) == pytest.approx(1, abs=0.1)


def test_a_prior_that_pulls_a_parameter_gets_a_note(data_folder):
    (note,) = prior_pull(mixed_model(data_folder, "toenail", priors_like=None))
    assert "group_sd down by about 0." in note
    assert "--group-prior" in note
    (note,) = prior_pull(public_model(data_folder, "endometrial"))
    assert "NV down (the data alone hardly bound it)" in note
    assert prior_pull(mixed_model(data_folder, "toenail")) == []
    for name in ("baseball", "wells", "cbpp", "seeds", "contraception", "titanic"):
        assert prior_pull(public_model(data_folder, name)) == []


def test_the_note_names_the_slope_whose_own_prior_is_tight():
    model = small_model(predictors=2, rows=400)
    assert prior_pull(model) == []
    (note,) = prior_pull(replace(model, priors=Priors(by_name=(("b", Normal(0.5, 0.05)),))))
    assert "pulled b up" in note
    assert "--slope-prior" in note
