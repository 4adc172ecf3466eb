"""`--simulate`."""

import numpy as np
import pytest
from scipy import stats

import compare
from compare.inputs.model.simulation import GROUP_SD
from tests.problems import problem_of


def test_crossed_groups_meet_once_each_and_share_their_slopes():
    problem = problem_of(simulate="0.4/60,predictors=2,groups=10x6,slopes=1")
    first, second = problem.model.terms
    assert len(set(zip(first.level, second.level, strict=True))) == 60
    assert problem.data.formula == "y ~ x1 + x2 + (1 + x1 | group1) + (1 + x1 | group2)"


def test_too_few_rows_to_cross_still_use_every_level_equally():
    model = problem_of(simulate="0.4/120,groups=40x30", collapse=False).model
    assert [set(np.bincount(term.level)) for term in model.terms] == [{3}, {4}]


def test_each_crossed_factor_has_the_stated_sd():
    model = problem_of(simulate="0.5/500000,groups=50x50").model
    logodds = np.log(model.successes / (model.trials - model.successes)).reshape(50, 50)
    low, high = stats.chi2.ppf([1e-7, 1 - 1e-7], 49) / 49
    for axis in (0, 1):
        assert low < logodds.mean(axis).var(ddof=1) / GROUP_SD**2 < high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"simulate": "0.4/100,slopes=1"}, "needs groups="),
        ({"simulate": "0.4/100,groups=5x"}, "200x100"),
        ({"simulate": "0.4/100,groups=5x200"}, "too few rows"),
        ({"simulate": "0.4/100,groups=5,slopes=8"}, "over the limit"),
        ({"simulate": "prior/100,predictors=1", "priors_like": "brms"}, "has no draws"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(compare.InputError, match=message):
        problem_of(**options)
