"""A closed or full standard stream changes neither the results nor the exit status."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.commands import COMMAND, results_in

COIN = ["--counts", "7/10"]
INCONCLUSIVE = ["--backend", "mh", "--chains", "2", "--draws", "20"]


def run_with_redirection(redirection, *arguments, command=COMMAND):
    """In `redirection`, descriptor 0 is a pipe whose reader has already exited."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as broken_pipe:
        words = ["sh", "-c", f'exec "$@" {redirection} <&-', "sh", *command, *arguments]
        return subprocess.run(words, stdin=broken_pipe, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("redirection", [">&0 2>&0", ">&- 2>&-", ">/dev/full 2>/dev/full"])
def test_run_writes_results_and_exits_with_its_verdict(redirection):
    arguments = ["run", *COIN, *INCONCLUSIVE, "--repeats", "1", "--out", "o"]
    assert run_with_redirection(redirection, *arguments).returncode == 3
    assert results_in("o")["backends"]["mh"]["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["check", "pi.npy", *COIN, "--prior", "beta:1,1"], 3),
        (["audit", "--case", "coin", "--backend", "declines.py"], 3),
        (["sweep", "plan.toml", "--backend", "declines.py"], 3),
        (["estimate", *COIN], 0),
    ],
    ids=["check", "audit", "sweep", "estimate"],
)
def test_every_command_survives_a_broken_pipe(arguments, expected_status):
    np.save("pi.npy", np.random.default_rng(0).beta(8, 4, (2, 30)))
    Path("plan.toml").write_text('[[data]]\ncounts = "7/10"\n')
    Path("declines.py").write_text("def prepare(model, settings):\n    raise NotImplementedError\n")
    process = run_with_redirection(">&0 2>&0", *arguments, "--out", "o")
    assert (process.returncode, results_in("o")["verb"]) == (expected_status, arguments[0])


@pytest.mark.parametrize(
    ("redirection", "expected_stderr"),
    [
        (">&0", ""),
        (">&-", ""),
        (">/dev/full", "warning: cannot write standard output (No space left on device)\n"),
    ],
)
def test_help_has_no_traceback(redirection, expected_stderr):
    process = run_with_redirection(redirection, "run", "--help")
    assert (process.returncode, process.stderr) == (0, expected_stderr)


@pytest.mark.parametrize("redirection", ["2>&0", "2>&-", "2>/dev/full"])
def test_bad_input_exits_with_2_and_leaves_stdout_empty(redirection):
    process = run_with_redirection(redirection, "run", "--counts", "3/2")
    assert (process.returncode, process.stdout) == (2, "")


def test_cmdstan_installer_survives_a_broken_pipe():
    """A script that prints and then writes a file stands in for the installer."""
    Path("installer").write_text("#!/bin/sh\necho Installing && touch installed\n")
    Path("installer").chmod(0o755)
    script = (
        "import sys; from compare.cli import streams; from compare.harness import local\n"
        "streams.guard_standard_streams(); sys.executable = './installer'; local._install_cmdstan()"
    )
    assert run_with_redirection("2>&0", command=[sys.executable, "-c", script]).returncode == 0
    assert Path("installed").exists()
