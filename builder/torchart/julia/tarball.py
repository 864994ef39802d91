"""Writing an artifact's tarball, the same bytes every time, and reading one back."""

import hashlib
import lzma
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from zlib_ng import gzip_ng, zlib_ng

from torchart.errors import InputError
from torchart.files import chunks
from torchart.julia import gzip_blocks
from torchart.julia.tree_hash import Mode, TreeHash, blob_digest

_LIBRARY = re.compile(r"(lib|bin)/[^/]+")
_LARGEST_KEPT_FILE = 1 << 24
_open_gzip: Callable[[Path], BinaryIO] = gzip_ng.open
_ZlibError: type[Exception] = zlib_ng.error  # type: ignore[assignment]


END_OF_ARCHIVE = b"".join(gzip_blocks.compress([bytes(2 * tarfile.BLOCKSIZE)], jobs=1))


@dataclass(frozen=True)
class Piece:
    """Some files of a tarball, compressed. Pieces can be joined in any grouping."""

    path: Path
    size: int
    blobs: tuple[tuple[str, Mode, bytes], ...]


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


def compress(files: Mapping[str, Path], path: Path, jobs: int) -> Piece:
    blobs: list[tuple[str, Mode, bytes]] = []
    with path.open("wb") as stream:
        stream.writelines(gzip_blocks.compress(_tar_stream(files, blobs), jobs))
    return Piece(path, path.stat().st_size, tuple(blobs))


def join(pieces: Iterable[Piece], path: Path) -> Tarball:
    tree, checksum = TreeHash(), hashlib.sha256()
    with path.open("wb") as stream:
        for piece in pieces:
            for blob in piece.blobs:
                tree.add_blob(*blob)
            with piece.path.open("rb") as source:
                for chunk in chunks(source):
                    checksum.update(chunk)
                    stream.write(chunk)
        checksum.update(END_OF_ARCHIVE)
        stream.write(END_OF_ARCHIVE)
        stream.flush()
        os.fsync(stream.fileno())
    return Tarball(path, checksum.hexdigest(), tree.hexdigest())


def _tar_stream(files: Mapping[str, Path], blobs: list[tuple[str, Mode, bytes]]) -> Iterator[bytes]:
    for name in sorted(files):
        # The mode goes by the name: a umask or a file system must not change the hash.
        header = tarfile.TarInfo(name)
        header.mode = 0o755 if _LIBRARY.fullmatch(name) else 0o644
        header.size = files[name].stat().st_size
        yield header.tobuf(tarfile.PAX_FORMAT, "utf-8")
        digest = blob_digest(header.size)
        with files[name].open("rb") as stream:
            for chunk in chunks(stream):
                digest.update(chunk)
                yield chunk
        yield bytes(-header.size % tarfile.BLOCKSIZE)
        blobs.append((name, Mode.of_file(header.mode), digest.digest()))


@contextmanager
def open_tarball(path: Path) -> Iterator[tarfile.TarFile]:
    with path.open("rb") as start:
        is_gzip = start.read(2) == b"\x1f\x8b"
    # zlib-ng inflates about twice as fast as the zlib that tarfile would use.
    with (
        _open_gzip(path) if is_gzip else path.open("rb") as stream,
        tarfile.open(fileobj=stream, mode="r:" if is_gzip else "r:*") as archive,
    ):
        yield archive


def read_contents(path: Path, keep: str) -> Contents:
    """Hash a tarball as Julia would once it is unpacked, keeping the file named `keep`."""
    tree, kept, names = TreeHash(), {}, []
    try:
        with open_tarball(path) as archive:
            for member in archive:
                if not member.isdir():
                    names.append(member.name.removeprefix("./"))
                if member.issym():
                    tree.add_link(member.name, member.linkname)
                elif stream := archive.extractfile(member):
                    size = stream.seek(0, os.SEEK_END) if member.islnk() else member.size
                    stream.seek(0)
                    content = chunks(stream)
                    if member.name.removeprefix("./") == keep and size <= _LARGEST_KEPT_FILE:
                        kept[keep] = stream.read()
                        content = iter([kept[keep]])
                    tree.add_file(member.name, Mode.of_file(member.mode), size, content)
    except (tarfile.TarError, EOFError, KeyError, OSError, _ZlibError, lzma.LZMAError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is not a readable tarball: {reason}.") from error
    return Contents(tree.hexdigest(), kept, tuple(names))
