"""Zips, wheels and folders behind one interface. A zip is unpacked only as far as it is used."""

import posixpath
import re
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from pathlib import Path

from zlib_ng import zlib_ng

from torchart.cache import Blob, Cache
from torchart.errors import InputError
from torchart.files import CHUNK_SIZE, chunks, hidden_sibling, require_space

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def zip_fault(path: Path) -> str | None:
    """What is wrong with a file that should be a zip, as the end of a sentence."""
    try:
        zipfile.ZipFile(path).close()
    except (*_ZIP_ERRORS, ValueError):
        with path.open("rb") as stream:
            start = stream.read(512)
        if start.startswith(b"PK"):
            return f"is a truncated or damaged zip ({path.stat().st_size} bytes)"
        return "is an HTML page, not a zip" if b"<html" in start.lower() else "is not a zip"
    return None


class Archive(ABC):
    """Files with /-separated names, which appear below `root` once they are provided."""

    root: Path
    names: Collection[str]

    @abstractmethod
    def provide(self, names: Iterable[str]) -> None: ...

    def path(self, name: str) -> Path:
        self.provide([name])
        return self.root / name


class FolderArchive(Archive):
    """The parts of a folder that `patterns` match: it may be all of a site-packages."""

    def __init__(self, root: Path, patterns: Iterable[str]) -> None:
        self.root = root
        found = (path for pattern in patterns for path in root.glob(pattern) if path.is_file())
        self.names = frozenset(path.relative_to(root).as_posix() for path in found)

    def provide(self, names: Iterable[str]) -> None:
        """They are all there."""


class ZipArchive(Archive):
    """Unpacks into the cache. A file already there is checked, and unpacked again if damaged."""

    def __init__(self, blob: Blob, cache: Cache, root: Path | None = None) -> None:
        self._path = blob.path
        self._lock = cache.lock(f"unpack {blob.sha256}")
        self._provided: set[str] = set()
        self.root = root or cache.folder("unpacked") / blob.sha256
        self._zip = zipfile.ZipFile(blob.path)
        self._members: dict[str, zipfile.ZipInfo] = {}
        for member in self._zip.infolist():
            name = member.filename.replace("\\", "/")
            if not name.endswith("/"):
                self._members[self._safe(name)] = member
        self.names = self._members.keys()

    def provide(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in sorted(set(names) - self._provided):
                try:
                    member = self._target_of(name)
                    if not _is_copy_of(self.root / name, member):
                        self._extract(member, self.root / name)
                except _ZIP_ERRORS as error:
                    raise self._refusal(f"{name} cannot be unpacked ({error})") from error
                self._provided.add(name)

    def _safe(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if re.match(r"/|[A-Za-z]:", name) or ".." in parts or not parts:
            raise self._refusal(f"the name {name!r} leads out of the archive")
        if "/".join(parts) in self._members:
            raise self._refusal(f"it holds {name!r} twice")
        return "/".join(parts)

    def _target_of(self, name: str) -> zipfile.ZipInfo:
        """Links become copies of their targets, so nothing is ever written through one."""
        seen = set()
        while stat.S_ISLNK((member := self._members[name]).external_attr >> 16):
            seen.add(name)
            with self._zip.open(member) as link:
                target = link.read(4096).decode(errors="replace")
            resolved = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            if resolved not in self._members or resolved in seen:
                raise self._refusal(f"the link {name} leads to {target!r}, which it does not hold")
            name = resolved
        return member

    def _extract(self, member: zipfile.ZipInfo, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.file_size > CHUNK_SIZE:
            require_space(path.parent, member.file_size, f"Unpacking {path.name}")
        draft = hidden_sibling(path, "new")
        try:
            with self._zip.open(member) as source, draft.open("wb") as target:
                target.writelines(chunks(source))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"{self._path} is damaged: {fault}.", "Get the archive again.")


def _is_copy_of(path: Path, member: zipfile.ZipInfo) -> bool:
    if not path.is_file() or path.stat().st_size != member.file_size:
        return False
    checksum = 0
    with path.open("rb") as stream:
        for chunk in chunks(stream):
            checksum = zlib_ng.crc32(chunk, checksum)
    return checksum == member.CRC
