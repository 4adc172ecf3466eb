"""Each prior's own density, derivatives and draws, against SciPy's."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats

from backends import priors
from backends.model import cholesky_factor, correlations_of
from tests.trials import ANY_SEED

SCIPY = {
    priors.Normal(1, 2): stats.norm(1, 2),
    priors.StudentT(3, -1, 2.5): stats.t(3, -1, 2.5),
    priors.Cauchy(0.5, 2): stats.cauchy(0.5, 2),
    priors.HalfNormal(2): stats.halfnorm(0, 2),
    priors.HalfStudentT(1, 3): stats.halfcauchy(0, 3),
    priors.HalfCauchy(0.5): stats.halfcauchy(0, 0.5),
    priors.Exponential(3): stats.expon(0, 1 / 3),
}
POINTS = np.array([0.1, 0.7, 9.0])


@pytest.mark.parametrize("prior", SCIPY, ids=str)
def test_its_density_draws_and_rescaling(prior):
    assert prior.log_density(POINTS) == pytest.approx(SCIPY[prior].logpdf(POINTS))
    tripled = prior.rescaled(3).log_density(3 * POINTS)
    assert tripled == pytest.approx(prior.log_density(POINTS) - np.log(3))
    draws = prior.draw(np.random.default_rng(0), 20_000)
    assert stats.kstest(draws, SCIPY[prior].cdf).pvalue > ANY_SEED


@pytest.mark.parametrize(
    "prior", [*SCIPY, priors.Flat(), priors.Beta(0.5, 3), priors.LKJ(2)], ids=str
)
def test_its_derivatives(prior):
    def derivative(function):
        return (function(POINTS + 1e-6) - function(POINTS - 1e-6)) / 2e-6

    assert prior.gradient(POINTS) == pytest.approx(derivative(prior.log_density), abs=1e-6)
    assert prior.curvature(POINTS) == pytest.approx(-derivative(prior.gradient), abs=1e-6)
    assert prior.is_log_concave == (prior.curvature(POINTS).min() >= 0)


def test_a_beta_is_a_prior_on_the_log_odds():
    prior, rates = priors.Beta(0.5, 3), special.expit(POINTS)
    expected = stats.beta.logpdf(rates, 0.5, 3) + np.log(rates * (1 - rates))
    assert prior.log_density(POINTS) == pytest.approx(expected)


@pytest.mark.parametrize("shapes", [(0.5, 3), (1e-3, 2e-3)])
def test_a_betas_draws_do_not_underflow(shapes):
    draws = priors.Beta(*shapes).draw(np.random.default_rng(0), 20_000)
    variance = special.polygamma(1, shapes).sum()
    mean = special.digamma(shapes[0]) - special.digamma(shapes[1])
    assert abs(draws.mean() - mean) < 6 * np.sqrt(variance / len(draws))
    assert len(set(draws)) == len(draws)


def test_under_lkj_every_correlation_has_the_same_beta_marginal():
    rng, columns, eta = np.random.default_rng(0), 4, 0.7
    y = np.array([priors.LKJ(eta).draw(rng, columns) for _ in range(3000)])
    shape = eta - 1 + columns / 2
    for correlation in correlations_of(cholesky_factor(y, columns)).T:
        assert stats.kstest(correlation, stats.beta(shape, shape, -1, 2).cdf).pvalue > ANY_SEED


def test_priors_import_no_numpy():
    script = "import sys, backends.priors; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
