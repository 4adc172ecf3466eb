"""From the statistics of dependence to a fault, named as a statistician would name it."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from backends.model import Floats
from compare.judge.batch_means import Estimate, pool
from compare.judge.correlations import fisher_gaps, worst_pair
from compare.judge.faults import Fault, in_errors, too_wide_or_narrow
from compare.judge.pooling import Pooled
from compare.judge.stein import SteinSummary
from compare.records.comparison import Finding


def joint_faults(pooled: Pooled) -> list[Fault]:
    """The worst of each kind of statistic, with p-values that allow for their number."""
    if runs := [run.stein for run in pooled.runs if run.stein]:
        kinds = [_pair_fault, _gradient_fault]
        kinds += [_nonlinear_fault] if len(pooled.names) > 1 else []
        kinds += [_block_fault] if runs[0].blocks else []
        return [kind(runs, pooled).within(1 / len(kinds)) for kind in kinds]
    found = [run.correlations for run in pooled.runs if run.correlations]
    if not found:
        return []
    places, observed = found[0].places, np.mean([each.observed for each in found], axis=0)
    ess = float(pooled.size[:2, places].min())
    i, j, errors, p_value = worst_pair(replace(found[0], observed=observed), ess)
    finding = Finding(parameter="", feature="dependence", sds=0.0, errors=errors, p_value=p_value)
    correlations = float(observed[i, j]), float(found[0].expected[i, j])
    return [_dependence(finding, pooled, places[i], places[j], *correlations)]


def _pool(estimates: list[Estimate], pooled: Pooled) -> Estimate:
    estimate = pool(estimates)
    return replace(estimate, variance=estimate.variance * pooled.overdispersion)


def _dependence(
    finding: Finding,
    pooled: Pooled,
    i: int,
    j: int,
    observed: float,
    expected: float | None = None,
    what: str = "the posterior's gradient in one should be uncorrelated with the other, and is not",
) -> Fault:
    name, partner = pooled.names[i], pooled.names[j]
    finding = replace(finding, parameter=name, partner=partner, observed=observed)
    if expected is not None:
        digits = 2 if abs(observed - expected) > 0.03 else 4
        what = f"their correlation is {observed:.{digits}f}, not {expected:.{digits}f}"
        finding = replace(finding, expected=expected, sds=observed - expected)
    pair = f"{pooled.title(name)} and {pooled.title(partner)}"
    return Fault(
        finding, f"the dependence between {pair} is wrong: {what} {in_errors(finding.errors)}"
    )


def _correlations(runs: list[SteinSummary]) -> Floats:
    covariance = np.mean([run.covariance for run in runs], axis=0)
    sds = np.sqrt(np.diag(covariance)) + 1e-150
    return np.asarray(covariance / np.outer(sds, sds))


def _worst(estimate: Estimate, feature: str) -> tuple[list[int], Finding]:
    """Its place, and a finding whose `sds` is still the statistic's own mean."""
    place = np.unravel_index(estimate.errors.argmax(), estimate.mean.shape)
    errors = float(estimate.errors[place])
    p_value = 2 * float(special.stdtr(estimate.degrees, -errors)) * estimate.mean.size
    mean = float(estimate.mean[place])
    finding = Finding(parameter="", feature=feature, sds=mean, errors=errors, p_value=p_value)
    # Negated, so that up means too high or too wide.
    finding = replace(finding, batch_means=(-estimate.some_batches[place]).tolist())
    return [int(index) for index in place], finding


def _scaled_to_null(estimate: Estimate, is_square: np.ndarray | bool) -> Estimate:
    """A mean of squares that is too low has too low a sample variance as well."""
    ratio = np.where(is_square, np.clip(1 - estimate.mean, 0.25, 1.0), 1.0)
    return replace(estimate, variance=estimate.variance / ratio**2)


def _gap_in_sd(statistic: float) -> float:
    """The statistic is 1 less the ratio of a variance to the right one."""
    return math.sqrt(max(1 - statistic, 0.0)) - 1


def _gradient_fault(runs: list[SteinSummary], pooled: Pooled) -> Fault:
    (index,), finding = _worst(_pool([run.gradient for run in runs], pooled), "location")
    # The gradient's sd is one over the parameter's, given the others.
    sds = -finding.sds / float(np.mean([run.gradient_sds[index] for run in runs]) + 1e-300)
    name, side = pooled.names[index], "high" if sds > 0 else "low"
    what = f"given the other parameters, it is {abs(sds):.2g} of its sds too {side}"
    reason = f"the location of {pooled.title(name)} is wrong: {what} {in_errors(finding.errors)}"
    return Fault(replace(finding, parameter=name, sds=sds), reason)


def _pair_fault(runs: list[SteinSummary], pooled: Pooled) -> Fault:
    pairs = _pool([run.pairs for run in runs], pooled)
    (i, j), finding = _worst(_scaled_to_null(pairs, np.eye(len(pairs.mean)) > 0), "dependence")
    observed, expected = _correlations(runs), None
    if (exact := pooled.reference_correlation) is not None and exact.shape == observed.shape:
        # Name the correlation of these two that is most plainly wrong, on Fisher's z scale.
        apart = fisher_gaps(observed, exact)[[i, j]]
        row, column = np.unravel_index(apart.argmax(), apart.shape)
        if apart.max() * math.sqrt(pooled.size[1, i]) > 4:
            i, j = sorted([(i, j)[row], int(column)])
            expected = float(exact[i, j])

    if i != j:
        return _dependence(finding, pooled, i, j, float(observed[i, j]), expected)
    name, gap = pooled.names[i], _gap_in_sd(finding.sds)
    what = (
        f"given the other parameters, it is {too_wide_or_narrow(gap)} {in_errors(finding.errors)}"
    )
    finding = replace(finding, parameter=name, feature="spread", sds=gap)
    return Fault(finding, f"the joint spread of {pooled.title(name)} is wrong: {what}")


def _nonlinear_fault(runs: list[SteinSummary], pooled: Pooled) -> Fault:
    estimate = _pool([run.nonlinear for run in runs], pooled)
    (statistic, i, j), finding = _worst(estimate, "dependence")
    if i == j:  # the mean over all pairs, so name the pair that adds most to it
        pairs = estimate.errors[statistic] * (1 - np.eye(estimate.mean.shape[1]))
        i, j = map(int, np.unravel_index(pairs.argmax(), pairs.shape))
    moment, first, second = "spread" if statistic else "mean", pooled.names[i], pooled.names[j]
    what = (
        f"the {moment} of {pooled.title(second)} depends wrongly on {pooled.title(first)}, "
        "in a way that a correlation does not show"
    )
    return _dependence(finding, pooled, i, j, float(_correlations(runs)[i, j]), what=what)


def _block_fault(runs: list[SteinSummary], pooled: Pooled) -> Fault:
    estimate = _scaled_to_null(_pool([run.pooled for run in runs], pooled), is_square=True)
    (statistic, index), finding = _worst(estimate, "spread")
    block, gap = runs[0].blocks[index], _gap_in_sd(finding.sds)
    members = [pooled.names[i] for i in block.members]
    which = ("each is on average", "their average is")[statistic]
    what = f"given the other parameters, {which} {too_wide_or_narrow(gap)}"
    return Fault(
        replace(finding, parameter=block.name, sds=gap, pooled=True, members=members),
        f"the joint spread of the {len(members):,} {block.name} is wrong: {what} "
        + in_errors(finding.errors),
    )
