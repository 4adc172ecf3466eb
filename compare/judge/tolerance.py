"""How wrong the draws are, and whether that is within the user's tolerance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from backends.model import Floats
from compare.judge import features
from compare.judge.combinations import compute_mean_and_covariance, find_worst_directions, project
from compare.judge.faults import Fault, too_high_or_low
from compare.judge.moments import Moments
from compare.judge.pooling import Pooled
from compare.records.comparison import Error, Finding

_STATISTICS = ("mean", "sd", "5% quantile", "95% quantile")
_ALL_BATCHES = slice(None)


@dataclass(frozen=True, eq=False)
class Gaps:
    """(statistic, column) arrays, in posterior sds. `mcse` includes the reference's error.

    A column is one parameter in `names`. With `partners`, it is a linear combination, and the two
    name its largest terms.
    """

    names: tuple[str, ...]
    sds: Floats
    mcse: Floats
    degrees: Floats
    partners: tuple[str, ...] | None = None

    def get_error(self, flat_index: int) -> Error:
        statistic, column = divmod(flat_index, len(self.names))
        return Error(
            parameter=self.names[column],
            partner=self.partners[column] if self.partners else None,
            statistic=_STATISTICS[statistic],
            sds=float(self.sds[statistic, column]),
            mcse=float(self.mcse[statistic, column]),
        )


def compute_error(pooled: Pooled) -> Error:
    """Return the largest gap. For this comparison, a combination's is reduced by two MCSEs."""
    candidates = [gaps.get_error(int(np.abs(gaps.sds).argmax())) for gaps in _estimate_gaps(pooled)]
    return max(candidates, key=lambda error: abs(error.sds) - 2 * error.mcse * bool(error.partner))


def beyond_tolerance(pooled: Pooled, tolerance: float) -> Fault:
    """The gap that is most surely beyond it. Any of them would do, hence Bonferroni."""
    all_gaps, candidates = _estimate_gaps(pooled), []
    for gaps in all_gaps:
        p_values = special.stdtr(gaps.degrees, (tolerance - np.abs(gaps.sds)) / gaps.mcse).ravel()
        index = int(np.lexsort((-np.abs(gaps.sds).ravel(), p_values.clip(1e-12)))[0])
        candidates.append((float(p_values[index]), gaps.get_error(index)))
    # A gross error in one parameter is also one in a combination, and the first is clearer.
    p_value, error = min(candidates, key=lambda candidate: max(candidate[0], 1e-12))
    subject = pooled.title(error.parameter)
    feature = features.FEATURES[_STATISTICS.index(error.statistic)]
    observed = expected = None
    if error.partner:
        subject = f"a linear combination, mostly of {subject} and {pooled.title(error.partner)},"
        feature, (observed, expected) = "dependence", _compute_correlations(pooled, error)
    finding = Finding(
        parameter=error.parameter,
        partner=error.partner,
        feature=feature,
        sds=error.sds,
        errors=abs(error.sds) / error.mcse,
        p_value=min(p_value * sum(gaps.sds.size for gaps in all_gaps), 1.0),
        observed=observed,
        expected=expected,
    )
    what = f"the {error.statistic} of {subject} is {too_high_or_low(error.sds)}"
    return Fault(finding, f"{what} (MCSE {error.mcse:.1g}), beyond the tolerance of {tolerance:g}")


def largest_possible_error(pooled: Pooled, level: float) -> float:
    """An upper confidence bound. It fails only if the truly worst gap's own bound does, so it
    needs no allowance for their number (the intersection-union test of Berger 1982).

    The worst combinations are chosen and measured on the same draws, which overstates their gaps.
    """
    combinations = _compute_combination_gaps(pooled, is_held_out=False)
    return max(
        float(np.max(np.abs(gaps.sds) - special.stdtrit(gaps.degrees, level) * gaps.mcse))
        for gaps in filter(None, [_compute_marginal_gaps(pooled), combinations])
    )


def _estimate_gaps(pooled: Pooled) -> list[Gaps]:
    combinations = _compute_combination_gaps(pooled, is_held_out=True)
    return list(filter(None, [_compute_marginal_gaps(pooled), combinations]))


