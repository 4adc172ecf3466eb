"""Where CmdStan and compiled code are kept between runs."""

import hashlib
import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "SAMPLER_COMPARE_CACHE"


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("sampler-compare")


def digest(*parts: str | bytes) -> str:
    """A short name for some content: it changes when any part does."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:16]
