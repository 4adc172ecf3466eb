"""Finished jobs in a results folder, each under its key, and the rule for reusing them.

A run is reused only if all that its process loaded is unchanged. For a user's sampler that
list is kept only while its command is unfinished, so a finished command samples afresh.
"""

import hashlib
import json
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Protocol

import msgspec

from backends.cache import digest
from backends.contract import Draws
from backends.loaded import Loaded
from backends.model import Model
from backends.registry import Backend
from compare.harness import netcdf
from compare.harness.folder import partial_file, write_atomically
from compare.harness.jobs import Job, Progress, Run
from compare.records.run import RunRecord

_UNFINISHED = "jobs/unfinished"


class Runner(Protocol):
    def run_all(
        self,
        jobs: list[Job],
        finished: Callable[[Job, Run], None],
        progress: Progress,
        meanwhile: Callable[[], object],
    ) -> None: ...

    def what_changed(self, backend: Backend, loaded: Loaded) -> str | None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Entry:
    """Written last, so that its files are whole. `loaded` is the path of a Loaded."""

    record: RunRecord
    checksum: str
    loaded: str


def file_stem(label: str, key: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', label).strip('-')[-60:] or 'draws'}-{key[:10]}"


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def save_draws(folder: Path, label: str, draws: Draws, model: Model) -> str:
    """Named by their content, so that an earlier report keeps the draws that it was made from."""
    return _save_draws(folder, label, draws, model)[0]


def _save_draws(folder: Path, label: str, draws: Draws, model: Model) -> tuple[str, str]:
    with partial_file(folder / "draws") as partial:
        with partial.open("w+b") as stream:
            netcdf.write(stream, draws, model)
        checksum = _checksum(partial)
        path = f"draws/{file_stem(label, checksum)}.nc"
        partial.replace(folder / path)
    return path, checksum


class Store:
    """One command's view of a folder. `meanwhile` runs while the first backends import."""

    def __init__(
        self, folder: Path, runner: Runner, progress: Progress, meanwhile: Callable[[], object]
    ) -> None:
        self.reused = Counter[str]()
        self.is_sampling = False
        self._folder, self._runner = folder, runner
        self._progress, self._meanwhile = progress, meanwhile
        self._records: dict[str, RunRecord] = {}
        self._is_current: dict[str, bool] = {}
        self._command = uuid.uuid4().hex[:8]

    @property
    def has_draws(self) -> bool:
        return any(record.draws for record in self._records.values())

    def has(self, job: Job) -> bool:
        return job.key in self._records

    def complete(self, jobs: list[Job]) -> None:
        """Run the jobs that have no draws to reuse. An earlier command's failures are retried."""
        missing = {}
        for job in jobs:
            if job.key in self._records:
                continue
            if record := self._reusable(job):
                self._records[job.key] = record
                self.reused[job.backend.label] += 1
            else:
                missing[job.key] = job
        self.is_sampling = True
        self._runner.run_all(list(missing.values()), self._save, self._progress, self._meanwhile)
        self.is_sampling = False

    def load(self, job: Job) -> tuple[RunRecord, Draws | None]:
        interrupted = RunRecord(seed=job.seed, failure="it was interrupted before it finished")
        record = self._records.get(job.key, interrupted)
        return record, netcdf.read(self._folder / record.draws, job.model) if record.draws else None

    def mark_finished(self) -> None:
        if (self._folder / _UNFINISHED).exists():
            shutil.rmtree(self._folder / _UNFINISHED)

    def _save(self, job: Job, run: Run) -> None:
        label, record, checksum = job.backend.label, replace(run.record, key=job.key), ""
        if run.log:
            log = f"logs/{file_stem(label, digest(job.key, run.log))}.log"
            record = replace(record, log=log)
            write_atomically(self._folder / log, run.log)
        if run.draws is not None:
            path, checksum = _save_draws(self._folder, label, run.draws, job.model)
            record = replace(record, draws=path)
        entry = _Entry(record, checksum, self._save_loaded(job, run.loaded) if run.loaded else "")
        write_atomically(self._folder / f"jobs/{job.key}.json", msgspec.json.encode(entry))
        self._records[job.key] = record

    def _save_loaded(self, job: Job, loaded: Loaded) -> str:
        """Thousands of paths, so the jobs that loaded the same files share one list."""
        start = "jobs/loaded/" if job.backend.is_built_in else f"{_UNFINISHED}/{self._command}-"
        path = f"{start}{loaded.key}.json"
        if not self._is_current.get(path):
            write_atomically(self._folder / path, json.dumps(asdict(loaded)))
            self._is_current[path] = True
        return path

    def _reusable(self, job: Job) -> RunRecord | None:
        """A job whose files are missing or damaged has not finished."""
        try:
            content = (self._folder / f"jobs/{job.key}.json").read_bytes()
            entry = msgspec.json.decode(content, type=_Entry)
            if not (entry.record.draws and self._is_unchanged(job.backend, entry.loaded)):
                return None
            is_whole = _checksum(self._folder / entry.record.draws) == entry.checksum
        except FileNotFoundError, ValueError, TypeError, msgspec.DecodeError:
            return None
        return entry.record if is_whole else None

    def _is_unchanged(self, backend: Backend, path: str) -> bool:
        if path not in self._is_current:
            loaded = Loaded(**json.loads((self._folder / path).read_bytes()))
            if change := self._runner.what_changed(backend, loaded):
                self._progress(f"Sampling afresh with {backend.label}: {change}")
            self._is_current[path] = change is None
        return self._is_current[path]
