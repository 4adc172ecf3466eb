import os
from pathlib import Path

import pytest

from compare.harness.machine import hardware, own_versions, version_of
from tests.commands import DATA_VARIABLE

LIBRARIES = ("numpy", "numba", "cmdstan", "pymc", "pyro-ppl", "torch", "nutpie", "numpyro", "jax")


def pytest_benchmark_update_machine_info(config, machine_info):
    machine_info.clear()  # the host's name has no place in a saved run
    machine_info["hardware"] = hardware()
    machine_info["versions"] = own_versions() | {name: version_of(name) for name in LIBRARIES}


def pytest_addoption(parser):
    parser.addoption("--first-run", action="store_true", help="also time `make run` from nothing")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--first-run"):
        items[:] = [item for item in items if not item.get_closest_marker("first_run")]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get(DATA_VARIABLE):
        pytest.skip(f"{DATA_VARIABLE} does not name the public data; see docs/development.md")
    return Path(os.environ[DATA_VARIABLE]).absolute()
