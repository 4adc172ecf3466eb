"""A Dask client whose every wait is bounded.

An unavailable cluster raises OSError, which the command reports with how to resume.
"""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from compare.errors import InputError

_REPLY_SECONDS = 15  # for the scheduler to accept a connection or to answer a request
_POLL_SECONDS, _WORKER_CHECK_SECONDS = 0.01, 0.5
_STEPS_PER_JOB = 3  # import, compile and sample, each with its own timeout
_STARTUP_SECONDS = 600  # outside those steps, as for installing CmdStan


class TaskError(Exception):
    """A task failed on the cluster. `__cause__` is its exception."""


class ClusterClient:
    def __init__(self, address: str, timeout: float) -> None:
        self._client = _connect(address)
        self._address, self._timeout = address, timeout

    def list_workers(self) -> set[str]:
        """Return the addresses of the connected workers."""
        self._require_connection()
        try:
            return set(self._client.nthreads(callback_timeout=_REPLY_SECONDS))
        except OSError:
            raise self._build_connection_error() from None

    def submit_task(self, task: Callable[..., Any], *arguments: object) -> Any:
        self._require_connection()
        return self._client.submit(task, *arguments, pure=False)

    def wait_for_any(self, futures: Collection[Any]) -> Any:
        """Return a finished future. The deadline restarts whenever a worker joins or leaves."""
        workers, changed_at = set[str](), time.monotonic()
        while (future := _poll_futures(futures, _WORKER_CHECK_SECONDS)) is None:
            if (current_workers := self.list_workers()) != workers:
                workers, changed_at = current_workers, time.monotonic()
            elapsed = time.monotonic() - changed_at
            if not workers and elapsed >= self._timeout:
                raise TimeoutError(
                    f"the Dask scheduler at {self._address} had no workers for "
                    f"{self._timeout:g} s (--timeout)"
                )
            if elapsed >= _STEPS_PER_JOB * self._timeout + _STARTUP_SECONDS:
                raise TimeoutError(
                    f"the Dask workers at {self._address} finished no job in {elapsed:.0f} s"
                )
        return future

    def fetch_result(self, future: Any) -> Any:
        """Return a finished future's result, which is lost if its worker has left since."""
        timeout = max(self._timeout, _REPLY_SECONDS)
        try:
            return future.result(timeout)
        except Exception as error:
            if future.status == "error":
                raise TaskError from error
            if isinstance(error, TimeoutError):
                cause = f"the Dask workers at {self._address} sent no result in {timeout:g} s"
                raise TimeoutError(cause) from None
            if isinstance(error, OSError) or future.cancelled():
                raise self._build_connection_error() from None
            raise TaskError from error

    def run_on_workers(self, function: Callable[[], None]) -> None:
        """Call `function` on each worker that still answers, and ignore any failure."""
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(function, on_error="ignore", callback_timeout=_REPLY_SECONDS)

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_REPLY_SECONDS)

    def _require_connection(self) -> None:
        if self._client.status != "running":
            raise self._build_connection_error()

    def _build_connection_error(self) -> ConnectionError:
        return ConnectionError(f"the Dask scheduler at {self._address} no longer answers")


def _connect(address: str) -> Any:
    """Connect in a daemon thread: Dask's timeout does not cover a server that never replies."""
    try:
        import distributed
    except ModuleNotFoundError:
        raise InputError("--scheduler needs Dask; install the [dask] extra") from None
    connection = Future[Any]()

    def create_client() -> None:
        try:
            client = distributed.Client(address, timeout=_REPLY_SECONDS, set_as_default=False)
        except Exception as error:
            connection.set_exception(error)
        else:
            connection.set_result(client)

    threading.Thread(target=create_client, daemon=True).start()
    try:
        return connection.result(_REPLY_SECONDS)
    except OSError, ValueError:
        raise InputError(f"no Dask scheduler answers at {address}; check the address") from None


def _poll_futures(futures: Collection[Any], seconds: float) -> Any:
    """Return the first of `futures` to finish within `seconds`, or None."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for future in futures:
            if future.done():
                return future
        time.sleep(_POLL_SECONDS)
    return None
