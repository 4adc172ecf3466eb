"""What `torch.compile` needs for Pyro, and that it does all its work before the clock starts."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from backends import cmdstan, cxx
from backends.cache import cache_folder
from compare.harness import environment
from tests.jobs import run_once

NO_RECOMPILATION = """
import torch
from backends import pyro

def prepare(model, settings, **options):
    sample = pyro.prepare(model, settings, **options)
    torch.compiler.set_stance("fail_on_recompile")
    return sample
"""


@pytest.mark.parametrize("options", ["", "metric=dense", "method=svi,iterations=5"])
def test_sampling_does_not_compile(options):
    Path("mine.py").write_text(NO_RECOMPILATION)
    assert run_once(f"mine.py:{options}")[0].failure is None


def test_compiled_code_is_cached_outside_the_temporary_directory(tmp_path):
    variables = environment.for_worker({}, 1, tmp_path)
    assert Path(variables["TORCHINDUCTOR_CACHE_DIR"]).parent == cache_folder()


def test_cmdstans_compiler_is_used_if_the_system_has_none(monkeypatch, tmp_path):
    cmdstan_path = cmdstan.install()
    Path("bin").mkdir()
    Path("bin/rm").symlink_to(shutil.which("rm"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CMDSTAN", str(cmdstan_path))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.delenv("CXX", raising=False)
    record, _ = run_once("pyro")
    assert record.failure is None
    assert list(Path("empty").rglob("*.so"))


def test_missing_compiler_error_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(RuntimeError, match="no-such-compiler does not exist; correct or unset CXX"):
        cxx.require_compiler()
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "cmdstan"))
    with pytest.raises(RuntimeError, match=r"install g\+\+, or set CXX"):
        cxx.require_compiler()


def test_missing_python_headers_error_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    with pytest.raises(RuntimeError, match="install its development package"):
        cxx.require_compiler()
