"""Run jobs on a Dask cluster. Code, data and draws travel with them, so no disk is shared."""

import os
import tempfile
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from backends.loaded import Loaded
from backends.registry import Backend
from backends.settings import usable_cores
from compare.harness.cluster_client import ClusterClient, TaskError
from compare.harness.jobs import Job, Progress, Run
from compare.harness.local import LocalRunner, install_missing
from compare.records.run import RunRecord

_one_at_a_time = threading.Lock()
_runners: dict[str, LocalRunner] = {}  # on a Dask worker: the latest command's


def _runner_here(command: str, timeout: float) -> LocalRunner:
    """A library is imported once for each command. The next command may have edited it."""
    if command not in _runners:
        while _runners:
            _runners.popitem()[1].close()
        _runners[command] = LocalRunner(timeout)
    return _runners[command]


def _close_here(command: str) -> None:
    if runner := _runners.pop(command, None):
        runner.close()


def _what_changed_here(backend: Backend, loaded: Loaded) -> str | None:
    return LocalRunner(timeout=0).what_changed(backend, loaded)


def _run_here(job: Job, command: str, timeout: float) -> Run:
    """Holds every core that it may use, so Dask workers on one machine take turns."""
    # Not TMPDIR, which batch systems give to each job separately.
    shared = Path("/tmp") if os.access("/tmp", os.W_OK) else Path(tempfile.gettempdir())
    with _one_at_a_time, ExitStack() as locks:
        for core in usable_cores():
            locks.enter_context(FileLock(shared / f"sampler-compare-{os.getuid()}-{core}.lock"))
        install_missing([job])
        return _runner_here(command, timeout).run(job)


class ClusterRunner:
    def __init__(self, address: str, timeout: float) -> None:
        self._client, self._timeout = ClusterClient(address, timeout), timeout
        self._command = uuid.uuid4().hex

    def what_changed(self, backend: Backend, loaded: Loaded) -> str | None:
        future = self._client.submit_task(partial(_what_changed_here, backend, loaded))
        self._client.wait_for_any([future])
        try:
            change: str | None = self._client.fetch_result(future)
        except TaskError as error:
            return f"the cluster could not check its files ({type(error.__cause__).__name__})"
        return change

    def run_all(
        self,
        jobs: list[Job],
        finished: Callable[[Job, Run], None],
        progress: Progress,
        meanwhile: Callable[[], object],
    ) -> None:
        meanwhile()
        waiting, running = iter(jobs), dict[Any, Job]()
        for number in range(1, len(jobs) + 1):
            worker_count = len(self._client.list_workers())
            step = f"Sampling on {worker_count} Dask workers ({number} of {len(jobs)})"
            progress(step if worker_count else "Waiting for a Dask worker")
            # Only a few at a time, or finished draws would pile up in the cluster's memory.
            for job in islice(waiting, max(2 * worker_count + 2 - len(running), 0)):
                future = self._client.submit_task(_run_here, job, self._command, self._timeout)
                running[future] = job
            future = self._client.wait_for_any(running)
            job = running.pop(future)
            try:
                run = self._client.fetch_result(future)
            except TaskError as error:
                reason = f"the cluster could not run it: {type(error.__cause__).__name__}"
                run = Run(RunRecord(seed=job.seed, failure=reason), None, f"{error.__cause__}\n")
            future.release()
            finished(job, run)

    def close(self) -> None:
        self._client.run_on_workers(partial(_close_here, self._command))
        self._client.close()
