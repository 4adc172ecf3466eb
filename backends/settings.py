"""What every backend is asked for, and the tuning that the built-in ones share."""

import os
from dataclasses import dataclass

TARGET_ACCEPT = 0.8
MAX_TREEDEPTH = 10


@dataclass(frozen=True)
class Settings:
    """A sampler returns all `draws` of each chain; the harness keeps every `thin`-th."""

    chains: int = 4
    warmup: int = 1000
    draws: int = 1000
    cores: int = 1
    thin: int = 1

    @property
    def kept(self) -> int:
        return self.draws // self.thin


def usable_cores() -> list[int]:
    """The cores that this process may run on. Only Linux can be restricted to some."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))
