"""The child process: import, prepare and sample, with the same clock around each for everyone.

It imports nothing heavy itself, so an adapter's import time includes NumPy's.
"""

import gc
import os
import pickle
import resource
import select
import socket
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from backends.declining import is_declined
from backends.importing import import_prepare
from backends.loaded import FileWatch, Loaded, imported_modules
from backends.messages import Reply, send
from backends.registry import Backend
from backends.settings import Settings
from backends.start_method import use_fork_by_default

if TYPE_CHECKING:
    from backends.counting import GradientCounter
    from backends.model import Model

_FORK_SECONDS = 0.5  # for a forked copy to show that it has returned too


class Worker:
    """Its three phases are called in order. The last two may be called again."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._copy_returned, self._tell_copy_returned = os.pipe()
        self._watch: FileWatch | None = None
        self._counter: GradientCounter | None = None
        self._sent: Loaded | None = None

    def import_backend(self, backend: Backend, search_path: list[str]) -> Reply:
        self._sampler_path = backend.name
        if not backend.is_built_in:
            self._watch = FileWatch()
        gc.disable()  # imports make a million objects, and none is garbage
        self._prepare, seconds = self._timed(lambda: import_prepare(backend, search_path))
        gc.freeze()
        gc.enable()
        if self._watch:
            from backends.counting import GradientCounter

            self._counter = GradientCounter()
        return Reply(seconds)

    def compile(self, model: Model, settings: Settings, options: dict[str, Any]) -> Reply:
        self._model, self._settings = model, settings
        try:
            self._sample, seconds = self._timed(lambda: self._prepare(model, settings, **options))
        except NotImplementedError as error:
            if not is_declined(error, self._prepare, self._sampler_path):
                raise
            return Reply(failure=str(error) or "not implemented", declined=True)
        if not callable(self._sample):
            raise TypeError("prepare() must return a function sample(seed)")
        if self._watch and "jax" in sys.modules:
            seconds += _wait_until_idle()
        return Reply(seconds, loaded=None if self._watch else self._if_new(imported_modules()))

    def sample(self, seed: int, repeat_under: float) -> Reply:
        """A call that ends within `repeat_under` seconds is made again, and the second counts."""
        from backends.contract import checked_draws

        for _ in range(2):
            output = None  # so that two outputs are never in memory
            _reset_peak_memory()
            if self._counter:
                self._counter.reset()
            output, seconds = self._timed(lambda: _computed(self._sample(seed)))
            if seconds >= repeat_under:
                break
        peak_bytes, draws = _peak_memory(), checked_draws(output, self._model, self._settings)
        if not (self._watch and self._counter):
            return Reply(seconds, draws, peak_bytes)
        draws, versions = self._counter.added_to(draws), self._watch.versions()
        return Reply(seconds, draws, peak_bytes, self._if_new(self._watch.loaded()), versions)

    def _timed(self, call: Callable[[], Any]) -> tuple[Any, float]:
        forks, start = self._watch.forks if self._watch else 0, time.perf_counter()
        try:
            result = call()
        except SystemExit:
            if os.getpid() != self._pid:  # a forked copy that ends as it should
                os._exit(0)
            raise
        finally:
            if os.getpid() != self._pid:  # two answers would garble the parent's
                os.write(self._tell_copy_returned, b"!")
                os._exit(1)
        seconds = time.perf_counter() - start
        has_forked = self._watch and self._watch.forks > forks
        if has_forked and select.select([self._copy_returned], [], [], _FORK_SECONDS)[0]:
            raise RuntimeError("it forked and returned twice; end the child with os._exit()")
        return result, seconds

    def _if_new(self, loaded: Loaded) -> Loaded | None:
        earlier, self._sent = self._sent, loaded
        return None if loaded == earlier else loaded


def _computed(output: Any) -> Any:
    """JAX and Dask return arrays that are still to be computed. That work is the sampler's."""
    if isinstance(output, Mapping):
        return {name: _computed(value) for name, value in output.items()}
    if isinstance(output, list | tuple) and output and not isinstance(output[0], int | float):
        return [_computed(each) for each in output]
    if hasattr(output, "__array__"):
        import numpy as np

        return np.asarray(output.detach() if hasattr(output, "detach") else output)
    return output


def _wait_until_idle(pause: float = 0.05, longest: float = 60.0) -> float:
    """A trial call in `prepare` returns before JAX has done its work. `sample` must not pay."""
    waited = 0.0
    while waited < longest:
        busy = time.process_time()
        time.sleep(pause)
        if time.process_time() - busy < pause / 50:
            break
        waited += pause
    return waited


def _reset_peak_memory() -> None:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def _peak_memory() -> int:
    # On Linux, getrusage would report the parent's peak if that were higher.
    with suppress(OSError):
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _answer(step: Callable[..., Reply], arguments: list[Any]) -> Reply:
    try:
        return step(*arguments)
    except BaseException as error:  # a sampler's own sys.exit() too
        traceback.print_exc()
        return Reply(failure=f"{type(error).__name__}: {error}")


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer until the parent hangs up."""
    worker = Worker()
    steps: dict[str, Callable[..., Reply]] = {
        "import": worker.import_backend,
        "compile": worker.compile,
        "sample": worker.sample,
    }
    while True:
        phase, *arguments = pickle.load(requests)
        send(_answer(steps[phase], arguments), replies)


if __name__ == "__main__":
    use_fork_by_default()
    connection = socket.socket(fileno=int(sys.argv.pop()))
    connection.set_inheritable(False)
    with suppress(EOFError):
        serve(connection.makefile("rb"), connection.makefile("wb"))
