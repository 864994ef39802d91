"""Finished builds in the cache, by the fingerprint of their inputs."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from torchart.artifact.tarball import Tarball
from torchart.core.files import sha256_of, size_below, stamp_of, write_atomically
from torchart.host.cache import Cache
from torchart.pipeline.result import BuildResult, LibraryUsage

# The builds that were used longest ago go when the others come to more than this.
MOST_BYTES = 8 * 10**9

_RECORD = "build.json"


def find_result(cache: Cache, key: str) -> BuildResult | None:
    """Only if it is whole, and no file that the compiler read has changed since."""
    folder = cache.hold(cache.folder("builds") / key)
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        if any(stamp_of(path) != stamp for path, stamp in record.pop("files_read").items()):
            return None
        record["libraries"] = [LibraryUsage(**library) for library in record["libraries"]]
        record["tarballs"] = {
            name: Tarball(**tarball | {"path": folder / tarball["path"]})
            for name, tarball in record["tarballs"].items()
        }
        product = BuildResult(**record)
        if any(sha256_of(tarball.path) != tarball.sha256 for tarball in product.tarballs.values()):
            return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    folder.touch()
    return product


def store_result(
    cache: Cache, key: str, product: BuildResult, files_read: Iterable[Path]
) -> BuildResult:
    """Moves the tarballs. The caller holds the lock on the key."""
    folder = cache.hold(cache.folder("builds") / key)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    tarballs = {
        name: replace(tarball, path=tarball.path.replace(folder / tarball.path.name))
        for name, tarball in product.tarballs.items()
    }
    record = asdict(product) | {"files_read": {str(path): stamp_of(path) for path in files_read}}
    write_atomically(folder / _RECORD, json.dumps(record, default=lambda path: path.name).encode())
    _make_room(cache)
    return replace(product, tarballs=tarballs)


def _make_room(cache: Cache) -> None:
    stamps = {folder: stamp_of(folder) for folder in cache.folder("builds").iterdir()}
    total, surplus = 0, []
    for folder in sorted(stamps, key=lambda folder: (stamps[folder] or [0, 0])[1], reverse=True):
        total += size_below(folder)
        if total > MOST_BYTES:
            surplus.append(folder)
    if surplus:
        cache.remove_unheld(surplus)
