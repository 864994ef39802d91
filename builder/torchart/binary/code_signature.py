"""A Mach-O signature's page hashes, which macOS checks before it runs a page."""

import hashlib
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from torchart.binary.macho import LC_CODE_SIGNATURE, Command, open_macho
from torchart.core.files import read_exactly

_CODE_DIRECTORY, _CERTIFICATES = 0xFADE0C02, 0xFADE0B01
_ALGORITHMS = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}


def is_signed(path: Path) -> bool:
    with open_macho(path) as (stream, commands):
        return any(magic == _CODE_DIRECTORY for magic, _, _ in _blobs(stream, commands))


def has_certificate(stream: BinaryIO, commands: list[Command]) -> bool:
    """Tell whether a dylib is signed with a certificate.

    Such a signature, unlike an ad-hoc one, cannot be renewed without its key.
    """
    return any(magic == _CERTIFICATES and size > 8 for magic, _, size in _blobs(stream, commands))


def first_changed_page(path: Path) -> int | None:
    with open_macho(path) as (stream, commands):
        return next((page for page, _, _ in _stale_hashes(stream, commands)), None)


def renew_signature(stream: BinaryIO, commands: list[Command], changed_bytes: int) -> None:
    """Sign a dylib anew after an edit of its first bytes. Damage further on stays visible."""
    for _, offset, digest in list(_stale_hashes(stream, commands, changed_bytes)):
        stream.seek(offset)
        stream.write(digest)


def _blobs(stream: BinaryIO, commands: list[Command]) -> Iterator[tuple[int, int, int]]:
    """Return the magic, offset and size of each part. A signature is big-endian."""
    for command in commands:
        if command.kind == LC_CODE_SIGNATURE:
            (start,) = command.numbers("I")
            (count,) = struct.unpack(">I", read_exactly(stream, start + 8, 4))
            for (offset,) in struct.iter_unpack(
                ">4xI", read_exactly(stream, start + 12, 8 * count)
            ):
                magic, size = struct.unpack(">II", read_exactly(stream, start + offset, 8))
                yield magic, start + offset, size


def _stale_hashes(
    stream: BinaryIO, commands: list[Command], within: int | None = None
) -> Iterator[tuple[int, int, bytes]]:
    """Yield the number of each page that does not match, where its hash is, and the right hash."""
    for magic, start, _ in _blobs(stream, commands):
        if magic != _CODE_DIRECTORY:
            continue
        fields = struct.unpack(">I8xIIBBxB", read_exactly(stream, start + 16, 24))
        hashes_at, pages, end, hash_size, algorithm, page_bits = fields
        page_size = 1 << page_bits if page_bits else end
        if algorithm not in _ALGORITHMS or not hash_size or pages * page_size < end:
            raise ValueError("its signature is of an unknown kind")
        hashes = read_exactly(stream, start + hashes_at, pages * hash_size)
        for page, offset in enumerate(range(0, min(end, within or end), page_size)):
            content = read_exactly(stream, offset, min(page_size, end - offset))
            digest = hashlib.new(_ALGORITHMS[algorithm], content).digest()[:hash_size]
            if digest != hashes[page * hash_size : (page + 1) * hash_size]:
                yield page, start + hashes_at + page * hash_size, digest
