"""The default way in which a sampler's child processes start."""

import multiprocessing
import multiprocessing.context
import sys


def use_fork_by_default() -> None:
    """On Linux, make `multiprocessing` fork unless a sampler chooses another start method.

    Under Python's default, forkserver, each child imports the sampler's libraries again inside the
    timed call, and sees neither what `prepare` set up nor the gradient counter.
    """
    if sys.platform == "linux":
        # After set_start_method("fork"), a sampler's own call of it would raise RuntimeError.
        context = multiprocessing.context._default_context
        context._default_context = multiprocessing.get_context("fork")  # type: ignore[attr-defined]
