"""One backend's child process, from the parent's side."""

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from backends.messages import Reply, send

_POLL_SECONDS = 0.25
_STALL_SECONDS = 120  # in the middle of a message
_LOG_KEPT, _LOG_LIMIT = 100_000, 20_000_000  # bytes

# The guard reads a pipe that only the parent holds. However the parent ends, even by SIGKILL,
# the pipe closes, and the guard kills the worker with its chains and clears up after them.
_GUARD = 'read _; kill -s KILL -- "-$0"; rm -rf "$1" || { sleep 1; rm -rf "$1"; }'


class Process:
    """Whatever the sampler does or prints stays in its own session and its own log."""

    def __init__(self, environment: Callable[[Path], dict[str, str]]) -> None:
        """`environment` is given the folder for temporary files."""
        scratch = Path(tempfile.mkdtemp(prefix="sampler-compare-"))
        self._log = (scratch / "log").open("a+b", buffering=0)
        ours, theirs = socket.socketpair()
        with theirs:
            self._worker = subprocess.Popen(
                # -P: a user's own backends.py in the working folder must not shadow ours.
                [sys.executable, "-P", "-u", "-m", "backends.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=environment(scratch),
                start_new_session=True,
            )
        ours.settimeout(_STALL_SECONDS)
        self._connection = ours
        self._requests, self._replies = ours.makefile("wb"), ours.makefile("rb")
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self._worker.pid), str(scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.child_peak_bytes = 0

    def ask(self, phase: str, *arguments: object, timeout: float) -> Reply:
        deadline, self.child_peak_bytes = time.monotonic() + timeout, 0
        try:
            send((phase, *arguments), self._requests)
            while not select.select([self._connection], [], [], min(_POLL_SECONDS, timeout))[0]:
                if self._worker.poll() is not None:  # its forks may hold the connection open
                    raise EOFError
                if time.monotonic() >= deadline:
                    reason = f"its {phase} step timed out after {timeout:g} s (--timeout)"
                    return Reply(failure=reason, timed_out=True)
                self._watch()
            reply: Reply = pickle.load(self._replies)
        except Exception:  # what a dying process sent may fail to unpickle in any way
            self.kill()
            status = self._worker.wait()
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Reply(failure=f"its process died in the {phase} step: {cause}")
        return reply

    def _watch(self) -> None:
        if os.fstat(self._log.fileno()).st_size > _LOG_LIMIT:
            self._log.truncate(0)  # a sampler that prints without end must not fill the disk
        with suppress(psutil.Error):
            for child in psutil.Process(self._worker.pid).children(recursive=True):
                self.child_peak_bytes = max(self.child_peak_bytes, child.memory_info().rss)

    def take_log(self) -> str:
        """The end of what was printed since the last call."""
        size = os.fstat(self._log.fileno()).st_size
        text = os.pread(self._log.fileno(), _LOG_KEPT, max(size - _LOG_KEPT, 0))
        self._log.truncate(0)
        return text.decode(errors="replace")

    def kill(self) -> None:
        """Safe while another thread is in `ask`, which then returns."""
        assert self._guard.stdin is not None
        self._guard.stdin.close()
        self._guard.wait()

    def close(self) -> None:
        self.kill()
        self._worker.wait()
        for stream in (self._requests, self._replies, self._connection, self._log):
            with suppress(OSError):  # a request may be left half sent
                stream.close()
