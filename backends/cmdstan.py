"""Find or install CmdStan, and compile each Stan program once.

`python -m backends.cmdstan [PROGRAM.stan ...]` does both ahead of time.
"""

import asyncio
import os
import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from backends.cache import CACHE_VARIABLE, cache_folder, digest

CONDA_VERSION = "2.39"
_OLDEST_USABLE = (2, 37)  # cmdstanpy's own requirement
# For the model alone. Make's own STAN_NO_RANGE_CHECKS would rebuild CmdStan's main.o as well.
_CPP_OPTIONS = {"CXXFLAGS_PROGRAM": "-DSTAN_NO_RANGE_CHECKS"}


def _conda_prefix() -> Path:
    return cache_folder() / f"cmdstan-{CONDA_VERSION}"


def _version(cmdstan: Path) -> tuple[int, ...]:
    makefile = cmdstan / "makefile"
    text = makefile.read_text() if makefile.exists() else ""
    match = re.search(r"CMDSTAN_VERSION\W+(\d+)\.(\d+)", text)
    return (int(match[1]), int(match[2])) if match else ()


def find() -> Path | None:
    """The user's CmdStan, where cmdstanpy looks for it; else ours, if it is installed."""
    if named := os.environ.get("CMDSTAN"):
        return Path(named)
    built = [stanc.parents[1] for stanc in Path.home().glob(".cmdstan/cmdstan-*/bin/stanc")]
    if usable := [path for path in built if _version(path) >= _OLDEST_USABLE]:
        return max(usable, key=_version)
    return _conda_prefix() / "bin/cmdstan" if (_conda_prefix() / "installed").exists() else None


def version() -> str:
    found = find()
    return ".".join(map(str, _version(found))) if found else CONDA_VERSION


def install() -> Path:
    """Put conda-forge's CmdStan, with its compiler and make, in the cache."""
    import rattler

    prefix = _conda_prefix()
    if " " in str(prefix):
        raise RuntimeError(f"Stan cannot compile in {prefix}; set {CACHE_VARIABLE} without spaces")

    async def download() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"cmdstan={CONDA_VERSION}"],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "conda/channels"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, prefix.parent / "conda/packages", show_progress=True)

    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
            asyncio.run(download())
            (prefix / "installed").touch()
    return prefix / "bin/cmdstan"


def executable(program: str) -> Path:
    """The compiled program, from a folder named for everything that went into it."""
    import cmdstanpy

    cmdstan = find() or install()
    if _version(cmdstan) < _OLDEST_USABLE:
        raise RuntimeError(f"{cmdstan} holds no CmdStan 2.37 or later; correct or unset CMDSTAN")
    cmdstanpy.set_cmdstan_path(str(cmdstan))
    key = digest(program, str(cmdstan), version(), repr(_CPP_OPTIONS))
    folder = cache_folder() / "stan" / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "compiled").exists():
            (folder / "model.stan").write_text(program)
            cmdstanpy.compile_stan_file(
                folder / "model.stan",
                force=True,
                cpp_options=_CPP_OPTIONS | _conda_toolchain(cmdstan),
            )
            (folder / "compiled").touch()
    return folder / "model"


def find_conda_compiler(cmdstan: Path) -> str | None:
    """Return the C++ compiler that conda installed beside the `cmdstan` directory, if any."""
    tools = cmdstan.parent
    compilers = [*tools.glob("*-conda-linux-gnu-c++"), *tools.glob("*-darwin*-clang++")]
    return str(min(compilers)) if compilers else None


def _conda_toolchain(cmdstan: Path) -> dict[str, str]:
    """A CmdStan from conda links only with the compiler that came with it."""
    if (compiler := find_conda_compiler(cmdstan)) is None:
        return {}
    if (make := cmdstan.parent / "make").exists():
        os.environ["MAKE"] = str(make)
    return {"CXX": compiler}


def main(programs: list[str]) -> int:
    try:
        if find() is None:
            print(
                f"Installing CmdStan {CONDA_VERSION} from conda-forge, once (210 MB to download),"
            )
            print(f"into {_conda_prefix()}", flush=True)
            install()
        for path in programs:
            executable(Path(path).read_text())
    except Exception as error:
        print(f"CmdStan could not be set up: {error}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # rattler's threads can crash an orderly shutdown
