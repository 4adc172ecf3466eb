"""Import a backend's code into the worker."""

import importlib
import pickle
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from backends.registry import BUILT_IN, Backend

_USER_MODULE = "user_backend"


def import_prepare(backend: Backend, search_path: list[str]) -> Any:
    """Return the backend's `prepare` function. `search_path` is the parent's `sys.path`."""
    if backend.pickled is not None:
        sys.path.extend(search_path)
        return pickle.loads(backend.pickled)
    if backend.source is not None:
        module = _import_user_file(backend.name, backend.source)
        if not callable(getattr(module, "prepare", None)):
            raise TypeError("the file must define prepare(model, settings, **options)")
        return module.prepare
    try:
        return importlib.import_module(f"backends.{backend.name}").prepare
    except ModuleNotFoundError as error:
        extra = BUILT_IN[backend.name].extra
        fix = f"install sampler-compare's [{extra}] extra" if extra else "reinstall sampler-compare"
        raise ModuleNotFoundError(f"{error.name} is not installed; {fix}") from error


def _import_user_file(path: str, source: bytes) -> ModuleType:
    """Execute `source` as a module. On a cluster, `path` need not exist."""
    loader = f"__file__ = {path!a}\nexec(compile({source!r}, __file__, 'exec'))\n"
    # A spawned child finds the sampler's functions by importing their module. If it could not,
    # a Pool would wait for it forever.
    module_directory = tempfile.mkdtemp()  # in the worker's TMPDIR, which is removed with it
    Path(module_directory, f"{_USER_MODULE}.py").write_text(loader)
    sys.path.insert(0, module_directory)
    sys.path.append(str(Path(path).parent))
    # Not `import`, whose lock would deadlock a Pool that the file uses at its top level.
    module = sys.modules[_USER_MODULE] = ModuleType(_USER_MODULE)
    exec(loader, module.__dict__)
    return module
