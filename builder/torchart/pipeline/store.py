"""Finished builds in the cache, and when one may be used again.

As in ccache's direct mode, one key may have several results. Each records what its build found on
the way, and is used only if that is still so.
"""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from torchart.artifact.manifest import Manifest
from torchart.artifact.tarball import Tarball
from torchart.core.errors import InputError
from torchart.core.files import size_below, stamp_of, write_atomically
from torchart.core.triple import Triple
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.host.lockfile import Pin
from torchart.pipeline.inputs import BuildInputs
from torchart.pipeline.result import BuildResult, CudaSearch, LibraryUsage, Stamps

# The builds that were used longest ago go when the others come to more than this.
MOST_BYTES = 8 * 10**9

_RECORD = "build.json"


def find_result(key: str, inputs: BuildInputs, context: Context) -> BuildResult | None:
    """Return an earlier build that is whole and still right, and pin the wheels that it used."""
    for folder in sorted(context.cache.folder("builds").glob(f"{key}*")):
        result = _read(context.cache.hold(folder))
        if result and _still_holds(result, inputs, context):
            for name, pin in result.cuda_search.wheels.items() if result.cuda_search else ():
                context.pins.settle(name, pin)
            folder.touch()
            return replace(result, is_cached=True)
    return None


def store_result(cache: Cache, key: str, result: BuildResult) -> BuildResult:
    """Move a build's tarballs into the cache. The caller holds the lock on the key."""
    suffix = f"-{result.cuda_search.settings[:16]}" if result.cuda_search else ""
    folder = cache.hold(cache.folder("builds") / f"{key}{suffix}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    tarballs = {
        name: replace(tarball, path=tarball.path.replace(folder / tarball.path.name))
        for name, tarball in result.tarballs.items()
    }
    for tarball in tarballs.values():
        cache.remember_checksum(tarball.path, tarball.sha256)
    record = asdict(result) | {"manifest": result.manifest.encode().decode()}
    write_atomically(folder / _RECORD, json.dumps(record, default=lambda path: path.name).encode())
    _make_room(cache)
    return replace(result, tarballs=tarballs)


def stamps_of(paths: Iterable[str | Path]) -> Stamps:
    return {str(path): stamp_of(path) for path in paths}


def observe_host(site: str, triple: Triple, inputs: BuildInputs) -> Stamps:
    """Return NVIDIA's libraries on this machine, in the order in which a search meets them."""
    # Imported here, as a CPU build that comes from the cache has no use for it.
    from torchart.libraries.nvidia.search import nvidia_files_on_host

    return stamps_of(nvidia_files_on_host(Path(site), inputs.job.cuda_paths, triple.arch))


def _still_holds(result: BuildResult, inputs: BuildInputs, context: Context) -> bool:
    if not (result.is_reusable or context.offline):
        return False
    if stamps_of(result.files_read) != result.files_read:
        return False
    if inputs.job.request.triple.string_abi not in (None, result.manifest.triple.string_abi):
        return False
    if (search := result.cuda_search) and not (
        search.settings == inputs.cuda_settings
        and all(context.pins.allows(name, pin) for name, pin in search.wheels.items())
        and [*observe_host(search.site, result.manifest.triple, inputs).items()]
        == [*search.on_host.items()]
    ):
        return False
    return all(
        tarball.path.is_file() and context.cache.checksum(tarball.path) == tarball.sha256
        for tarball in result.tarballs.values()
    )


def _read(folder: Path) -> BuildResult | None:
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        record["manifest"] = Manifest.parse(record["manifest"].encode())
        record["libraries"] = [LibraryUsage(**library) for library in record["libraries"]]
        record["tarballs"] = {
            name: Tarball(**tarball | {"path": folder / tarball["path"]})
            for name, tarball in record["tarballs"].items()
        }
        if search := record["cuda_search"]:
            wheels = {name: Pin(**pin) for name, pin in search["wheels"].items()}
            record["cuda_search"] = CudaSearch(**search | {"wheels": wheels})
        return BuildResult(**record)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        return None


def _make_room(cache: Cache) -> None:
    stamps = {folder: stamp_of(folder) for folder in cache.folder("builds").iterdir()}
    total, surplus = 0, []
    for folder in sorted(stamps, key=lambda folder: (stamps[folder] or [0, 0])[1], reverse=True):
        total += size_below(folder)
        if total > MOST_BYTES:
            surplus.append(folder)
    if surplus:
        cache.remove_unheld(surplus)
