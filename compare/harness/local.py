"""Run jobs on this machine, one at a time, in long-lived worker processes."""

import operator
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from backends import cmdstan, cxx
from backends.loaded import Loaded
from backends.messages import Reply
from backends.registry import Backend
from backends.settings import usable_cores
from compare.harness import environment
from compare.harness.jobs import Job, Progress, Run
from compare.harness.machine import backend_versions, hardware
from compare.harness.process import Process
from compare.records.run import RunRecord

# A first call pays once for cold caches and thread pools. That matters only to a quick one,
# which is therefore made again. The rule is the same for every backend.
QUICK_SECONDS = 0.5

type _WorkerKey = tuple[str, str, int]


@dataclass
class _Worker:
    process: Process
    setup: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    first_compile: float | None = None
    has_sampled: bool = False
    loaded: Loaded | None = None


def install_missing(jobs: list[Job]) -> None:
    """Outside any clock, and where the user can watch. A failure shows again in the row."""
    names = {job.backend.name for job in jobs}
    needs_compiler = "pyro" in names and cxx.find_system_compiler() is None
    if ("stan" in names or needs_compiler) and cmdstan.find() is None:
        _install_cmdstan()


def _install_cmdstan() -> None:
    """Relay the installer's output unless on a terminal: a closed stderr would make it fail."""
    command = [sys.executable, "-P", "-m", "backends.cmdstan"]
    output = 2 if os.isatty(2) else subprocess.PIPE
    with subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT) as installer:
        for line in installer.stdout or ():
            print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)


class LocalRunner:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._workers: dict[_WorkerKey, _Worker] = {}
        self._inherited = dict(os.environ)
        self._starting = threading.Lock()
        self._stopped = False

    def run_all(
        self,
        jobs: list[Job],
        finished: Callable[[Job, Run], None],
        progress: Progress,
        meanwhile: Callable[[], object],
    ) -> None:
        """Libraries load side by side, one to a core, as does `meanwhile`. Then all that stops."""
        install_missing(jobs)
        failures = self._start_workers(jobs, progress, meanwhile)
        for number, job in enumerate(jobs, 1):
            if failure := failures.get(job.setup):  # do not wait out a time-out for every seed
                finished(job, replace(failure, record=replace(failure.record, seed=job.seed)))
                continue
            progress(f"Sampling with {job.backend.label} ({number} of {len(jobs)})")
            run = self.run(job)
            if run.record.timed_out:
                failures[job.setup] = run
            finished(job, run)
            del run  # its draws, before the next are made

    def _start_workers(
        self, jobs: list[Job], progress: Progress, meanwhile: Callable[[], object]
    ) -> dict[str, Run]:
        """Returns the failures, by setup."""
        firsts: dict[_WorkerKey, Job] = {}
        for job in jobs:
            if _get_worker_key(job) not in self._workers:
                firsts.setdefault(_get_worker_key(job), job)
        if firsts:
            names = ", ".join(job.backend.label for job in firsts.values())
            progress(f"Importing and compiling {names} (slow only the first time)")
        replies: dict[Job, Reply] = {}

        def start(job: Job) -> None:
            replies[job] = self.prepare(job)

        # The cores finish together if the slowest start first: the defaults list those last.
        tasks: list[Callable[[], object]] = [partial(start, j) for j in reversed(firsts.values())]
        tasks.insert(2, meanwhile)
        with ThreadPoolExecutor(len(usable_cores())) as pool:
            try:
                list(pool.map(operator.call, tasks))
            except BaseException:
                self._stop()
                raise
        return {job.setup: self._failed(job, r) for job, r in replies.items() if r.failure}

    def run(self, job: Job, sampling_limit: float | None = None) -> Run:
        reply = self.prepare(job)
        worker = self._workers[_get_worker_key(job)]
        if reply.failure is None:
            timeout = sampling_limit or self._timeout
            repeat_under = 0.0 if worker.has_sampled else min(QUICK_SECONDS, timeout / 4)
            reply = worker.process.ask("sample", job.seed, repeat_under, timeout=timeout)
            worker.has_sampled = True
        if reply.failure is not None:
            return self._failed(job, reply)
        record = replace(
            _record(job),
            versions=reply.versions | backend_versions(job.backend),
            seconds=worker.seconds | {"sample": reply.seconds},
            first_compile_seconds=worker.first_compile,
            peak_memory_mb=max(reply.peak_bytes, worker.process.child_peak_bytes) / 1e6,
        )
        self._note_loaded(worker, job, reply)
        return Run(record, reply.draws, worker.process.take_log(), worker.loaded)

    def prepare(self, job: Job) -> Reply:
        """Import and compile, unless the worker has already."""
        with self._starting:
            if self._stopped:
                raise KeyboardInterrupt
            if _get_worker_key(job) not in self._workers:
                variables = partial(environment.for_worker, self._inherited, job.settings.cores)
                self._workers[_get_worker_key(job)] = _Worker(Process(variables))
        worker, reply = self._workers[_get_worker_key(job)], Reply()
        if "import" not in worker.seconds:
            reply = worker.process.ask("import", job.backend, sys.path, timeout=self._timeout)
            worker.seconds["import"] = reply.seconds
        if reply.failure is None and worker.setup != job.setup:
            request = job.model, job.settings, job.backend.options
            reply = worker.process.ask("compile", *request, timeout=self._timeout)
            worker.setup = None if reply.failure else job.setup
            worker.seconds["compile"] = reply.seconds
            worker.first_compile = worker.first_compile or reply.seconds
            worker.has_sampled = False
            self._note_loaded(worker, job, reply)
        return reply

    def what_changed(self, backend: Backend, loaded: Loaded) -> str | None:
        """Why a new worker might not repeat a run that had loaded this."""
        if loaded.environment != environment.digest_for(self._inherited, backend):
            return "its environment variables or working folder have changed"
        if loaded.unseen:
            return loaded.unseen
        return f"{path} has changed" if (path := loaded.changed_file()) else None

    def _note_loaded(self, worker: _Worker, job: Job, reply: Reply) -> None:
        if reply.loaded:
            variables = environment.digest_for(self._inherited, job.backend)
            worker.loaded = replace(reply.loaded, environment=variables)

    def _failed(self, job: Job, reply: Reply) -> Run:
        log = self._workers[_get_worker_key(job)].process.take_log()
        if not reply.declined:  # whatever state it is in, the next job gets a new one
            self._workers.pop(_get_worker_key(job)).process.close()
        failure = (reply.failure or "").encode(errors="backslashreplace").decode()
        reason = " ".join(failure.split())[:300]
        record = replace(
            _record(job), failure=reason, declined=reply.declined, timed_out=reply.timed_out
        )
        return Run(record, None, "" if reply.declined else f"{log}{failure}\n")

    def _stop(self) -> None:
        with self._starting:
            self._stopped = True
        for worker in self._workers.values():
            worker.process.kill()

    def close(self) -> None:
        self._stop()
        while self._workers:
            self._workers.popitem()[1].process.close()


def _get_worker_key(job: Job) -> _WorkerKey:
    """Return a key that is equal for jobs that may share a process.

    A user's sampler may keep its options in global state, which the built-in adapters do not.
    Thread pools are sized for `cores` when a process starts.
    """
    options = "" if job.backend.is_built_in else job.options_text
    return job.code, options, job.settings.cores


def _record(job: Job) -> RunRecord:
    return RunRecord(
        seed=job.seed,
        host=socket.gethostname(),
        hardware=hardware(),
        versions=backend_versions(job.backend),
    )
