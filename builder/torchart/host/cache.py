"""The cache, which any number of processes may share. docs/reference/formats.md has its layout."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from torchart.core.errors import InputError, writing_to
from torchart.core.files import UnpackingFolder, expand_home, sha256_of, stamp_of, write_atomically
from torchart.host import leases

LAYOUT = "v1"
_SECONDS_TO_SETTLE = 2
# Windows allows a path 260 characters, and names within a wheel take 167 of them.
_UNPACKED_DIGITS = 16 if os.name == "nt" else 64


@dataclass(frozen=True)
class Blob:
    """A file and its checksum."""

    path: Path
    sha256: str


@dataclass(frozen=True)
class Cache:
    """Files stored by checksum and found by key: a URL, or a description of a wheel."""

    root: Path

    @classmethod
    def from_environment(cls) -> "Cache":
        chosen = os.environ.get("TORCHART_CACHE_DIR")
        return cls(expand_home(chosen).absolute() if chosen else _default_root())

    def folder(self, name: str) -> Path:
        folder = self.root / LAYOUT / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"The cache folder {folder} cannot be created: {error.strerror}.",
                "Set TORCHART_CACHE_DIR to a folder that you can write to.",
            ) from error
        return folder

    def slot(self, folder: str, key: str) -> Path:
        """Return the path that belongs to `key`. Keys are hashed, as a URL may hold a password."""
        return self.folder(folder) / hashlib.sha256(os.fsencode(key)).hexdigest()

    def lock(self, key: str) -> BaseFileLock:
        return FileLock(self.slot("locks", key))

    def find(self, key: str, sha256: str | None = None) -> Blob | None:
        """Return the intact file with this checksum or, given none, the one last stored under
        `key`.
        """
        if sha256 is None:
            try:
                sha256 = str(json.loads(self.slot("index", key).read_bytes())["sha256"])
            except (OSError, ValueError, KeyError, TypeError):
                return None
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            return None
        for path in sorted(self.hold(self.folder("blobs") / sha256).glob("*")):
            if self.checksum(path) == sha256:
                return Blob(path, sha256)
        return None

    def store(self, key: str, source: Blob, name: str) -> Blob:
        """Move a file from inside the cache into the store. The caller holds the key's lock."""
        path = self.hold(self.folder("blobs") / source.sha256) / name
        path.parent.mkdir(exist_ok=True)
        source.path.replace(path)
        write_atomically(self.slot("index", key), json.dumps({"sha256": source.sha256}).encode())
        return Blob(path, source.sha256)

    def checksum(self, path: Path) -> str:
        """Return the SHA-256 of a file, remembered until the file changes."""
        note, stamp = self._note_on(path), stamp_of(path)
        with suppress(OSError, ValueError, TypeError):
            noted_stamp, sha256 = json.loads(note.read_bytes())
            if stamp and noted_stamp == stamp:
                return str(sha256)
        # A second change within the file system's clock tick would leave the stamp as it is.
        has_settled = time.time() - path.stat().st_ctime > _SECONDS_TO_SETTLE
        sha256 = sha256_of(path)
        if has_settled:
            self.remember_checksum(path, sha256, stamp)
        return sha256

    def remember_checksum(self, path: Path, sha256: str, stamp: list[int] | None = None) -> None:
        """Note the SHA-256 of a file as it is now, or as it was when it had `stamp`."""
        with suppress(OSError):
            self._note_on(path).write_text(json.dumps([stamp or stamp_of(path), sha256]))

    def unpacking_folder(self, blob: Blob) -> UnpackingFolder:
        """Return the folder that an archive is unpacked into, held for this process."""
        root = self.hold(self.folder("unpacked") / blob.sha256[:_UNPACKED_DIGITS])
        return UnpackingFolder(root, self.lock(f"unpack {blob.sha256}"), self._note_on(blob.path))

    def hold(self, entry: Path) -> Path:
        """Keep cleaning away from an entry, present or not yet, while this process runs."""
        with self.lock("leases"):
            leases.add(self.folder("leases"), entry)
        return entry

    def remove_unheld(self, entries: Iterable[Path]) -> list[Path]:
        """Remove the entries that no process holds, and return them."""
        with self.workspace() as bin_, self.lock("leases"):
            held = leases.held(self.folder("leases"))
            free = [entry for entry in entries if leases.name_of(entry) not in held]
            for position, entry in enumerate(free):
                with suppress(FileNotFoundError):
                    entry.rename(bin_ / str(position))
        return free

    def _note_on(self, path: Path) -> Path:
        return self.slot("checksums", str(path.absolute()))

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """Give a scratch folder. One that a killed process left behind is removed by the next."""
        parent = self.folder("work")
        with self.lock("workspaces"):
            for abandoned in filter(Path.is_dir, parent.iterdir()):
                with suppress(Timeout), FileLock(abandoned / ".in-use", timeout=0):
                    shutil.rmtree(abandoned, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(dir=parent))
            in_use = FileLock(folder / ".in-use")
            in_use.acquire()
        try:
            with writing_to(folder):
                yield folder
        finally:
            with self.lock("workspaces"):
                in_use.release()
                shutil.rmtree(folder, ignore_errors=True)


def _default_root() -> Path:
    """Return the user's cache folder, which on Windows is a shorter one than is usual."""
    short, usual = user_cache_path("torchart", False, opinion=False), user_cache_path("torchart")
    # torchart 0.1.0 had its cache in the usual one.
    if (usual / LAYOUT).is_dir() and not (short / LAYOUT).exists():
        try:
            (usual / LAYOUT).rename(short / LAYOUT)
        except OSError:
            return usual
    return short
