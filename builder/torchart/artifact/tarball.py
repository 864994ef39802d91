"""Writing an artifact's tarball, the same bytes every time, and reading one back."""

import hashlib
import re
import struct
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.archives.tar import read_tar
from torchart.archives.zip import Deflated
from torchart.artifact import gzip
from torchart.artifact.tree_hash import Mode, TreeHash, blob_digest
from torchart.core.files import chunks, read_range

END_OF_ARCHIVE = gzip.member(bytes(2 * tarfile.BLOCKSIZE))

_LIBRARY = re.compile(r"(lib|bin)/[^/]+")
_LARGEST_KEPT_FILE = 1 << 24
# Deflate, no name, no time, an unknown system.
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"

_Blob = tuple[str, Mode, bytes]


@dataclass(frozen=True)
class Piece:
    """Some files of a tarball, compressed. Pieces can be joined in any grouping."""

    parts: tuple[bytes | Path | Deflated, ...]
    size: int
    blobs: tuple[_Blob, ...]

    def read(self) -> Iterator[bytes]:
        for part in self.parts:
            if isinstance(part, bytes):
                yield part
            elif isinstance(part, Path):
                with part.open("rb") as stream:
                    yield from chunks(stream)
            else:
                with part.archive.open("rb") as stream:
                    yield from read_range(stream, part.offset, part.size)

    def discard(self) -> None:
        for part in self.parts:
            if isinstance(part, Path):
                part.unlink()


@dataclass(frozen=True)
class Tarball:
    path: Path
    sha256: str
    tree_hash: str


@dataclass(frozen=True)
class Contents:
    tree_hash: str
    kept: Mapping[str, bytes]
    names: tuple[str, ...]


def compress(
    files: Mapping[str, Path], path: Path, jobs: int, level: int = gzip.USUAL_LEVEL
) -> Piece:
    blobs: list[_Blob] = []

    def tar_stream() -> Iterator[bytes]:
        for name in sorted(files):
            header = _header(name, files[name])
            yield header.tobuf(tarfile.PAX_FORMAT, "utf-8")
            yield from _hashed(header, files[name], blobs)
            yield _padding(header)

    with path.open("wb") as stream:
        stream.writelines(gzip.compress(tar_stream(), jobs, level))
    return Piece((path,), path.stat().st_size, tuple(blobs))


def adopt(name: str, path: Path, deflated: Deflated) -> Piece:
    """Return a piece for a file whose deflate stream passes unchanged from its zip."""
    header, blobs = _header(name, path), list[_Blob]()
    for _ in _hashed(header, path, blobs):
        pass
    before = gzip.member(header.tobuf(tarfile.PAX_FORMAT, "utf-8")) + _GZIP_HEADER
    after = struct.pack("<II", deflated.crc, header.size % 2**32)
    after += gzip.member(_padding(header)) if _padding(header) else b""
    return Piece((before, deflated, after), len(before) + deflated.size + len(after), tuple(blobs))


def join(pieces: Iterable[Piece], path: Path) -> Tarball:
    tree, checksum = TreeHash(), hashlib.sha256()
    with path.open("wb") as stream:
        for piece in (*pieces, Piece((END_OF_ARCHIVE,), len(END_OF_ARCHIVE), ())):
            for blob in piece.blobs:
                tree.add_blob(*blob)
            for chunk in piece.read():
                checksum.update(chunk)
                stream.write(chunk)
    return Tarball(path, checksum.hexdigest(), tree.hexdigest())


def read_contents(path: Path, keep: str) -> Contents:
    """Hash a tarball as Julia would once it is unpacked, keeping the file named `keep`."""
    tree, kept, names = TreeHash(), {}, []
    with read_tar(path) as members:
        for member in members:
            names.append(member.name)
            if member.link is not None:
                tree.add_link(member.name, member.link)
                continue
            content = chunks(member.open())
            if member.name == keep and member.size <= _LARGEST_KEPT_FILE:
                kept[keep] = b"".join(content)
                content = iter([kept[keep]])
            tree.add_file(member.name, Mode.of_file(member.mode), member.size, content)
    return Contents(tree.hexdigest(), kept, tuple(names))


def _header(name: str, path: Path) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    # The mode goes by the name: a umask or a file system must not change the hash.
    header.mode = 0o755 if _LIBRARY.fullmatch(name) else 0o644
    header.size = path.stat().st_size
    return header


def _hashed(header: tarfile.TarInfo, path: Path, blobs: list[_Blob]) -> Iterator[bytes]:
    digest = blob_digest(header.size)
    with path.open("rb") as stream:
        for chunk in chunks(stream):
            digest.update(chunk)
            yield chunk
    blobs.append((header.name, Mode.of_file(header.mode), digest.digest()))


def _padding(header: tarfile.TarInfo) -> bytes:
    return bytes(-header.size % tarfile.BLOCKSIZE)
