"""Progress on standard error: a spinner on a terminal, and in a log a line now and then."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import typer
from rich.console import Console
from rich.text import Text

from compare.report.blocks import one_line

_LOG_SECONDS = 30  # between reminders of a step that goes on


class Display:
    """Called with each step's name. A long step shows how long it has taken."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._spinner = self._console.status("", refresh_per_second=4)
        self._started = self._step_started = self._last_line = time.monotonic()
        self._step, self._lines = "Reading the input", 0
        self._closed = threading.Event()
        self._clock = threading.Thread(target=self._tick, daemon=True)
        self._clock.start()

    def __call__(self, step: str) -> None:
        if one_line(step) == self._step:
            return
        self._step, self._step_started = one_line(step), time.monotonic()
        if self._console.is_terminal or self._lines < 10 + (time.monotonic() - self._started) / 2:
            self._show(self._step)

    def _tick(self) -> None:
        while not self._closed.wait(1):
            now = time.monotonic()
            seconds = now - self._step_started
            if seconds > 2 if self._console.is_terminal else now - self._last_line > _LOG_SECONDS:
                self._show(f"{self._step}, {seconds:.0f} s so far")

    def _show(self, text: str) -> None:
        if self._console.is_terminal:
            self._spinner.update(Text(text))
            self._spinner.start()
        else:
            self._lines, self._last_line = self._lines + 1, time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        if self._console.is_terminal:
            self._spinner.stop()


@contextmanager
def progress() -> Iterator[Display]:
    try:
        with closing(Display()) as display:
            yield display
    except KeyboardInterrupt as interruption:
        print(f"Interrupted. {interruption}", file=sys.stderr)
        raise typer.Exit(130) from None
