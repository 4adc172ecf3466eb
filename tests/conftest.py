import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import DATA_VARIABLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Apply the warning filters to commands and workers too, where the backends run."""
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get(DATA_VARIABLE):
        pytest.skip(f"{DATA_VARIABLE} does not name the public data; see docs/development.md")
    return Path(os.environ[DATA_VARIABLE]).absolute()


@pytest.fixture(scope="session")
def rscript():
    path = shutil.which(os.environ.get("SAMPLER_COMPARE_RSCRIPT") or "Rscript")
    if path is None:
        pytest.skip("Rscript was not found; see docs/development.md")
    return path


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that was skipped has failed."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
