import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import compare
from compare.cli.main import status_of
from compare.inputs.model.request import ModelOptions
from tests.commands import cli

HEAVY = {"numpy", "pandas", "scipy", "arviz_stats", "torch", "pymc", "matplotlib", "numba"}

REFUSALS = {
    "run --counts 101/100": "more successes than trials",
    "run --counts 7.5/10": "whole numbers",
    "run --counts 1/1e13": "over the limit",
    "run --counts 1/2 --simulate 0.5/2": "keep one",
    "run --counts 1/2 --group g": "needs a table",
    "run --simulate 1.5/10": "rate from 0 to 1",
    "run --simulate 0.5/10,group=3": "did you mean 'groups'",
    "run --prior normal:0,-1": "sigma = -1",
    "run --prior normal:nan,1": "mu = nan",
    "run --prior gamma:1,1": "normal:mu,sigma or",
    "run --prior beta:1,1 --group genre": "one rate",
    "run --group genre --group=pronoun": "a term for each",
    "run --predictors genre --predictors pronoun": "one formula",
    "run --chains 0": "--chains is 0",
    "run --draws many": "--draws",
    "run --draws 10000000 --chains 200": "over the limit",
    "run --thin 500": "thin less",
    "run --timeout 0": "above 0",
    "run --backend stann": "did you mean 'stan'",
    "run --backend mh:delta=0.1": "add proposal=uniform",
    "run --backend stan:target_accept=2": "below 1",
    "run --backend missing.py": "cannot read missing.py",
    "run --frobnicate": "--frobnicate",
    "check x.csv --rename theta": "theta=pi",
    "estimate --level 95": "as in 0.95",
    "estimate --group genre": "one rate",
    "sweep missing.toml": "cannot read missing.toml",
    "run --tolerance 0": "above 0",
    "run --seeds 1,2 --repeats 2": "keep one",
    "run --seeds 1,x": "whole number",
    "audit --case funel": "did you mean 'funnel'",
    "audit --chains 0": "--chains is 0",
}
HELP = [f"{verb} --help" for verb in ("", "run", "check", "audit", "sweep", "estimate")]
# One fresh process for them all, since none may import anything heavy.
EACH_COMMAND = """
import contextlib, io, json, sys
from compare.cli.main import status_of
found = {}
for command in sys.argv[1:]:
    with contextlib.redirect_stderr(out := io.StringIO()), contextlib.redirect_stdout(out):
        found[command] = status_of(command.split()), out.getvalue(), list(sys.modules)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    commands = [*REFUSALS, *(f"{each} --dry-run" for each in REFUSALS), *HELP]
    printed = subprocess.check_output([sys.executable, "-c", EACH_COMMAND, *commands], cwd=folder)
    assert not list(folder.iterdir())
    return json.loads(printed)


@pytest.mark.parametrize("command", REFUSALS)
def test_bad_input_gets_one_line_before_any_heavy_import(command, answers):
    status, printed, modules = answers[command]
    (line,) = printed.splitlines()
    assert (status, REFUSALS[command] in line) == (2, True), line
    assert not HEAVY.intersection(modules)
    assert answers[f"{command} --dry-run"][:2] == [status, printed]


@pytest.mark.parametrize("command", HELP)
def test_help_makes_no_heavy_import(command, answers):
    status, printed, modules = answers[command]
    assert (status, "Usage" in printed) == (0, True)
    assert not HEAVY.intersection(modules)


def test_pythons_help_lists_every_option():
    keywords = {*inspect.signature(compare.run).parameters, *ModelOptions.__annotations__}
    listed = set(
        re.findall(r"\w+", " ".join(re.findall(r"^ *([\w, ]+):", compare.run.__doc__, re.M)))
    )
    assert keywords - listed == {"options"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --simulate 0.5/5000,groups=5000 --draws 10000", "stored values"),
        ("run --out taken", "already holds other files"),
        ("run --out taken/notes.txt/o", "is a file"),
        ("run --baseline taken", "give a results folder"),
        ("audit --case coin --out taken", "already holds other files"),
        ("audit --case coin --repeats 100000", "over the limit"),
    ],
)
def test_a_dry_run_refuses_what_only_the_data_or_the_disk_shows(command, cause, capsys):
    Path("taken").mkdir()
    Path("taken/notes.txt").touch()
    assert status_of([*command.split(), "--dry-run"]) == 2
    assert cause in capsys.readouterr().err


def test_a_dry_run_says_what_was_understood_and_writes_nothing(tmp_path):
    done = cli(
        "run",
        "--predictors",
        "pronoun",
        "--dry-run",
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert all(text in done.stdout for text in ("3,327 of 12,279", "baseline he", "pronoun[T.it]"))
    imported = re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE)
    assert ("arviz_stats" in imported, "pandas" in imported) == (False, True)
    assert not list(tmp_path.iterdir())


def test_limits_hold_before_sampling_starts(tmp_path):
    with pytest.raises(compare.InputError, match="stored values"):
        compare.run(simulate="0.5/5000,groups=5000", draws=10_000)
    with pytest.raises(compare.InputError, match="drop --no-collapse"):
        compare.run(counts="1/1e9", collapse=False)
    with pytest.raises(compare.InputError, match="did you mean 'prior'"):
        compare.run(priors="beta:1,1")
    assert not list(tmp_path.iterdir())
