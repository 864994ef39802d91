"""Writing an artifact's tarball, the same bytes every time, and reading one back."""

import hashlib
import re
import struct
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from torchart.archives.tar import read_tar
from torchart.archives.zip import Deflated
from torchart.artifact import gzip, xz
from torchart.artifact.entry import ENDINGS
from torchart.artifact.tree_hash import Mode, TreeHash, blob_digest
from torchart.core.files import chunks, read_range

_END = bytes(2 * tarfile.BLOCKSIZE)
END_OF_ARCHIVE = gzip.member(_END)

_LIBRARY = re.compile(r"(lib|bin)/[^/]+")
_LARGEST_KEPT_FILE = 1 << 24
# Deflate, no name, no time, an unknown system.
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"

_Blob = tuple[str, Mode, bytes]


@dataclass(frozen=True)
class Compression:
    """How tarballs are compressed. `level` is gzip's, and `is_x86` matters only to xz."""

    name: str = "gzip"
    level: int = gzip.USUAL_LEVEL
    is_x86: bool = False

    @property
    def ending(self) -> str:
        return ENDINGS[self.name]

    @property
    def end_of_archive(self) -> bytes:
        return xz.stream(_END) if self.name == "xz" else END_OF_ARCHIVE

    def apply(self, data: Iterable[bytes], jobs: int) -> Iterator[bytes]:
        if self.name == "xz":
            return xz.compress(data, jobs, self.is_x86)
        return gzip.compress(data, jobs, self.level)


GZIP = Compression()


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
    files: Mapping[str, Path], path: Path, jobs: int, compression: Compression = GZIP
) -> Piece:
    """Compress files into a piece. A link to a file beside it stays a link."""
    blobs: list[_Blob] = []

    def tar_stream() -> Iterator[bytes]:
        for name in sorted(files):
            header = _header(name, files[name])
            yield header.tobuf(tarfile.PAX_FORMAT, "utf-8")
            yield from _hashed(header, files[name], blobs)
            yield _padding(header)

    with path.open("wb") as stream:
        stream.writelines(compression.apply(tar_stream(), jobs))
    return Piece((path,), path.stat().st_size, tuple(blobs))


def blob_of(name: str, path: Path) -> _Blob:
    """Return what a file adds to a tree hash."""
    blobs: list[_Blob] = []
    for _ in _hashed(_header(name, path), path, blobs):
        pass
    return blobs[0]


def adopt(name: str, path: Path, deflated: Deflated) -> Piece:
    """Return a piece for a file whose deflate stream passes unchanged from its zip."""
    header, blobs = _header(name, path), [blob_of(name, path)]
    before = gzip.member(header.tobuf(tarfile.PAX_FORMAT, "utf-8")) + _GZIP_HEADER
    after = struct.pack("<II", deflated.crc, header.size % 2**32)
    after += gzip.member(_padding(header)) if _padding(header) else b""
    return Piece((before, deflated, after), len(before) + deflated.size + len(after), tuple(blobs))


def join(pieces: Iterable[Piece], path: Path, compression: Compression = GZIP) -> Tarball:
    tree, checksum, end = TreeHash(), hashlib.sha256(), compression.end_of_archive
    with path.open("wb") as stream:
        for piece in (*pieces, Piece((end,), len(end), ())):
            for blob in piece.blobs:
                tree.add_blob(*blob)
            for chunk in piece.read():
                checksum.update(chunk)
                stream.write(chunk)
    return Tarball(path, checksum.hexdigest(), tree.hexdigest())


def read_contents(path: Path, keep: str) -> Contents:
    """Hash a tarball as Julia would once it is unpacked, keeping the files that match `keep`."""
    tree, kept, names = TreeHash(), {}, []
    with read_tar(path) as members:
        for member in members:
            names.append(member.name)
            if member.link is not None:
                tree.add_link(member.name, member.link)
                continue
            content = chunks(member.open())
            if fnmatchcase(member.name, keep) and member.size <= _LARGEST_KEPT_FILE:
                kept[member.name] = b"".join(content)
                content = iter([kept[member.name]])
            tree.add_file(member.name, Mode.of_file(member.mode), member.size, content)
    return Contents(tree.hexdigest(), kept, tuple(names))


def _header(name: str, path: Path) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    # The mode goes by the name: a umask or a file system must not change the hash.
    header.mode = 0o755 if _LIBRARY.fullmatch(name) else 0o644
    if path.is_symlink() and len(path.readlink().parts) == 1:
        header.type, header.linkname = tarfile.SYMTYPE, path.readlink().name
    else:
        header.size = path.stat().st_size
    return header


def _hashed(header: tarfile.TarInfo, path: Path, blobs: list[_Blob]) -> Iterator[bytes]:
    if header.issym():
        digest = blob_digest(len(header.linkname))
        digest.update(header.linkname.encode())
        blobs.append((header.name, Mode.LINK, digest.digest()))
        return
    digest = blob_digest(header.size)
    with path.open("rb") as stream:
        for chunk in chunks(stream):
            digest.update(chunk)
            yield chunk
    blobs.append((header.name, Mode.of_file(header.mode), digest.digest()))


def _padding(header: tarfile.TarInfo) -> bytes:
    return bytes(-header.size % tarfile.BLOCKSIZE)
