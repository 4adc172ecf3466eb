"""Find the C++ toolchain that `torch.compile` needs."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from backends import cmdstan


def find_system_compiler() -> str | None:
    """Return `$CXX`, or else the compiler on the PATH that torch uses by default."""
    return os.environ.get("CXX") or shutil.which("clang++" if sys.platform == "darwin" else "g++")


def require_compiler() -> str:
    """Return the system's C++ compiler, or else the one that comes with conda-forge's CmdStan.

    Raises RuntimeError, with the fix, if there is no compiler or Python has no C headers.
    """
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise RuntimeError(
            "this Python has no Python.h, which torch.compile needs; install its development "
            "package, or use a Python from `uv python install`"
        )
    compiler = find_system_compiler() or cmdstan.find_conda_compiler(
        cmdstan.find() or cmdstan.install()
    )
    if compiler is None:
        raise RuntimeError("torch.compile needs a C++ compiler; install g++, or set CXX")
    if shutil.which(compiler) is None:
        raise RuntimeError(f"the C++ compiler {compiler} does not exist; correct or unset CXX")
    return compiler
