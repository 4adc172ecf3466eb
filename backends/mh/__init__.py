"""Metropolis-Hastings for this model: beyond one rate, Hamiltonian Monte Carlo. See docs/mh.md."""

from dataclasses import replace

from backends.contract import Sampler
from backends.mh import hamiltonian, independence, random_walk, textbook
from backends.model import Model
from backends.settings import TARGET_ACCEPT, Settings


def prepare(
    model: Model,
    settings: Settings,
    proposal: str = "fitted",
    target_accept: float = TARGET_ACCEPT,
    **width: float,
) -> Sampler:
    def sampler(settings: Settings) -> Sampler:
        if proposal == "random-walk" and not model.is_one_rate:
            return random_walk.sampler(model, settings, *width.values())
        if proposal != "fitted":
            return textbook.sampler(model, settings, proposal, *width.values())
        if model.is_one_rate:
            return independence.sampler(model, settings)
        return hamiltonian.sampler(model, settings, target_accept)

    # Numba compiles on the first call. Nothing that this call fits is kept.
    sampler(replace(settings, warmup=0, draws=1))(0)
    return sampler(settings)
