import importlib
import sys

import pytest

from backends.cache import CACHE_VARIABLE

SOURCE = """
from pathlib import Path
from backends.jit import cached_njit

@cached_njit(Path(__file__).parent)
def twice(x):
    return 2 * x
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Import the kernel afresh, call it, and say whether it had to be compiled."""
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    (tmp_path / "kernels.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def compiles():
        twice = importlib.reload(importlib.import_module("kernels")).twice
        assert twice(21) == 42
        return bool(twice.stats.cache_misses)

    yield compiles
    del sys.modules["kernels"]


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-99], flip_a_bit])
def test_a_damaged_cache_is_rebuilt(compiles, tmp_path, damage):
    assert [compiles(), compiles()] == [True, False]
    (entry,) = tmp_path.glob("cache/numba/*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_an_edit_anywhere_in_the_package_compiles_again(compiles, tmp_path):
    assert compiles()
    (tmp_path / "neighbour.py").write_text("CONSTANT = 1")
    assert compiles()


def test_a_cache_that_cannot_be_written_costs_only_time(compiles, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert [compiles(), compiles()] == [True, True]
