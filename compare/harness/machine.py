"""The hardware and the library versions that a result came from."""

import platform
import re
from functools import cache
from importlib import metadata
from pathlib import Path

from backends import cmdstan
from backends.registry import BUILT_IN, Backend
from backends.settings import usable_cores


@cache
def hardware() -> str:
    """Runs are ranked together only if this is the same for them."""
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)$", text, re.MULTILINE))
    name = fields.get("model name") or platform.processor() or "unknown processor"
    if "model" in fields:  # virtual machines give many processors one name
        name += f" (family {fields.get('cpu family')}, model {fields['model']})"
    return f"{name}, {len(usable_cores())} cores, {platform.system()} {platform.machine()}"


@cache
def version_of(library: str) -> str:
    if library == "python":
        return platform.python_version()
    if library == "cmdstan":
        return cmdstan.version()
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


def own_versions() -> dict[str, str]:
    return {name: version_of(name) for name in ("sampler-compare", "python", "scipy", "arviz")}


def backend_versions(backend: Backend) -> dict[str, str]:
    libraries = ["python", "numpy"]
    if backend.is_built_in:
        libraries += BUILT_IN[backend.name].libraries
    if "cmdstanpy" in libraries:
        libraries.append("cmdstan")
    return {name: version_of(name) for name in libraries}
