"""Is an MCMC sampler right, and how fast is it?

The names here are imported on first use, so that `import compare` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from compare.errors import InputError
    from compare.verbs.check import assert_agrees, check
    from compare.verbs.describe import describe
    from compare.verbs.estimate import estimate
    from compare.verbs.model import model
    from compare.verbs.results import Results, load
    from compare.verbs.run import run
    from compare.verbs.sweep import audit, sweep

__all__ = [
    "InputError",
    "Results",
    "assert_agrees",
    "audit",
    "check",
    "describe",
    "estimate",
    "load",
    "model",
    "run",
    "sweep",
]

_MODULES = {
    "errors": ("InputError",),
    "verbs.check": ("assert_agrees", "check"),
    "verbs.describe": ("describe",),
    "verbs.estimate": ("estimate",),
    "verbs.model": ("model",),
    "verbs.results": ("Results", "load"),
    "verbs.run": ("run",),
    "verbs.sweep": ("audit", "sweep"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"compare.{module}"), name)
    raise AttributeError(f"module 'compare' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
