"""The environment variables that a worker gets, and which of them could change its draws."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from backends.cache import CACHE_VARIABLE, cache_folder, digest
from backends.registry import Backend

# The cores go to the chains, not to threads inside one.
_ONE_THREAD = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    "NUMEXPR_NUM_THREADS",
)
# These pools are how their libraries run chains side by side.
_A_THREAD_A_CORE = ("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")

_READ_BY_BUILT_INS = re.compile(
    r"PYTHONPATH|CXX|LD_.*|(CMDSTAN|STAN|PYTENSOR|NUMBA|XLA|JAX|TORCH|PYRO).*"
)
# These differ from one shell or batch job to the next, or are set by an import.
_OF_THE_SHELL = re.compile(
    r"_|(OLD)?PWD|SHLVL|TERM.*|COLUMNS|LINES|DISPLAY|WINDOW.*|STY|TMUX.*|TMPDIR|HOSTNAME"
    r"|PYTHONHASHSEED|(SSH|XDG_SESSION|SLURM|PBS|DASK|MALLOC|KMP)_.*|.*_THREADS"
)


def for_worker(inherited: Mapping[str, str], cores: int, scratch: Path) -> dict[str, str]:
    cache = cache_folder()
    defaults = {
        "PYTENSOR_FLAGS": f"base_compiledir={cache / 'pytensor'}",
        "TORCHINDUCTOR_CACHE_DIR": str(cache / "torch"),  # its default is in TMPDIR
        "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    }
    # Dask sets MALLOC_TRIM_THRESHOLD_, which halves Stan's speed.
    kept = {name: value for name, value in inherited.items() if not name.startswith("MALLOC_")}
    fixed = dict.fromkeys(_ONE_THREAD, "1") | dict.fromkeys(_A_THREAD_A_CORE, str(cores))
    fixed |= {"TMPDIR": str(scratch), CACHE_VARIABLE: str(cache)}
    fixed["NPROC"] = str(cores)  # XLA's pool, on which JAX runs every chain: any fewer would queue
    return defaults | kept | fixed


def digest_for(inherited: Mapping[str, str], backend: Backend) -> str:
    """A user's sampler may read any variable, and any path from the working folder."""
    names = sorted(name for name in inherited if not _OF_THE_SHELL.fullmatch(name))
    if backend.is_built_in:
        return digest(ascii([(n, inherited[n]) for n in names if _READ_BY_BUILT_INS.fullmatch(n)]))
    return digest(ascii([(name, inherited[name]) for name in names]), os.fsencode(Path.cwd()))
