"""What the order of the draws shows about their Monte Carlo error.

An ESS assumes independent chains whose dependent draws are neighbors. Ensembles break the first
assumption, and shuffled or sorted particles the second.
"""

import math

import numpy as np
from scipy import special, stats

from backends.model import Floats
from compare.judge.diagnostics import compute_bulk_and_folded, ess_of_mean

_MAX_PARAMETERS = 16
_BLOCK_LENGTHS, _MIN_BLOCKS = (1, 8, 64), 8
_ENSEMBLE_LEVEL = 1e-4  # the false-positive rate of `is_ensemble`
_MIN_VARIANCE_RATIO, _MAX_STATIC_RATIO = 1.2, 0.5
_NEGLIGIBLE_AUTOCORRELATION = 0.15
_MAX_TREND_ESS = 15  # a chain's series with a lower ESS follows a trend


def select_parameters(values: Floats) -> Floats:
    """Return the first parameters and evenly spaced others, with the last axis moved first."""
    count = values.shape[-1]
    spaced = np.linspace(0, count - 1, _MAX_PARAMETERS // 2).astype(np.intp)
    indices = np.union1d(np.arange(min(count, _MAX_PARAMETERS // 2)), spaced)
    return np.moveaxis(values[..., indices], -1, 0)


def is_ensemble(values: Floats) -> bool:
    """Return whether the chains of (chain, draw, parameter) `values` depend on each other.

    If walkers are permuted at every step, each chain has little autocorrelation, but their mean
    has all of it. This is a two-way analysis of variance on blocks of steps: for independent
    chains, the mean over chains varies as much as the residuals imply. It varies more if the
    walkers mix slowly, and less if they barely move.
    """
    chain_count, length, _ = values.shape
    if chain_count < 2:
        return False
    scores = np.concatenate(compute_bulk_and_folded(select_parameters(values)))
    level = _ENSEMBLE_LEVEL / 2 / len(scores) / len(_BLOCK_LENGTHS)
    for block_length in _BLOCK_LENGTHS:
        if (block_count := length // block_length) < _MIN_BLOCKS:
            break
        shape = len(scores), chain_count, block_count, block_length
        means = scores[..., : block_count * block_length].reshape(shape).mean(axis=3)
        means -= means.mean(axis=2, keepdims=True)
        common = means.mean(axis=1)
        residuals = means - common[:, None]
        residual_variance = residuals.var(axis=(1, 2)) / (chain_count - 1)
        ratio = (common.var(axis=1) + 1e-150) / (residual_variance + 1e-150)
        # Satterthwaite's degrees of freedom, if the block means are an AR(1) process.
        squared = _compute_autocorrelation(residuals.reshape(len(scores), -1)) ** 2
        degrees = np.maximum((block_count - 1) * (1 - squared) / (1 + squared), 1)
        p_values = special.fdtrc(degrees, degrees * (chain_count - 1), ratio)
        is_high = (p_values < level) & (ratio > _MIN_VARIANCE_RATIO)
        is_low = (p_values > 1 - level) & (ratio < _MAX_STATIC_RATIO) & (block_length == 1)
        if np.any(is_high | is_low):
            return True
    return False


def lacks_autocorrelation(values: Floats) -> bool:
    """Return whether successive distinct rows of (draw, parameter) `values` are uncorrelated.

    Independent draws look like this, and so do shuffled particles with common ancestors.
    """
    columns = select_parameters(values)
    columns = columns[:, np.any(np.diff(columns, prepend=np.nan) != 0, axis=0)]
    if columns.shape[1] < _MIN_BLOCKS:
        return False
    limit = max(_NEGLIGIBLE_AUTOCORRELATION, 4.5 / math.sqrt(columns.shape[1]))
    return all(
        abs(_compute_autocorrelation(scores[:, 0]).mean()) < limit
        for scores in compute_bulk_and_folded(columns[:, None])
    )


def is_sorted_sample(columns: Floats, log_weights: Floats, chain_count: int) -> bool:
    """Return whether weighted (parameter, draw) `columns` are sorted, as by nested sampling.

    Either a parameter is sorted, or the weights or distances from the median follow a trend while
    the parameters do not. A slow Markov chain's parameters change as smoothly as its weights.
    """
    bulk, folded = (x[:, 0] for x in compute_bulk_and_folded(columns[:, None]))
    if np.any(np.abs(_correlate(special.ndtr(bulk), np.linspace(0, 1, len(log_weights)))) > 0.99):
        return True
    series = np.vstack([stats.rankdata(log_weights), folded])
    trends = series[ess_of_mean(series[:, None]) < _MAX_TREND_ESS * chain_count]
    if not len(trends):
        return False
    roughness, trend_roughness = (np.min(1 - _compute_autocorrelation(x)) for x in (bulk, trends))
    return bool(roughness > min(0.1, 10 * trend_roughness))


def _compute_autocorrelation(series: Floats) -> Floats:
    """Return the lag-1 autocorrelation along the last axis."""
    return _correlate(series[..., 1:], series[..., :-1])


def _correlate(first: Floats, second: Floats) -> Floats:
    """Return the correlation along the last axis, or 0 for a constant series."""
    first, second = (x - x.mean(axis=-1, keepdims=True) for x in (first, second))
    scale = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.asarray(np.vecdot(first, second) / (scale + 1e-150))
