"""The costly parts of a build, kept in the cache for other builds on the same libtorch.

They lie among the finished builds, and go as those do.
"""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from torchart.core.files import sha256_of, write_atomically
from torchart.host.cache import Cache

_FILE, _RECORD = "part", "part.json"


def restore_part(cache: Cache, key: str, target: Path) -> Mapping[str, Any] | None:
    """Copy a part to `target`, and return what was noted with it. None if there is no whole one."""
    folder = _folder_of(cache, key)
    with cache.lock(f"part {key}"), suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / _RECORD).read_bytes())
        if cache.checksum(folder / _FILE) == record["sha256"]:
            shutil.copyfile(folder / _FILE, target)
            folder.touch()
            return dict(record["notes"])
    return None


def keep_part(cache: Cache, key: str, source: Path, notes: Mapping[str, Any]) -> None:
    """Keep a copy of a file. A cache with no room for it is no reason to fail."""
    folder = _folder_of(cache, key)
    with cache.lock(f"part {key}"):
        try:
            folder.mkdir(exist_ok=True)
            shutil.copyfile(source, folder / _FILE)
            record = {"sha256": sha256_of(source), "notes": notes}
            write_atomically(folder / _RECORD, json.dumps(record).encode())
            cache.remember_checksum(folder / _FILE, str(record["sha256"]))
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)


def _folder_of(cache: Cache, key: str) -> Path:
    return cache.hold(cache.folder("builds") / f"part-{key}")
