"""Each parameter on its own, against the reference's marginal."""

import math

import numpy as np

from backends.model import Floats
from compare.judge import features
from compare.judge.faults import Fault, in_errors, too_high_or_low, too_wide_or_narrow
from compare.judge.pooling import Pooled
from compare.records.comparison import Finding

TESTS_PER_PARAMETER = len(features.FEATURES) + 2  # shape, and the one that trusts no ESS


def feature_p_values(pooled: Pooled) -> Floats:
    """(feature, parameter), each allowing for no other test."""
    p_values = features.p_values(pooled.means, pooled.size, pooled.degrees)
    # However badly a correct chain mixes, its mean score is no wider than one draw's.
    widest = 1 / sum(run.chains for run in pooled.runs) + 1 / pooled.reference_ess
    if all(run.distinct > run.chains for run in pooled.runs):  # or the chains share particles
        p_values[0] = np.minimum(p_values[0], 2 * np.exp(-0.5 * pooled.means[0] ** 2 / widest))
    return p_values


def feature_fault(pooled: Pooled, level: float) -> Fault:
    """Of the features that fail at this `level`, the one that is the most errors out."""
    p_values = feature_p_values(pooled) * TESTS_PER_PARAMETER * len(pooled.names)
    errors = np.abs(pooled.means - features.EXPECTED) * np.sqrt(pooled.size / features.VARIANCE)
    failing = p_values < level
    ranking = errors * failing if failing.any() else -p_values
    if failing[0].any() and np.abs(pooled.means[0][failing[0]]).max() > 0.5:
        ranking[1:] = 0  # a gross shift upsets every other feature too
    feature, index = map(int, np.unravel_index(ranking.argmax(), ranking.shape))

    exact, moments = pooled.marginals[index], pooled.moments
    truths = [exact.mean, exact.sd, *exact.quantile(features.TAIL_PROBABILITIES)]
    found = [moments.mean[index], moments.sd[index], *moments.quantiles[:, index]]
    observed, expected = float(pooled.means[feature, index]), float(features.EXPECTED[feature, 0])
    finding = Finding(
        parameter=pooled.names[index],
        feature=features.FEATURES[feature],
        sds=float((found[feature] - truths[feature]) / exact.sd),
        errors=float(errors[feature, index]),
        p_value=float(p_values[feature, index]),
        observed=observed if feature >= 2 else None,
        expected=expected if feature >= 2 else None,
    )
    if feature == 0:
        what = f"its mean is {too_high_or_low(finding.sds)}"
    elif feature == 1:
        what = f"its sd is {too_wide_or_narrow(finding.sds)}"
    else:
        start = features.TAIL_PROBABILITIES[feature - 2]
        what = (
            f"it holds {observed:.2%} of the draws, not {expected:.1%}, "
            f"and the {100 * start:g}% quantile is {too_high_or_low(finding.sds)}"
        )
    return Fault(finding, f"{_subject(finding, pooled)}: {what} {in_errors(finding.errors)}")


def shape_fault(pooled: Pooled) -> Fault:
    """The cell of the marginals whose share of the draws is least likely."""
    ess, degrees = pooled.tested_ess[:4].min(axis=0), pooled.degrees[:4].min(axis=0)
    tests = TESTS_PER_PARAMETER * len(pooled.names) * len(features.CELL_COUNTS)
    candidates = []
    all_variances = np.split(pooled.cell_variances, np.cumsum(features.CELL_COUNTS)[:-1])
    for count, variances in zip(features.CELL_COUNTS, all_variances, strict=True):
        # The outermost cells are left to the tails' own tests.
        shares = pooled.cell_shares.reshape(count, -1, len(ess)).sum(axis=1)[1:-1].clip(0.0, 1.0)
        per_draw = np.maximum(variances[1:-1] / (shares * (1 - shares) + 1e-12), 1 / ess)
        sizes = 1 / (per_draw + 1 / pooled.reference_ess)
        z_scores = (shares - 1 / count) * np.sqrt(sizes * count**2 / (count - 1))
        for extreme in (z_scores.argmax(axis=0), z_scores.argmin(axis=0)):
            cells = extreme, np.arange(len(ess))
            p_values = features.share_p_values(shares[cells], 1 / count, sizes[cells], degrees)
            i = int(p_values.argmin())
            p_value, cell = float(p_values[i]) * count * tests, int(extreme[i])
            candidates.append((p_value, count, cell + 1, i, shares[cell, i], z_scores[cell, i]))
    p_value, count, cell, i, share, z_score = min(candidates)
    finding = Finding(
        parameter=pooled.names[i],
        feature="shape",
        sds=_wasserstein_sds(pooled, i),
        errors=float(abs(z_score)),
        p_value=p_value,
        observed=float(share),
        expected=1 / count,
    )
    what = (
        f"{share:.1%} of the draws, not {1 / count:.0%}, lie between the posterior's "
        f"{cell / count:.0%} and {(cell + 1) / count:.0%} quantiles"
    )
    return Fault(finding, f"{_subject(finding, pooled)}: {what} {in_errors(finding.errors)}")


def _wasserstein_sds(pooled: Pooled, index: int) -> float:
    shares, exact = pooled.cell_shares[:, index], pooled.marginals[index]
    levels = np.arange(1, len(shares)) / len(shares)
    gaps = np.abs(np.cumsum(shares)[:-1] - levels)
    return float(np.trapezoid(gaps, exact.quantile(levels)) / exact.sd)


def impossible_draw(pooled: Pooled) -> Fault | None:
    """A draw where the posterior has no mass convicts a chain however badly it mixes."""
    moments, found = pooled.moments, []
    for i, (name, exact) in enumerate(zip(pooled.names, pooled.marginals, strict=True)):
        low, high = exact.bounds
        if low <= moments.lowest[i] and moments.highest[i] <= high:
            continue
        if abs(pooled.means[0, i]) > 1:
            feature, value, what = "location", moments.mean[i], "its mean lies"
        elif moments.lowest[i] < low:
            feature, value, what = "far lower tail", moments.lowest[i], "a draw lies"
        else:
            feature, value, what = "far upper tail", moments.highest[i], "a draw lies"
        sds = float((value - exact.mean) / exact.sd)
        errors = abs(sds) * (math.sqrt(pooled.size[0, i]) if feature == "location" else 1.0)
        finding = Finding(parameter=name, feature=feature, sds=sds, errors=errors, p_value=0.0)
        reason = f"{what} {too_high_or_low(sds)}, which is impossible under the posterior"
        found.append(Fault(finding, f"{_subject(finding, pooled)}: {reason}"))
    return max(found, key=lambda fault: abs(fault.finding.sds), default=None)


def smallest_shift(pooled: Pooled, level: float) -> float:
    """In posterior sds, for the parameter where it is largest."""
    level /= TESTS_PER_PARAMETER * len(pooled.names)
    return float(features.smallest_shift(level, pooled.size[0], pooled.degrees[0]).max())


def _subject(finding: Finding, pooled: Pooled) -> str:
    return f"the {finding.feature} of {pooled.title(finding.parameter)} is wrong"
