"""Run the chains of a pure-Python sampler in parallel, in forked processes."""

import logging
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from backends.contract import chain_seeds
from backends.form import stack_chains
from backends.settings import Settings

# One chain's draws and its statistics, each by name and without a chain axis.
type Chain = tuple[dict[str, Any], dict[str, Any]]

_run_chain: Callable[[int], Chain]


def run_forked_chains(
    run_chain: Callable[[int], Chain], seed: int, settings: Settings
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Call `run_chain` with each chain's seed, and return the stacked draws and statistics.

    The processes inherit `run_chain` with its compiled code, which cannot be pickled.
    """
    process_count = min(settings.cores, settings.chains)
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(process_count, context, _initialize_process, (run_chain,)) as pool:
        chains = list(pool.map(_run_inherited_chain, chain_seeds(seed, settings.chains)))
    draws, statistics = map(stack_chains, zip(*chains, strict=True))
    return draws, statistics


def _initialize_process(run_chain: Callable[[int], Chain]) -> None:
    global _run_chain
    _run_chain = run_chain
    logging.disable(logging.INFO)  # Pyro logs every iteration, even with no progress bar


def _run_inherited_chain(seed: int) -> Chain:
    return _run_chain(seed)
