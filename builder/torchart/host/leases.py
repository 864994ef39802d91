"""Which cache entries the running processes use. The caller holds the cache's lock on leases.

Each process lists its entries in a file, and holds a lock beside it that ends when it does.
"""

import os
import uuid
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def name_of(entry: Path) -> str:
    """Return an entry's name, which its files share as they differ only in their suffixes."""
    return f"{entry.parent.name}/{entry.stem}"


def add(folder: Path, entry: Path) -> None:
    path, _lock = _own_lease(folder, os.getpid())
    with path.open("a", encoding="utf-8") as stream:
        stream.write(name_of(entry) + "\n")


def held(folder: Path) -> set[str]:
    """Return the entries in use, and remove the leases of processes that have ended."""
    names: set[str] = set()
    for path in folder.glob("*.lease"):
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0):
                path.unlink()
            path.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout:
            names.update(path.read_text("utf-8").splitlines())
    return names


@cache
def _own_lease(folder: Path, _process: int) -> tuple[Path, BaseFileLock]:
    held(folder)
    path = folder / f"{uuid.uuid4().hex}.lease"
    lock = FileLock(path.with_suffix(".lock"), thread_local=False)
    lock.acquire()
    return path, lock
