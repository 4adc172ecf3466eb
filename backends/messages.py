"""What a worker and its parent say to each other."""

import pickle
from dataclasses import dataclass, field
from typing import IO, Any

from backends.loaded import Loaded


@dataclass(frozen=True)
class Reply:
    """`loaded` is sent only when it has changed."""

    seconds: float = 0.0
    draws: Any = None
    peak_bytes: int = 0
    loaded: Loaded | None = None
    versions: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    declined: bool = False
    timed_out: bool = False


def send(message: object, stream: IO[bytes]) -> None:
    """Protocol 5 writes an array's own memory, and reads straight into the new array's."""
    pickle.dump(message, stream, protocol=5)
    stream.flush()
