"""Julia's `git-tree-sha1`: git's hash of a tree, less its empty folders."""

import hashlib
import os
from collections.abc import Iterable
from enum import Enum

from torchart.core.errors import InputError


class Mode(bytes, Enum):
    FILE = b"100644"
    EXECUTABLE = b"100755"
    LINK = b"120000"
    FOLDER = b"40000"

    @classmethod
    def of_file(cls, permissions: int) -> "Mode":
        """Return git's mode for a file. Only the owner's execute bit counts."""
        return cls.EXECUTABLE if permissions & 0o100 else cls.FILE


_Folder = dict[bytes, "_Folder | tuple[Mode, bytes]"]


class TreeHash:
    """A tree hash that takes files in any order, as a tarball is written or read."""

    def __init__(self) -> None:
        self._root: _Folder = {}

    def add_file(self, name: str, mode: Mode, size: int, content: Iterable[bytes]) -> None:
        digest = blob_digest(size)
        for chunk in content:
            digest.update(chunk)
        self.add_blob(name, mode, digest.digest())

    def add_blob(self, name: str, mode: Mode, digest: bytes) -> None:
        parts = [os.fsencode(part) for part in name.split("/") if part not in ("", ".")]
        # Julia's Pkg skips .git and Julia's Tar does not, so no one hash would be right.
        if not parts or b".git" in parts or b".." in parts:
            raise _refusal(f"the name {name!r}")
        folder = self._root
        for part in parts[:-1]:
            child = folder.setdefault(part, {})
            if not isinstance(child, dict):
                raise _refusal(f"{name!r}, which lies below a file")
            folder = child
        folder[parts[-1]] = (mode, digest)

    def add_link(self, name: str, target: str) -> None:
        # Pkg counts a link's characters where git counts its bytes.
        if not target.isascii():
            raise _refusal(f"the link {name!r}, whose target is not ASCII")
        self.add_file(name, Mode.LINK, len(target), [target.encode()])

    def hexdigest(self) -> str:
        return _folder_hash(self._root).hex()


def blob_digest(size: int) -> "hashlib._Hash":
    """Return a hash that is ready for the content of a file of this size."""
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def _folder_hash(folder: _Folder) -> bytes:
    records = {}
    for name, child in folder.items():
        mode, digest = (Mode.FOLDER, _folder_hash(child)) if isinstance(child, dict) else child
        sort_key = name + b"/" if mode is Mode.FOLDER else name
        records[sort_key] = mode.value + b" " + name + b"\0" + digest
    content = b"".join(records[key] for key in sorted(records))
    return hashlib.sha1(b"tree %d\0%s" % (len(content), content), usedforsecurity=False).digest()


def _refusal(what: str) -> InputError:
    return InputError(f"An artifact cannot hold {what}.", "Rename or remove it.")
