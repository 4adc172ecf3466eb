"""Tests pooled over a block of parameters, for an error too small to show in any one of them.

Two are made on the block's normal scores, and two on their squares. The first asks whether the
average over the block is right. The second sums the squared gaps, so their signs may differ.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from backends.model import Floats, Integers, Model
from compare.judge import features
from compare.judge.batch_means import Estimate, batch_deviations, batch_sums, estimate_from, pool
from compare.judge.faults import Fault, in_errors, too_high_or_low, too_wide_or_narrow
from compare.records.comparison import Finding

_FEWEST_MEMBERS, _FEWEST_BATCHES = 5, 25
_EXPECTED, _VARIANCE = features.EXPECTED[:2], features.VARIANCE[:2]
_TABLE_ERROR = np.array([0.001, 0.002])  # what the reference's interpolated CDFs may be off by


@dataclass(frozen=True, eq=False)
class Block:
    """`members` are places among the judged parameters."""

    name: str
    members: Integers


@dataclass(frozen=True, eq=False)
class BlockScores:
    """Every array has one entry for location and one for spread.

    `correlation` is the mean one between members. `trace` and `norm` (Frobenius) are those of
    the covariance of the members' means.
    """

    block: Block
    average: Estimate
    correlation: Floats
    trace: Floats
    norm: Floats


def blocks_of(model: Model, names: Sequence[str]) -> list[Block]:
    """The slopes, and the effects of each column of each group term."""
    every = model.parameter_names
    members = {"slopes": every[int(model.has_intercept) : model.n_coefficients]}
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        for index, column in enumerate(term.columns):
            title = (
                f"{term.name} effects"
                if column == "intercept"
                else f"{column} slopes by {term.name}"
            )
            members[title] = every[blocks.effects][index :: len(term.columns)]
    place = {name: index for index, name in enumerate(names)}
    found = {title: [place[n] for n in own if n in place] for title, own in members.items()}
    return [Block(n, np.array(own)) for n, own in found.items() if len(own) >= _FEWEST_MEMBERS]


class BlockTotals:
    """Adds up a block's scores, a few parameters at a time."""

    def __init__(self, block: Block, edges: Integers) -> None:
        self._block, self._edges = block, edges
        self._sums, self._sds = np.zeros((2, edges[-1])), np.zeros(2)
        self._gram = np.zeros((2, len(edges) - 1, len(edges) - 1))

    def add(self, place: slice, scores: Floats, squares: Floats) -> None:
        """Both arrays are (parameter, draw), for the parameters at `place`."""
        members = self._block.members
        rows = members[(members >= place.start) & (members < place.stop)] - place.start
        gaps = np.stack([scores[rows], squares[rows]]) - _EXPECTED[..., None]
        self._sums += gaps.sum(axis=1)
        self._sds += gaps.std(axis=2).sum(axis=1)
        _, deviations = batch_deviations(batch_sums(gaps, self._edges), self._edges)
        self._gram += deviations.mT @ deviations

    def finish(self) -> BlockScores:
        count = len(self._block.members)
        average = estimate_from(batch_sums(self._sums / count, self._edges), self._edges)
        correlation = (self._sums.var(axis=1) + 1e-150) / (self._sds**2 + 1e-150)
        trace = np.trace(self._gram, axis1=1, axis2=2) + 1e-150
        # The square of an estimated covariance is too large by trace^2 / degrees (Wishart).
        squared = np.sum(self._gram**2, axis=(1, 2)) - trace**2 / average.degrees
        norm = np.sqrt(np.maximum(squared, trace**2 / count))
        if len(self._edges) <= _FEWEST_BATCHES:
            norm = trace  # too few batches to rule out that the members move as one
        return BlockScores(self._block, average, correlation, trace, norm)


def block_faults(
    runs: list[BlockScores], names: Sequence[str], means: Floats, ess: Floats, reference_ess: Floats
) -> list[Fault]:
    """`means` and `ess` are the pooled (feature, parameter) ones. `reference_ess` has one row."""
    block, average = runs[0].block, pool([run.average for run in runs])
    gaps, count = means[:2, block.members] - _EXPECTED, len(block.members)
    # Batches that all missed a slow tail agree too well, so the members' own errors are a floor.
    from_draws = np.mean(_VARIANCE / ess[:2, block.members], axis=1)
    from_reference = np.mean(_VARIANCE / reference_ess[block.members], axis=1)
    correlation = np.mean([run.correlation for run in runs], axis=0)
    variance = np.maximum(1.2 * average.variance, correlation * from_draws)
    variance += correlation * from_reference + _TABLE_ERROR**2
    average = replace(average, variance=variance)

    own = np.sum([run.trace for run in runs], axis=0) / len(runs) ** 2
    trace = np.maximum(1.15 * own, count * from_draws)
    trace += count * (from_reference + (2 * _TABLE_ERROR) ** 2)
    faults, subject = [], f"the {count:,} {block.name}"

    def add(feature: int, sds: float, errors: float, p_value: float, what: str) -> None:
        finding = Finding(
            parameter=block.name,
            feature=features.FEATURES[feature],
            sds=sds,
            errors=errors,
            p_value=p_value,
            pooled=True,
            members=[names[i] for i in block.members],
        )
        reason = f"the {finding.feature} of {subject} is wrong: {what} {in_errors(errors)}"
        faults.append(Fault(finding, reason))

    for feature, words in enumerate((too_high_or_low, too_wide_or_narrow)):
        gap = float(average.mean[feature])
        sds = math.sqrt(max(1 + gap, 0.0)) - 1 if feature else gap
        errors, p_value = float(average.errors[feature]), float(average.p_values[feature])
        add(feature, sds, errors, p_value, f"on average they are {words(sds)}")

        excess = float(gaps[feature] @ gaps[feature] - trace[feature])
        if excess > 0:
            norm = np.sum([run.norm[feature] for run in runs]) / len(runs) ** 2
            exponent = _chi_squared_exponent(excess / (norm * trace[feature] / own[feature]))
            sds = math.sqrt(excess / count) / (1 + feature)
            what = f"their {('means', 'sds')[feature]} are typically {sds:.2g} posterior sds off"
            add(feature, sds, math.sqrt(2 * exponent), math.exp(-exponent), what)
    return faults


def _chi_squared_exponent(excess: float) -> float:
    """A sum of squared normals passes its mean by 2 (sqrt(x) + x) times the norm of their
    covariance with a chance under exp(-x) (Laurent and Massart 2000). This is that x."""
    return (math.sqrt(1 + 2 * excess) - 1) ** 2 / 4
