"""Reading a zip's members, within the limits on archives."""

import os
import stat
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from zlib_ng import zlib_ng

from torchart.archives.limits import ArchiveLimits
from torchart.core.errors import InputError
from torchart.core.files import CHUNK_SIZE, read_range
from torchart.core.magic import format_of

_ZlibError: type[Exception] = zlib_ng.error  # type: ignore[assignment]
_ERRORS = (zipfile.BadZipFile, _ZlibError, struct.error, NotImplementedError, OverflowError)
_LONGEST_LINK = 4096


@dataclass(frozen=True)
class Deflated:
    """Where a file's deflate stream lies in a zip. It can go into a gzip file as it is."""

    archive: Path
    offset: int
    size: int
    crc: int


def zip_fault(path: Path) -> str | None:
    """Say what is wrong with a file that should be a zip, as the end of a sentence."""
    with path.open("rb") as stream:
        start = stream.read(512)
        if zipfile.is_zipfile(stream):
            return None
    if format_of(path) == "zip":
        return f"is a truncated or damaged zip ({path.stat().st_size} bytes)"
    return "is an HTML page, not a zip" if b"<html" in start.lower() else "is not a zip"


def require_zip(path: Path) -> None:
    if fault := zip_fault(path):
        raise InputError(f"{path} {fault}.", "Download it again.")


class Zip:
    """A zip that is within the limits on archives.

    `sizes` has every file, and `links` those that are links, by plain, /-separated names.
    """

    def __init__(self, path: Path) -> None:
        require_zip(path)
        self.path, self.limits = path, ArchiveLimits(path)
        try:
            with zipfile.ZipFile(path) as archive:
                listed = archive.infolist()
        except (*_ERRORS, ValueError) as error:
            raise self.limits.refusal(f"its list of files is damaged ({error})") from error
        self._members: dict[str, zipfile.ZipInfo] = {}
        self.sizes: dict[str, int] = {}
        self.links: dict[str, str] = {}
        for member in listed:
            given = member.filename.replace("\\", "/")
            if given.endswith("/"):
                self.limits.count(0)
                continue
            name = self.limits.admit(given, member.file_size)
            self._members[name], self.sizes[name] = member, member.file_size
            if stat.S_ISLNK(member.external_attr >> 16):
                if member.file_size > _LONGEST_LINK:
                    raise self.limits.refusal(f"the link {name} is too long")
                self.links[name] = b"".join(self.read(name)).decode(errors="replace")

    def read(self, name: str) -> Iterator[bytes]:
        """Yield a member's content, up to the stated size, which the limits have counted."""
        member, size, crc = self._members[name], 0, 0
        try:
            for chunk in self._content(member):
                size, crc = size + len(chunk), zlib_ng.crc32(chunk, crc)
                if size > member.file_size:
                    break
                yield chunk
            if (size, crc) != (member.file_size, member.CRC):
                raise zipfile.BadZipFile("its size or checksum is wrong")
        except _ERRORS as error:
            raise self.limits.refusal(f"{name} cannot be unpacked ({error})") from error

    def has_copy_at(self, name: str, path: str) -> bool:
        """Check a file against a member. For libtorch's headers, pathlib would double the time."""
        member, size, checksum = self._members[name], 0, 0
        with suppress(FileNotFoundError), open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            while chunk := stream.read(min(member.file_size + 1, CHUNK_SIZE)):
                size, checksum = size + len(chunk), zlib_ng.crc32(chunk, checksum)
            return (size, checksum) == (member.file_size, member.CRC)
        return False

    def deflated(self, name: str) -> Deflated | None:
        member = self._members[name]
        if member.compress_type != zipfile.ZIP_DEFLATED:
            return None
        with self.path.open("rb") as stream:
            return Deflated(self.path, _seek_data(stream, member), member.compress_size, member.CRC)

    def _content(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        if member.flag_bits & 1:
            raise zipfile.BadZipFile("it is encrypted")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("it is neither stored nor deflated")
        with self.path.open("rb") as stream:
            pieces = read_range(stream, _seek_data(stream, member), member.compress_size)
            yield from pieces if member.compress_type == zipfile.ZIP_STORED else _inflate(pieces)


def _seek_data(stream: IO[bytes], member: zipfile.ZipInfo) -> int:
    stream.seek(max(member.header_offset, 0))
    return stream.seek(sum(struct.unpack("<26xHH", stream.read(30))), os.SEEK_CUR)


def _inflate(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Inflate a stream with zlib-ng, which is about twice as fast as zipfile's zlib."""
    inflater = zlib_ng.decompressobj(-15)
    while not inflater.eof:
        data = inflater.unconsumed_tail or next(pieces, b"")
        chunk = inflater.decompress(data, CHUNK_SIZE)
        if not (data or chunk or inflater.eof):
            raise zipfile.BadZipFile("it ends too early")
        yield chunk
    if inflater.unused_data or next(pieces, b""):
        raise zipfile.BadZipFile("it has bytes after its end")
