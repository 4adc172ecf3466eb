"""Draws as samplers really return them, made into equally weighted chains of equal length."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import fft, special

from backends.contract import Draws
from backends.model import Floats, Integers
from compare.judge.ordering import is_sorted_sample, select_parameters

MOST_TESTED = 500_000  # draws of a run, which would show a shift of under 0.01 sd
_FEWEST_STEPS = 8  # of each walker


def stride_for(draws: Draws) -> int:
    """Only one in this many draws is tested, which bounds the memory that a parameter takes."""
    chains, length, _ = draws.values.shape
    return max(min(math.ceil(chains * length / MOST_TESTED), min(draws.lengths) // 1000), 1)


def equally_weighted(draws: Draws) -> Draws:
    """Ordinary chains come back as they are. Others keep their order, so ESS sees all repeats.

    Weighted points that are sorted have no order to mix in, and become one shuffled chain.
    """
    stride, is_weighted = stride_for(draws), "log_weights" in draws.statistics
    if stride > 1 and not is_weighted:
        statistics = {name: each[:, ::stride] for name, each in draws.statistics.items()}
        draws = replace(draws, values=draws.values[:, ::stride], statistics=statistics)
    chains, length, _ = draws.values.shape
    order: Integers = np.flatnonzero(~np.isnan(draws.values[..., 0]))
    walkers = _count_walkers(draws.values.reshape(chains * length, -1)[order, :4])
    if walkers == length > 400:
        walkers = 0  # long chains that share their random numbers, which is a fault of its own
    if walkers:
        chains, order = walkers, order[: len(order) // walkers * walkers]
        order = order.reshape(-1, walkers).T.ravel()
    if is_weighted:
        log_weights = draws.statistics["log_weights"].ravel()
        columns = select_parameters(draws.values.reshape(len(log_weights), -1))
        if is_sorted_sample(columns[:, order], log_weights[order], chains):
            chains, order = 1, np.random.default_rng(0).permutation(order)
        order = order[_resample(log_weights[order], len(order) // stride)]
    elif not walkers and len(order) == chains * length:
        return draws
    order = order[: len(order) // chains * chains].reshape(chains, -1)

    def arranged(array: Any) -> Any:
        return array.reshape(-1, *array.shape[2:])[order]

    statistics = {n: arranged(x) for n, x in draws.statistics.items() if n != "log_weights"}
    return replace(draws, values=arranged(draws.values), statistics=statistics)


def _resample(log_weights: Floats, count: int) -> Integers:
    """Systematic resampling (Kitagawa 1996), which adds the least noise."""
    cumulative = np.cumsum(special.softmax(log_weights))
    positions = cumulative[-1] * (np.arange(count) + 0.5) / count
    return np.asarray(np.searchsorted(cumulative, positions))


def _count_walkers(values: Floats) -> int:
    """How many chains are interleaved in these (draw, parameter) values, or 0 if none are.

    emcee's flat chain and its (step, walker) array list every walker at each step. Neighbours
    are then unrelated, and the autocorrelation, where ESS would stop looking, jumps up again at
    the number of walkers.
    """
    count = len(values)
    if count < 4 * _FEWEST_STEPS:
        return 0
    ranks = np.argsort(np.argsort(values, axis=0, kind="stable"), axis=0) - (count - 1) / 2
    size = fft.next_fast_len(2 * count, real=True)
    power = np.sum(np.abs(fft.rfft(ranks, size, axis=0)) ** 2, axis=1)
    autocovariance = fft.irfft(power, size)[: count // _FEWEST_STEPS + 1]
    autocorrelation = autocovariance / autocovariance[0]
    lag = 3 + int(np.argmax(autocorrelation[3:]))  # ESS copes with a period of two by itself
    between = np.abs(autocorrelation[1:lag])
    margin = 2 * max(between[0], between[-1], np.median(between)) + 7 / math.sqrt(count)
    # A walker forgets, so a modest peak that never fades is some other periodic fault.
    margin += min(np.median([0.0, *np.abs(autocorrelation[2 * lag :: lag])]), 0.4)
    repeats_exactly = np.array_equal(values[lag:], values[:-lag])  # one seed for every chain
    return lag if autocorrelation[lag] > margin and not repeats_exactly else 0