def _compute_marginal_gaps(pooled: Pooled) -> Gaps:
    tails = features.TAIL_PROBABILITIES[:2]
    exact = np.array([(m.mean, m.sd, *m.quantile(tails)) for m in pooled.marginals]).T

    def compute_gaps(moments: Moments) -> Floats:
        return np.asarray(
            (np.vstack([moments.mean, moments.sd, moments.quantiles[:2]]) - exact) / exact[1]
        )

    by_run = np.array([compute_gaps(run.moments) for run in pooled.runs])
    variance = (pooled.moments.mcse / exact[1]) ** 2
    sds, variance = _combine_runs(pooled, compute_gaps(pooled.moments), by_run, variance)
    # What one draw from the reference would leave uncertain, if its marginal were normal.
    variance += np.array([[1.0], [0.5], [4.5], [4.5]]) / pooled.reference_ess
    return Gaps(pooled.names, sds, np.sqrt(variance) + 1e-12, pooled.degrees[:4])


def _compute_combination_gaps(pooled: Pooled, is_held_out: bool) -> Gaps | None:
    """Return the gaps in the mean and the sd of the worst linear combinations.

    If `is_held_out`, the combinations are chosen on the first half of the batches and measured on
    the second, so that choosing among so many does not bias the gaps.
    """
    if (reference := pooled.reference_moments) is None:
        return None

    def split(sums: Floats) -> tuple[slice, slice]:
        half = len(sums) // 2
        return (slice(half), slice(half, None)) if is_held_out else (_ALL_BATCHES, _ALL_BATCHES)

    run_sums = [run.joint_moments.sums for run in pooled.runs if run.joint_moments]
    directions = find_worst_directions(
        np.concatenate([sums[split(sums)[0]] for sums in run_sums]),
        reference.sums[split(reference.sums)[0]],
    )
    expected, *observed = (
        project(sums, directions, split(sums)[1]) for sums in (reference.sums, *run_sums)
    )
    scale = expected.moments[1]
    by_run = np.array([(run.moments - expected.moments) / scale for run in observed])
    variance = np.sum([run.variances for run in observed], axis=0) / (len(observed) * scale) ** 2
    sds, variance = _combine_runs(pooled, by_run.mean(axis=0), by_run, variance)
    mean_variance, sd_variance = expected.variances / scale**2
    # The gaps are in units of the reference's sd, so its error is proportional to them.
    reference_variance = np.array(
        [mean_variance + sds[0] ** 2 * sd_variance, (1 + sds[1]) ** 2 * sd_variance]
    )
    total = variance + reference_variance + 1e-24
    run_degrees = sum(len(sums) - 1 for sums in run_sums)
    inverse_degrees = (  # Satterthwaite
        (variance / total) ** 2 / run_degrees
        + (reference_variance / total) ** 2 / (len(reference.sums) - 1)
    )
    largest_terms = np.argsort(-np.abs(directions), axis=0)[:2]
    names, partners = (
        tuple(reference.names[i] for i in row) for row in np.sort(largest_terms, axis=0)
    )
    return Gaps(names, sds, np.sqrt(total), 1 / (inverse_degrees + 1e-12), partners)


def _combine_runs(
    pooled: Pooled, gaps: Floats, by_run: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Return the pooled `gaps` and their `variance`, corrected for how the runs differ."""
    if not pooled.runs[0].approximate:
        return gaps, variance * pooled.overdispersion
    if len(by_run) == 1:
        return gaps, variance
    # Each seed is another fit, and a user gets one: their errors must not average out.
    between = np.maximum(by_run.var(axis=0, ddof=1) - len(by_run) * variance, 0.0)
    mean = by_run.mean(axis=0)
    return np.copysign(np.sqrt(mean**2 + between), mean), variance + between / len(by_run)


def _compute_correlations(pooled: Pooled, error: Error) -> tuple[float, float]:
    """Return the correlation of the two parameters of `error`, in the draws and the reference."""
    pair, correlations = [error.parameter, str(error.partner)], []
    for source in ([run.joint_moments for run in pooled.runs], [pooled.reference_moments]):
        sums = np.concatenate([moments.select(pair).sums for moments in source if moments])
        covariance = compute_mean_and_covariance(sums)[1]
        scale = math.sqrt(abs(covariance[0, 0] * covariance[1, 1])) + 1e-150
        correlations.append(float(covariance[0, 1] / scale))
    return correlations[0], correlations[1]
