"""Reading a tarball's members in order, within the limits on archives."""

import bz2
import lzma
import os
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from zlib_ng import gzip_ng, zlib_ng

from torchart.archives.limits import ArchiveLimits
from torchart.core.errors import InputError
from torchart.core.magic import Format, format_of
from torchart.core.sizes import megabytes

_ZlibError: type[Exception] = zlib_ng.error  # type: ignore[assignment]
_ERRORS = (tarfile.TarError, EOFError, ValueError, RecursionError, _ZlibError, lzma.LZMAError)
# zlib-ng inflates about twice as fast as the zlib that tarfile would use.
_OPENERS: dict[Format | None, Callable[[Path], Any]] = {
    "gzip": gzip_ng.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}
_LARGEST_READ = 1 << 24
_HIGHEST_REAL_RATIO, _LONGEST_SEARCH = 40, 1 << 30


@dataclass(frozen=True)
class Member:
    """A file or, with a `link`, a symbolic link. A hard link stands for its target."""

    name: str
    mode: int
    size: int
    link: str | None
    open: Callable[[], IO[bytes]]


class _Bounded:
    """A stream that refuses huge reads.

    tarfile reads an extended header in one piece, whatever size it claims.
    """

    def __init__(self, stream: IO[bytes], limits: ArchiveLimits) -> None:
        self._stream, self._intake = stream, limits
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_READ:
            raise self._intake.refusal(f"it has a header of {size:,} bytes")
        return self._stream.read(size)


@contextmanager
def read_tar(path: Path) -> Iterator[Iterator[Member]]:
    """Open a tarball, and give its files and links in order."""

    def find_early_end() -> None:
        """A tarball that is cut short seems to unpack to far too much for its size."""
        stream.seek(min(_HIGHEST_REAL_RATIO * path.stat().st_size, _LONGEST_SEARCH), os.SEEK_CUR)
        if not stream.read(1):
            raise EOFError

    limits = ArchiveLimits(path, find_early_end)
    with path.open("rb") as plain:
        opener = _OPENERS.get(format_of(path))
        try:
            with (
                opener(path) if opener else plain as stream,
                tarfile.open(fileobj=cast(Any, _Bounded(stream, limits)), mode="r:") as archive,
            ):
                yield _members(archive, limits)
        except (*_ERRORS, OSError) as error:
            # A decompressor's complaint has no number, unlike that of a full disk.
            if isinstance(error, OSError) and error.errno:
                raise
            if isinstance(error, EOFError) or "unexpected end of data" in str(error):
                raise InputError(
                    f"{path} is cut short: it ends after {megabytes(path.stat().st_size)}.",
                    "Get a whole copy of it.",
                ) from error
            reason = str(error).splitlines()[0].rstrip(":")
            raise InputError(
                f"{path} is not a readable tarball: {reason}.", "Get a whole copy of it."
            ) from error


def _members(archive: tarfile.TarFile, limits: ArchiveLimits) -> Iterator[Member]:
    files: dict[str, tarfile.TarInfo] = {}
    for header in archive:
        if header.isdir():
            limits.count(0)
            continue
        holder = files.get(header.linkname) if header.islnk() else header
        if holder is None or not (holder.isreg() or holder.issym()):
            raise limits.refusal(f"{header.name!r} is no file, nor a link to one of its files")
        files[header.name] = holder
        yield Member(
            name=limits.admit(header.name, holder.size),
            mode=header.mode,
            size=holder.size,
            link=holder.linkname if holder.issym() else None,
            open=cast(Callable[[], IO[bytes]], partial(archive.extractfile, holder)),
        )
