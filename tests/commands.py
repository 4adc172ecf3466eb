"""Call the command line as a user would."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
DATA_VARIABLE = "SAMPLER_COMPARE_DATA"
COMMAND = [sys.executable, "-P", "-m", "compare"]
EXAMPLE = str(ROOT / "examples/my_sampler.py")
BROKEN = str(ROOT / "tests/samplers/broken.py")
UNRULY = str(ROOT / "tests/samplers/unruly.py")


def cli(*arguments, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def start(*arguments):
    words = [*COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # Under a shell's background job, Ctrl-C would be ignored.
    return subprocess.Popen(
        words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    )


def results_in(folder):
    return json.loads(Path(folder, "results.json").read_text())


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
