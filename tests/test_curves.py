import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special, stats

from compare.judge import curves
from compare.reference import Marginal

LEVELS = special.ndtr(np.linspace(-5, 5, 1001))


def marginal_of(quantiles, ess=math.inf):
    return Marginal(0.0, 1.0, quantiles, LEVELS, (-math.inf, math.inf), ess)


NORMAL = marginal_of(stats.norm.ppf(LEVELS))


def autoregressive(rho, shape, seed=0):
    """Standard normal, with autocorrelation rho ** lag."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 1:] *= math.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise)


def leaves_the_band(values, ess):
    return np.abs(curves.cdf_gap(values, NORMAL, ess).y).max() > curves.simultaneous_band()


@pytest.mark.parametrize(("rho", "length"), [(0, 400), (0, 4000), (0.8, 4000)])
def test_a_correct_samplers_whole_curve_stays_in_the_band(rho, length):
    runs = autoregressive(rho, (1000, length))
    outside = sum(leaves_the_band(run, length * (1 - rho) / (1 + rho)) for run in runs)
    assert stats.binom.sf(outside - 1, len(runs), 1 - curves.BAND_LEVEL) > 1e-6


@pytest.mark.parametrize(
    "spoil", [lambda x: x + 0.15, lambda x: 1.15 * x, lambda x: x.clip(max=2.3)]
)
def test_a_shift_a_wrong_spread_and_a_missing_tail_leave_the_band(spoil):
    assert leaves_the_band(spoil(autoregressive(0, 8000)), 8000)


@pytest.mark.parametrize("law", [stats.norm(3, 1e-4), stats.halfnorm(), stats.gamma(3), stats.t(4)])
def test_a_sampled_references_density_is_smooth_and_right(law):
    size = 20_000
    sample = law.rvs(size, random_state=0)
    curve = curves.smooth_density(marginal_of(np.quantile(sample, LEVELS), size))
    truth = law.pdf(curve.x)
    # Over a third of an sd a sample's density is good to about sqrt(8 / size), which is 2%.
    bulk = (law.cdf(curve.x) > 0.05) & (law.cdf(curve.x) < 0.95)
    assert np.abs(curve.y - truth)[bulk].max() < 5 * math.sqrt(8 / size) * truth.max()
    assert np.abs(np.diff(curve.y[bulk], 2)).max() < 0.03 * truth.max()
    assert curve.x.min() >= sample.min()


def test_the_autocorrelation_is_that_of_the_chains():
    rho, shape = 0.9, (4, 20_000)
    curve = curves.autocorrelation(autoregressive(rho, shape))
    standard_error = math.sqrt((1 + rho**2) / (1 - rho**2) / math.prod(shape))  # Bartlett's
    assert np.abs(curve.y - rho**curve.x).max() < 6 * standard_error
    assert curve.x[-1] > 40


@pytest.mark.filterwarnings("error")
def test_chains_that_never_move_stay_correlated():
    assert curves.autocorrelation(np.full((4, 200), 0.3)).y.tolist() == [1] * 101


def test_a_chain_that_lies_apart_shows_in_full_in_its_ranks():
    chains = autoregressive(0, (4, 1000)) + np.array([[0], [0], [0], [50]])
    assert curves.rank_histograms(chains).y[3].tolist() == [0] * 15 + [4] * 5


@given(st.floats(-1e6, 1e6), st.floats(1e-9, 1e3))
def test_a_histogram_holds_the_draws_however_far_off_they_are(shift, scale):
    bars = curves.histogram(shift + scale * autoregressive(0, 500), NORMAL)
    assert 0.95 < bars.y @ np.diff(bars.x) < 1 + 1e-9
    assert len(bars.y) <= 200
