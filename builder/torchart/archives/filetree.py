"""Zips, wheels and folders behind one interface. A zip is unpacked only as far as it is used."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from pathlib import Path

from torchart.archives.limits import follow_links
from torchart.archives.zip import Deflated, Zip
from torchart.core.errors import InputError, writing_to
from torchart.core.files import CHUNK_SIZE, UnpackingFolder, require_space


class Archive(ABC):
    """Files with /-separated names, which appear below `root` once they are provided."""

    root: Path
    names: Collection[str]

    @abstractmethod
    def provide(self, names: Iterable[str]) -> None: ...

    def path(self, name: str) -> Path:
        self.provide([name])
        return self.root / name

    @abstractmethod
    def identity(self, name: str) -> str:
        """Return what is the same for a file and all the links to it."""

    def deflated(self, name: str) -> Deflated | None:
        return None


class FolderArchive(Archive):
    """The parts of a folder that `patterns` match: it may be all of a site-packages."""

    def __init__(self, root: Path, patterns: Iterable[str]) -> None:
        self.root = root
        found = (path for pattern in patterns for path in root.glob(pattern) if path.is_file())
        self.names = frozenset(path.relative_to(root).as_posix() for path in found)

    def provide(self, names: Iterable[str]) -> None:
        """Do nothing, as a folder's files are all there."""

    def identity(self, name: str) -> str:
        return str((self.root / name).resolve())


class ZipArchive(Archive):
    """A zip that unpacks into a shared folder, where a damaged file is unpacked again."""

    def __init__(self, path: Path, folder: UnpackingFolder) -> None:
        self._zip, self._folder, self._lock = Zip(path), folder, folder.lock
        self._provided: set[str] = set()
        self.root = folder.root
        self.names = self._zip.sizes.keys()
        # Links become copies of their targets, so nothing is ever written through one.
        self._targets = {name: self._target_of(name) for name in self._zip.links}

    def provide(self, names: Iterable[str]) -> None:
        if not (wanted := sorted(set(names) - self._provided)):
            return
        with self._lock:
            for folder in {name.rpartition("/")[0] for name in wanted}:
                (self.root / folder).mkdir(parents=True, exist_ok=True)
            for name in wanted:
                source = self._targets.get(name, name)
                if not self._zip.has_copy_at(source, f"{self.root}{os.sep}{name}"):
                    self._extract(source, self.root / name)
                self._provided.add(name)

    def identity(self, name: str) -> str:
        return self._targets.get(name, name)

    def deflated(self, name: str) -> Deflated | None:
        return self._zip.deflated(self.identity(name))

    def _target_of(self, name: str) -> str:
        target = follow_links(name, self._zip.links)
        if target is None or target not in self.names:
            raise self._zip.limits.refusal(
                f"the link {name} leads to {self._zip.links[name]!r}, which is none of its files"
            )
        self._zip.limits.count(self._zip.sizes[target])
        return target

    def _extract(self, name: str, path: Path) -> None:
        """Unpack a file in place. A copy that was cut short fails the check at its next use."""
        if (size := self._zip.sizes[name]) > CHUNK_SIZE:
            require_space(path.parent, size, f"Unpacking {path.name}")
        try:
            with writing_to(path), path.open("wb") as target:
                target.writelines(self._zip.read(name))
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, InputError):
                self._folder.checksum_note.unlink(missing_ok=True)
            raise
