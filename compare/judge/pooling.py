"""A backend's runs, taken together."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from backends.model import Floats
from compare.judge.combinations import select_joint_moments
from compare.judge.features import ESS_PER_DEGREE
from compare.judge.moments import Moments, pool_moments
from compare.judge.run_summary import RunSummary
from compare.reference import Marginal, Reference
from compare.reference.joint_moments import JointMoments

_OVERDISPERSION_LEVEL = 0.003


@dataclass(frozen=True)
class ReplicateSpread:
    """The variance between chains or seeds, over the variance that their ESS implies."""

    variance_ratio: float
    degrees: int


@dataclass(frozen=True, eq=False)
class Pooled:
    """Arrays are shaped as in Scores, but `reference_ess` is by parameter.

    `degrees` are the degrees of freedom of the variances that `tested_ess` implies. `tested_ess`
    and `cell_variances` include the factor `overdispersion`.
    """

    runs: list[RunSummary]
    names: tuple[str, ...]
    marginals: list[Marginal]
    moments: Moments
    means: Floats
    cell_shares: Floats
    cell_variances: Floats
    ess: Floats
    tested_ess: Floats
    degrees: Floats
    overdispersion: float
    chain_spread: ReplicateSpread
    seed_spread: ReplicateSpread | None
    reference_ess: Floats
    reference_correlation: Floats | None
    reference_moments: JointMoments | None

    @property
    def size(self) -> Floats:
        """What the draws are worth in a test, once the reference's own error is added."""
        return 1 / (1 / self.tested_ess + 1 / self.reference_ess)

    @property
    def sticking_length(self) -> int:
        return max(run.sticking_length for run in self.runs)

    def title(self, name: str) -> str:
        """A group's bare label, such as 17, would say little in a sentence."""
        model = self.runs[0].model
        is_group = not model.is_mixed and name in model.parameter_names[model.n_coefficients + 1 :]
        return f"{model.terms[0].name} {name}" if is_group else name


def pool_runs(runs: list[RunSummary], reference: Reference) -> Pooled:
    marginals = [reference.marginals[name] for name in runs[0].names]
    scores = [run.scores for run in runs]
    tested_ess = len(runs) ** 2 / np.sum([1 / each.tested_ess for each in scores], axis=0)
    chain_spread, seed_spread = _compute_spreads(runs)
    overdispersion = max(map(_compute_overdispersion, filter(None, [chain_spread, seed_spread])))
    # An ensemble's variances are estimated from one series, and not from one for each chain.
    walker_count = np.mean([run.chains if run.is_ensemble else 1 for run in runs])
    cell_variances = np.sum([each.cell_variances for each in scores], axis=0) / len(runs) ** 2
    pooled = Pooled(
        runs=runs,
        names=runs[0].names,
        marginals=marginals,
        moments=pool_moments([run.moments for run in runs]),
        means=np.mean([each.means for each in scores], axis=0),
        cell_shares=np.mean([each.cell_shares for each in scores], axis=0, dtype=np.float64),
        cell_variances=cell_variances,
        ess=len(runs) ** 2 / np.sum([1 / each.ess for each in scores], axis=0),
        tested_ess=tested_ess,
        degrees=tested_ess / overdispersion / walker_count / ESS_PER_DEGREE,
        overdispersion=1.0,
        chain_spread=chain_spread,
        seed_spread=seed_spread,
        reference_correlation=reference.correlation,
        reference_moments=select_joint_moments(reference, runs[0].names),
        reference_ess=np.array([marginal.ess for marginal in marginals]),
    )
    return inflate_variances(pooled, overdispersion)


def inflate_variances(pooled: Pooled, factor: float) -> Pooled:
    """Return `pooled` with every Monte Carlo variance of the draws multiplied by `factor`."""
    return replace(
        pooled,
        cell_variances=pooled.cell_variances * factor,
        tested_ess=pooled.tested_ess / factor,
        overdispersion=pooled.overdispersion * factor,
    )


def estimate_ess_loss(runs: list[RunSummary]) -> float:
    """Return the factor by which chains or seeds show that shuffled particles' ESS is too high."""
    if runs[0].approximate or not any(run.is_unordered for run in runs):
        return 1.0
    spreads = filter(None, _compute_spreads(runs))
    return max((s.variance_ratio for s in spreads if _compute_overdispersion(s) > 1), default=1.0)


def _compute_spreads(runs: list[RunSummary]) -> tuple[ReplicateSpread, ReplicateSpread | None]:
    """Return the spread between chains, and between seeds if there are several.

    Those are independent whatever the order of the draws, so they show what an ESS has missed,
    such as the common ancestors of shuffled particles.
    """
    scores, chains = [run.scores for run in runs], max(runs[0].chains, 2)
    claimed = np.mean([each.variances / each.tested_ess[:2] for each in scores], axis=0)

    def build_spread(variance: Floats, degrees: int) -> ReplicateSpread:
        # Location and spread each count, but the parameters may all move together.
        return ReplicateSpread(float(np.mean(variance / claimed)), 2 * degrees)

    between_chains = np.mean([each.between_chains for each in scores], axis=0) / chains
    chain_spread = build_spread(between_chains, len(runs) * (chains - 1))
    if len(runs) == 1:
        return chain_spread, None
    between_seeds = np.var([each.means[:2] for each in scores], axis=0, ddof=1)
    return chain_spread, build_spread(between_seeds, len(runs) - 1)


def _compute_overdispersion(spread: ReplicateSpread) -> float:
    """Return the 95% upper bound of the variance ratio if it is significantly over 1, else 1."""
    chi_squared = spread.degrees * spread.variance_ratio
    if special.chdtrc(spread.degrees, chi_squared) >= _OVERDISPERSION_LEVEL:
        return 1.0
    return chi_squared / float(special.chdtri(spread.degrees, 0.95))
