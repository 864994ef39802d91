"""Writing an artifact's tarball, the same bytes every time, and reading one back."""

import hashlib
import lzma
import os
import re
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.errors import InputError
from torchart.files import chunks, files_below
from torchart.julia import gzip_blocks
from torchart.julia.tree_hash import Mode, TreeHash, blob_digest

_LIBRARY = re.compile(r"(lib|bin)/[^/]+")
_LARGEST_KEPT_FILE = 1 << 24


@dataclass(frozen=True)
class Tarball:
    path: Path
    sha256: str
    tree_hash: str


@dataclass(frozen=True)
class Contents:
    tree_hash: str
    kept: Mapping[str, bytes]


def pack(folder: Path, path: Path, jobs: int) -> Tarball:
    files = {file.relative_to(folder).as_posix(): file for file in files_below(folder)}
    tree, checksum = TreeHash(), hashlib.sha256()
    with path.open("wb") as stream:
        for member in gzip_blocks.compress(_tar_stream(files, tree), jobs):
            checksum.update(member)
            stream.write(member)
        stream.flush()
        os.fsync(stream.fileno())
    return Tarball(path, checksum.hexdigest(), tree.hexdigest())


def _tar_stream(files: Mapping[str, Path], tree: TreeHash) -> Iterator[bytes]:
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
        tree.add_blob(name, Mode.of_file(header.mode), digest.digest())
    yield bytes(2 * tarfile.BLOCKSIZE)


def read_contents(path: Path, keep: str) -> Contents:
    """Hash a tarball as Julia would once it is unpacked, keeping the file named `keep`."""
    tree, kept = TreeHash(), {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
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
    except (tarfile.TarError, EOFError, KeyError, OSError, zlib.error, lzma.LZMAError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is not a readable tarball: {reason}.") from error
    return Contents(tree.hexdigest(), kept)
