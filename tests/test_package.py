"""An installed copy works away from the checkout."""

import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

import compare
from tests.commands import ROOT


def run_uv(*arguments):
    options = ["--quiet", "--offline", "--no-build-isolation", "--python", sys.executable]
    subprocess.run([find_uv_bin(), *arguments, *options], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_stan_on_the_built_in_data(source, tmp_path):
    if source == "wheel":
        run_uv("build", "--wheel", "--out-dir", ".", ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:  # from a repository of the files as they stand, committed or not
        for name in ("backends", "compare", "stan"):
            shutil.copytree(ROOT / name, f"repository/{name}", symlinks=True)
        for name in ("pyproject.toml", "README.md", ".gitignore"):
            shutil.copy(ROOT / name, "repository")
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "test"]):
            subprocess.run(["git", *words], cwd="repository", check=True)
        package = f"git+file://{tmp_path}/repository"
    run_uv("pip", "install", "--no-deps", "--no-cache", "--target", "site", package)

    site = tmp_path / "site"
    assert not (site / "stan").exists()  # that name is PyStan's
    assert (site / "compare/data/audit/funnel.csv").exists()
    script = f"import compare; assert {str(site)!r} in compare.__file__; import compare.__main__"
    (tmp_path / "backends.py").write_text("raise SystemExit('a file of the user, not ours')")
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, "run", "--backend", "stan", "--json"],
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        check=False,
    )
    assert json.loads(done.stdout)["backends"]["stan"]["ess_bulk"] > 400


@pytest.mark.parametrize("name", sorted(set(compare.__all__) - {"InputError"}))
def test_public_signatures_can_be_inspected(name):
    """Annotations are evaluated on inspection, so none may name a type-checking-only import."""
    assert inspect.signature(getattr(compare, name)).parameters
