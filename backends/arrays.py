"""Functions that work alike on NumPy, JAX and torch arrays, and import none of them early."""

from functools import cache
from importlib import import_module
from typing import Any


def array_namespace(x: Any) -> Any:
    """`jax.numpy` or `torch` for their own arrays, and NumPy for anything else."""
    kind: type = type(x)
    return _namespace_of(kind)


@cache
def _namespace_of(kind: type) -> Any:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if packages & {"jax", "jaxlib"}:
        return import_module("jax.numpy")
    return import_module("torch" if "torch" in packages else "numpy")


def log_inv_logit(x: Any) -> Any:
    xp = array_namespace(x)
    if xp.__name__ == "torch":  # whose logaddexp takes no plain number
        return xp.nn.functional.logsigmoid(x)
    return -xp.logaddexp(0.0, -x)
