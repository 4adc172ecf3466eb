"""Do a backend's pooled runs agree with the posterior? docs/verdict.md gives the reasons."""

from dataclasses import replace

from compare.errors import listed
from compare.judge import Criteria
from compare.judge.blocks import block_faults
from compare.judge.faults import Fault
from compare.judge.joint_tests import joint_faults
from compare.judge.marginal_tests import feature_fault, impossible_draw, shape_fault, smallest_shift
from compare.judge.mixing import dependent_chains, heavy_tailed_weights, poor_mixing, unmixed
from compare.judge.parameters import parameter_summaries
from compare.judge.pooling import Pooled, inflate_variances, pool_runs
from compare.judge.run_summary import RunSummary
from compare.judge.tolerance import beyond_tolerance, compute_error, largest_possible_error
from compare.judge.unobserved_error import find_unobserved_error
from compare.records.comparison import BackendResult
from compare.reference import Reference

# Of the false-alarm rate, for each of the two families of joint tests where it can be made.
_JOINT_SHARE = 0.15


def judge(
    runs: list[RunSummary],
    reference: Reference,
    criteria: Criteria = Criteria(),  # noqa: B008
) -> BackendResult:
    pooled, is_accurate = pool_runs(runs, reference), reference.doubt is None
    parameters = parameter_summaries(pooled, reference)
    unchecked = [name for name in reference.marginals if name not in parameters]
    result = _decide(pooled, is_accurate, criteria)
    lacking = [name for name in unchecked if criteria.only is None or name in criteria.only]
    if lacking and result.verdict == "agrees":
        reason = (
            f"no fault shows, but there are no draws of {listed(lacking, 4)}; match them with "
            "--rename, or name the parameters to judge with --only"
        )
        result = replace(result, verdict="inconclusive", reason=reason)
    if length := pooled.sticking_length:
        sticking = f"a chain stuck on one value for {length:,} draws"
        result = replace(result, reason=f"{result.reason}; {sticking}")
    if result.finding and result.verdict != "disagrees":
        result = replace(result, finding=replace(result.finding, members=[], batch_means=[]))
    return replace(
        result,
        parameters=parameters,
        unchecked=unchecked,
        approximate=runs[0].approximate,
        error=compute_error(pooled) if is_accurate else None,
        detectable_sds=_detectable(pooled, criteria.false_alarm_rate) if is_accurate else None,
    )


def _decide(pooled: Pooled, is_accurate: bool, criteria: Criteria) -> BackendResult:
    level, tolerance = criteria.false_alarm_rate, criteria.tolerance
    if reason := heavy_tailed_weights(pooled.runs):
        return BackendResult(verdict="inconclusive", reason=reason)
    stray = impossible_draw(pooled) if is_accurate else None
    if stray and tolerance is None:
        return _disagrees(stray, pooled)
    if reason := dependent_chains(pooled.runs):
        return BackendResult(verdict="failed", reason=reason)

    def find_fault(tested: Pooled) -> Fault | None:
        if tolerance is None:
            return _worst_fault(tested, is_accurate, level)
        if stray and stray.finding.feature == "location" and abs(stray.finding.sds) > tolerance:
            return stray
        return beyond_tolerance(tested, tolerance) if is_accurate else None

    fault = find_fault(pooled)
    if fault and fault.finding.p_value < level:
        if unobserved := find_unobserved_error(pooled, criteria):
            remaining = find_fault(inflate_variances(pooled, unobserved.variance_factor))
            if remaining and remaining.finding.p_value >= level:
                reason = f"at face value, {fault.reason}; but {unobserved.explanation}"
                return BackendResult(verdict="inconclusive", reason=reason, finding=fault.finding)
        return _disagrees(fault, pooled)

    result = BackendResult(
        verdict="inconclusive", reason="", finding=fault.finding if fault else None
    )
    poor = poor_mixing(pooled)
    if not is_accurate:
        reason = "the reference is not accurate enough to agree with"
        if fault:
            reason = f"the joint tests find no fault, but {reason}"
        return replace(result, reason=f"{reason}; also, {poor.cause}" if poor else reason)
    if poor:
        return replace(
            result, reason=f"{poor.cause}; {poor.advice}", draws_needed=poor.draws_needed
        )
    if tolerance is None:
        reason = (
            f"a shift of {_detectable(pooled, level):.2g} posterior sds or more would have shown"
        )
        return replace(result, verdict="agrees", reason=reason)
    bound = largest_possible_error(pooled, level)
    if bound < tolerance:
        reason = (
            f"its error is under {bound:.2g} posterior sds, within the tolerance of {tolerance:g}"
        )
        return replace(result, verdict="agrees", reason=reason)
    if stray:
        return replace(result, reason=f"{stray.reason}, which leaves its error unknown")
    reason = (
        f"its error may be as large as {bound:.2g} posterior sds, but is not shown to be beyond "
        f"the tolerance of {tolerance:g}; more draws would narrow that"
    )
    return replace(result, reason=reason)


def _worst_fault(pooled: Pooled, is_accurate: bool, level: float) -> Fault | None:
    """If several tests fail, the plainest account of why. Otherwise the nearest to failing."""
    runs, faults = pooled.runs, []
    if is_accurate:
        share = _marginal_share(pooled)
        marginal = [feature_fault(pooled, level * share), shape_fault(pooled)]
        faults = [fault.within(share) for fault in marginal]
        for block in zip(*(run.blocks for run in runs), strict=True):
            ess = pooled.tested_ess, pooled.reference_ess
            found = block_faults(list(block), pooled.names, pooled.means, *ess)
            faults += [each.within(_JOINT_SHARE / 4 / len(runs[0].blocks)) for each in found]
    if failing := [fault for fault in faults if fault.finding.p_value < level]:
        first = failing[0].finding
        # Any wrong moment or tail bends the shape too, so shape must be much the larger.
        weights = {"shape": 0.0 if abs(first.sds) > 0.5 else 0.5}
        return max(failing, key=lambda f: f.finding.errors * weights.get(f.finding.feature, 1.0))
    joint = [fault.within(_JOINT_SHARE) for fault in joint_faults(pooled)]
    failing = [fault for fault in joint if fault.finding.p_value < level]
    return failing[0] if failing else min(faults + joint, key=_p_value, default=None)


def _p_value(fault: Fault) -> float:
    return fault.finding.p_value


def _marginal_share(pooled: Pooled) -> float:
    run = pooled.runs[0]
    has_block_tests = bool(run.blocks)
    has_joint_tests = len(pooled.names) > 1 or bool(run.stein)
    return 1 - _JOINT_SHARE * sum([has_block_tests, has_joint_tests])


def _detectable(pooled: Pooled, level: float) -> float:
    return smallest_shift(pooled, level * _marginal_share(pooled))


def _disagrees(fault: Fault, pooled: Pooled) -> BackendResult:
    cause = unmixed(pooled)
    reason = f"{cause}; {fault.reason}" if cause else fault.reason
    return BackendResult(verdict="disagrees", reason=reason, finding=fault.finding)
