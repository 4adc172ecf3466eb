"""The default for one rate: an independence proposal fitted to the posterior.

The proposal picks one of many cells of about equal posterior mass, then a point within it, so
it follows any skew. The two outer cells fall off as 1/x**2, as a Cauchy prior does and more slowly
than any other: the ratio of posterior to proposal is bounded, and the chain cannot stick in a tail.
"""

import math
from typing import Any

import numpy as np

from backends.contract import Sampler
from backends.mh.compiled import kernel, routine, run_chains, use_widest_vectors
from backends.mh.elementary import exp
from backends.mh.rate import Rate, log_density, mode_and_sd, rate_of
from backends.model import Floats, Model
from backends.settings import Settings

_CELLS, _GRID_POINTS = 256, 256
_GRID_DEPTH = 12.0  # how far a concave log density falls before the grid ends
_HEAVY_CELLS, _HEAVY_REACH = 4096, 1e6
_EVEN_SHARE = 0.05  # of the cells, spread evenly over a heavy-tailed posterior's grid
_WORTH_A_THREAD = 20_000  # iterations; waking a thread takes longer than fewer do


def sampler(model: Model, settings: Settings) -> Sampler:
    shape, iterations = (settings.chains, settings.draws), settings.warmup + settings.draws
    cores = settings.cores if settings.chains * iterations > _WORTH_A_THREAD else 1
    prior = model.priors.intercept
    if 0 < rate_of(model).prior.power < 1:
        raise NotImplementedError(f"the tails of {prior} are heavier than its proposal's")

    def sample(seed: int) -> dict[str, Any]:
        rate = rate_of(model)
        if prior.is_log_concave:
            grid, edges, even_share = np.empty(_GRID_POINTS), np.empty(_CELLS - 1), 0.0
            _fill_grid(rate, grid)
        else:
            grid, edges = _heavy_tailed_grid(rate, prior.scale), np.empty(_HEAVY_CELLS - 1)
            even_share = _EVEN_SHARE
        peak = _fill_edges(rate, grid, even_share, np.empty(len(grid)), edges)
        uniforms = np.random.default_rng(seed).random((settings.chains, 2, iterations + 1))
        logodds, accepted = np.empty(shape), np.empty(shape, np.bool_)

        def run(c: int) -> None:
            weights = np.empty(iterations + 1)
            _run_chain(rate, peak, edges, uniforms[c], weights, logodds[c], accepted[c])

        run_chains(run, settings.chains, cores)
        return {"logodds": logodds, "acceptance_rate": accepted, "n_steps": np.ones(shape, np.int8)}

    return sample


@routine
def _reach(rate: Rate, mode: float, step: float) -> float:
    while log_density(rate, mode + step) > log_density(rate, mode) - _GRID_DEPTH:
        step *= 1.5
    return step


@kernel
def _fill_grid(rate: Rate, grid: Floats) -> None:
    """For a log-concave posterior: points that are dense near the mode, and ever sparser."""
    mode, sd = mode_and_sd(rate)
    unit = min(sd, 1.0)
    first = math.asinh(_reach(rate, mode, -unit) / unit)
    spacing = (math.asinh(_reach(rate, mode, unit) / unit) - first) / (len(grid) - 1)
    for i in range(len(grid)):
        grid[i] = mode + 0.5 * unit * (exp(first + i * spacing) - exp(-first - i * spacing))


def _heavy_tailed_grid(rate: Rate, prior_scale: float) -> Floats:
    """Data far out in the prior's tail make two modes, so it is dense wherever one can be."""
    successes, failures = rate.successes + 0.5, rate.failures + 0.5
    of_data = math.log(successes / failures), math.sqrt(1 / successes + 1 / failures)
    grids, reach = [], _HEAVY_REACH * (prior_scale + abs(rate.prior.location) + 1.0)
    for centre, sd in (mode_and_sd(rate), of_data, (rate.prior.location, prior_scale)):
        unit = min(sd, 1.0)
        end = math.asinh(reach / unit)
        grids.append(centre + unit * np.sinh(np.linspace(-end, end, _GRID_POINTS)))
    return np.unique(grids)


@kernel
def _fill_edges(rate: Rate, grid: Floats, even_share: float, cdf: Floats, edges: Floats) -> float:
    """Fill in the edges between the cells, and return the highest log density seen.

    An `even_share` keeps any one cell from spanning a valley and the foot of a narrow mode.
    """
    peak, intervals = -math.inf, len(grid) - 1
    for i in range(intervals):
        cdf[i + 1] = log_density(rate, 0.5 * (grid[i] + grid[i + 1]))
    for i in range(intervals):
        peak = max(peak, cdf[i + 1])
    for i in range(intervals):
        cdf[i + 1] = exp(cdf[i + 1] - peak) * (grid[i + 1] - grid[i])
    cdf[0] = 0.0
    for i in range(intervals):
        cdf[i + 1] += cdf[i]
    mass = cdf[-1]
    for i in range(len(cdf)):
        cdf[i] = (1.0 - even_share) * cdf[i] / mass + even_share * i / intervals

    i = 1
    for edge in range(len(edges)):
        probability = (edge + 1) / (len(edges) + 1)
        while cdf[i] < probability:
            i += 1
        share = (probability - cdf[i - 1]) / (cdf[i] - cdf[i - 1])
        edges[edge] = grid[i - 1] + share * (grid[i] - grid[i - 1])
    return peak


@kernel
def _run_chain(
    rate: Rate,
    peak: float,
    edges: Floats,
    uniforms: Floats,
    weights: Floats,
    logodds: Floats,
    accepted: Any,
) -> None:
    use_widest_vectors()
    count, cells, proposals = len(weights), len(edges) + 1, uniforms[0]
    for i in range(count):  # each proposal replaces the uniform number that it is made from
        cell = int(proposals[i] * cells)
        within = 1.0 - (proposals[i] * cells - cell)  # never 0
        if 0 < cell < cells - 1:
            weights[i] = edges[cell] - edges[cell - 1]
            proposals[i] = edges[cell - 1] + within * weights[i]
        else:
            edge, inner = (edges[0], edges[1]) if cell == 0 else (edges[-1], edges[-2])
            proposals[i] = edge + 2.0 * (edge - inner) * (1.0 / within - 1.0)
            weights[i] = 2.0 * abs(edge - inner) / within**2
    # A weight is posterior over proposal, so a ratio of weights includes the Hastings term.
    # The loops are the same, but the second has no call to log1p and so vectorises.
    if rate.prior.power:
        for i in range(count):
            weights[i] *= exp(log_density(rate, proposals[i]) - peak)
    else:
        for i in range(count):
            weights[i] *= exp(log_density(rate, proposals[i]) - peak)

    current, first_kept = 0, count - len(logodds)
    for i in range(1, count):
        if uniforms[1, i] * weights[current] < weights[i]:
            current = i
        if i >= first_kept:
            logodds[i - first_kept] = proposals[current]
            accepted[i - first_kept] = current == i
