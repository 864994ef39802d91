"""What every step may use, whatever was asked for."""

import os
from dataclasses import dataclass, field

from torchart.host.cache import Blob, Cache
from torchart.host.lockfile import LockFile
from torchart.host.progress import Progress


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Context:
    cache: Cache = field(default_factory=Cache.from_environment)
    progress: Progress = field(default_factory=Progress)
    offline: bool = False
    jobs: int = field(default_factory=usable_cores)
    pins: LockFile = field(default_factory=LockFile)

    def cached(self, key: str, sha256: str | None) -> Blob | None:
        """Return a file from the cache, unless it is to be pinned anew and so fetched anew."""
        is_stale = self.pins.update and sha256 is None and not self.offline
        return None if is_stale else self.cache.find(key, sha256)
