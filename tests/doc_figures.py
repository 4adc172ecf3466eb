"""Read the figures that a page prints, and compare them with a command's own."""

import math
import re

from tests.commands import ROOT

# A sampled figure and a new run are two estimates. Allow four standard errors of their difference.
MAX_Z_SCORE = 4 * math.sqrt(2)


def read_figures(page, template):
    """Return the numbers, as text, at each {} of `template`. Whitespace need not match."""
    pattern = r"(\d(?:[\d,.]*\d)?)".join(map(re.escape, template.split("{}")))
    match = re.search(pattern, " ".join((ROOT / page).read_text().split()))
    assert match, f"{page} does not contain {template!r}"
    return match.groups()


def parse_figure(figure):
    return float(figure.replace(",", ""))


def assert_figure(figure, value, standard_error=0.0):
    """Assert that `figure` is `value` to its printed digits, give or take Monte Carlo error."""
    rounding_error = 0.5 * 10.0 ** -len(figure.partition(".")[2])
    tolerance = rounding_error + MAX_Z_SCORE * standard_error
    assert abs(parse_figure(figure) - value) <= tolerance, f"the page has {figure}, not {value}"


def assert_exact_figures(page, template, *values):
    for figure, value in zip(read_figures(page, template), values, strict=True):
        assert_figure(figure, value)


def compute_ess_relative_error(ess):
    """Sokal's variance, 4 M / N, for an autocorrelation window M of four times N / ESS."""
    return 4 / math.sqrt(ess)


def assert_ratio_near_one(figure, value, relative_error):
    """For a positive `figure` with two significant digits, so rounded by up to 5%."""
    tolerance = 0.05 + MAX_Z_SCORE * relative_error
    assert abs(math.log(parse_figure(figure) / value)) <= tolerance, f"{figure} is not {value}"


def assert_ess(figure, row):
    assert_ratio_near_one(figure, row.ess_bulk, compute_ess_relative_error(row.ess_bulk))


def assert_detectable_shift(figure, row, seed_count=1):
    """`figure` is for `seed_count` seeds. The shift goes as one over the root of the pooled ESS."""
    shift = row.detectable_sds * math.sqrt(len(row.runs) / seed_count)
    assert_ratio_near_one(figure, shift, compute_ess_relative_error(row.ess_bulk) / 2)


def assert_r_hat(figure, row):
    """Over eight half chains, R-hat - 1 is about (chi-squared(7) / 7 - 1) * 4 / ESS."""
    assert_figure(figure, row.r_hat, standard_error=math.sqrt(2 / 7) * 4 / row.ess_bulk)
