"""A job is one backend on one model with one seed. A run is what came of it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

import backends
from backends.cache import digest
from backends.contract import Draws
from backends.loaded import Loaded
from backends.model import Model
from backends.registry import Backend
from backends.settings import Settings
from compare.harness.machine import backend_versions
from compare.records.run import RunRecord

Progress = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Job:
    """`code` stands for the backend's source, as `code_of` gives it."""

    backend: Backend
    code: str
    model: Model
    settings: Settings
    seed: int

    @property
    def options_text(self) -> str:
        """The backend's options, in a form that does not depend on their order."""
        return repr(sorted(self.backend.options.items()))

    @cached_property
    def setup(self) -> str:
        """Jobs with the same setup share one call of `prepare`."""
        return digest(self.code, self.options_text, self.model.fingerprint, repr(self.settings))

    @cached_property
    def key(self) -> str:
        """Changes with all that was asked for. `Run.loaded` holds what else a run rested on."""
        return digest(self.backend.label, self.setup, str(self.seed))


@dataclass(frozen=True, eq=False)
class Run:
    record: RunRecord
    draws: Draws | None = None
    log: str = ""
    loaded: Loaded | None = None


def seeds_from(seed: int, count: int) -> list[int]:
    """The seed itself, then unrelated ones: a sampler may well add the chain's number to it."""
    others = np.random.SeedSequence(seed).generate_state(count - 1) >> 1
    return [seed, *others.tolist()]


def code_of(backend: Backend) -> str:
    """A digest of the adapter's source and of its libraries' versions."""
    versions = repr(backend_versions(backend))
    own = backend.source or b"", backend.pickled or b""
    return digest(os.fsencode(backend.name), _built_in_source(), versions, *own)


@cache
def _built_in_source() -> str:
    package = Path(backends.__file__).parent
    paths = [*package.rglob("*.py"), *(package / "programs").glob("*.stan")]
    return digest(*(path.read_bytes() for path in sorted(paths)))
