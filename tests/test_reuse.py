"""No edit may leave an old verdict."""

import os
import shlex
import sys
from pathlib import Path

import h5py
import pytest

import compare
from tests.commands import results_in
from tests.jobs import completed, jobs_for, write_sampler

COIN = {"counts": "70/100", "prior": "beta:4,4", "repeats": 1}
CONSTANT = "return {'logodds': np.full(shape, float(%s))}"
# How the sampler comes by its number, and the file that holds it.
ROUTES = {
    "a module beside it": ("import shape as s", "s.A", "shape.py"),
    "a folder with no __init__.py": ("import parts.shape as s", "s.A", "parts/shape.py"),
    "a library on PYTHONPATH": ("import library as s", "s.A", "site/library.py"),
    "a late import": ("", "__import__('shape').A", "shape.py"),
    "a file that it opens": ("", "open('a.txt').read()[4:]", "a.txt"),
}


def mean_and_reuse(jobs):
    store = completed(jobs)
    return store.load(jobs[0])[1].values.mean(), store.reused.total()


@pytest.mark.parametrize("route", ROUTES)
def test_an_interrupted_command_reuses_a_run_only_until_an_edit(route, monkeypatch):
    before, number, file = ROUTES[route]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path("site").absolute()), *sys.path]))
    file = Path(file)
    file.parent.mkdir(exist_ok=True)
    file.write_text("A = 1")
    jobs = jobs_for(write_sampler(CONSTANT % number, before))
    assert [mean_and_reuse(jobs), mean_and_reuse(jobs)] == [(1, 0), (1, 1)]

    then = file.stat()  # an edit that keeps the size and the date
    file.write_text("A = 2")
    os.utime(file, ns=(then.st_atime_ns, then.st_mtime_ns))
    assert mean_and_reuse(jobs) == (2, 0)


def test_a_changed_variable_counts_but_a_new_terminal_does_not(monkeypatch):
    jobs = jobs_for(write_sampler(CONSTANT % "os.environ['A']"))
    found = []
    for name, value in (("A", "1"), ("SSH_TTY", "another"), ("A", "2")):
        monkeypatch.setenv(name, value)
        found.append(mean_and_reuse(jobs))
    assert found == [(1, 0), (1, 1), (2, 0)]


def test_a_sampler_that_starts_another_program_is_not_reused():
    jobs = jobs_for(write_sampler(CONSTANT % "os.popen('cat a.txt').read()"))
    for value in (1, 2):
        Path("a.txt").write_text(str(value))
        assert mean_and_reuse(jobs) == (value, 0)


def test_nor_is_one_that_reads_a_file_from_compiled_code():
    jobs = jobs_for(write_sampler(CONSTANT % "h5py.File('a.h5')['a'][()]", "import h5py"))
    for value in (1, 2):
        with h5py.File("a.h5", "w") as file:
            file["a"] = value
        assert mean_and_reuse(jobs) == (value, 0)


def test_a_finished_command_reuses_only_built_ins_and_keeps_its_old_draws():
    Path("shape.py").write_text("A = 34; __version__ = '7.1'")
    write_sampler(
        "return {'pi': np.random.default_rng(seed).beta(s.A, 34, shape)}", "import shape as s"
    )
    options = {**COIN, "backends": ["mh", "mine.py"], "out": "o"}
    compare.run(**options)
    again = compare.run(**options)
    assert again.reused_runs == {"mh": 1}
    assert "1 of mh" in Path("o/report.md").read_text()
    assert again.record.versions["shape"] == "7.1"

    Path("shape.py").write_text("A = 74")
    fixed, first = compare.run(**options), compare.load("o/earlier/1")
    means = [float(each.draws("mine.py").posterior["pi"].mean()) for each in (first, fixed)]
    assert means == pytest.approx([34 / 68, 74 / 108], abs=0.01)
    assert results_in("o/earlier/1")["backends"]["mine.py"]["verdict"] == "disagrees"


def test_a_repeat_command_names_the_plans_own_file_and_all_its_seeds():
    Path("plans").mkdir()
    write_sampler("return {'pi': np.random.default_rng(seed).random(shape)}", name="plans/mine.py")
    write_sampler("raise SystemExit('a namesake')")
    Path("plans/plan.toml").write_text(
        "backends = ['mine.py']\nseeds = [5, 9]\ndraws = 100\n[[data]]\ncounts = '70/100'"
    )
    (case,) = compare.sweep("plans/plan.toml").record.cases
    words = shlex.split(case.commands["mine.py"])[2:]
    flags = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    again = compare.run(
        counts=flags["counts"], backends=flags["backend"], seeds=flags["seeds"], draws=100
    )
    (row,) = again.backends.values()
    first = case.backends["mine.py"]
    assert [(r.seed, r.ess_bulk) for r in row.runs] == [(r.seed, r.ess_bulk) for r in first.runs]
