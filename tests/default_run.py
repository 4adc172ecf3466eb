"""The default run, which is too slow to repeat for each test that reads it."""

from functools import cache

from tests.commands import cli


@cache
def run_default_command(base_directory):
    """Return the finished `sampler-compare run` process, and its output directory."""
    working_directory = base_directory / "default-run"
    working_directory.mkdir()
    process = cli("run", cwd=working_directory)
    (output_directory,) = (working_directory / "results").iterdir()
    return process, output_directory
