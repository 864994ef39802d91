"""Reading fatbins, NVIDIA's containers of GPU code. docs/architecture.md describes the format."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from torchart.core.files import CHUNK_SIZE
from torchart.core.gpu import Code

CONTAINER_HEADER = struct.Struct("<IHHQ")
MAGIC = 0xBA55ED50
VERSION = 1

_SIGNATURE = CONTAINER_HEADER.pack(MAGIC, VERSION, CONTAINER_HEADER.size, 0)[:8]
# Kind, header size, padded payload size, major version of the payload, architecture, flags.
_ENTRY_HEADER = struct.Struct("<H2xIQ10xHI8xQ")
_KINDS = {1: "ptx", 2: "cubin", 8: "lto"}
_VARIANT_FLAGS = {0x100000: "a", 0x200000: "f"}


class FatbinError(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class FatbinEntry:
    """One piece of GPU code in a container. `size` includes the entry's header.

    For PTX, `version` is the major version of its instruction set.
    """

    code: Code
    offset: int
    size: int
    version: int = 0


@dataclass(frozen=True, slots=True)
class Container:
    offset: int
    entries: tuple[FatbinEntry, ...]

    @property
    def size(self) -> int:
        return CONTAINER_HEADER.size + sum(entry.size for entry in self.entries)


def read_containers(stream: BinaryIO, start: int, end: int) -> list[Container]:
    """Read a section that holds nothing but containers, and zeros between them."""
    containers = []
    while (start := _skip_zeros(stream, start, end)) < end:
        containers.append(_container_at(stream, start, end))
        start += containers[-1].size
    return containers


def find_containers(stream: BinaryIO, start: int, end: int) -> Iterator[Container]:
    """Find containers among other data, passing over what only looks like the start of one."""
    while start < end:
        window = _read(stream, start, min(CHUNK_SIZE, end - start), end)
        resume = start + max(len(window) - len(_SIGNATURE) + 1, 1)
        position = 0
        while (position := window.find(_SIGNATURE, position)) >= 0:
            try:
                container = _container_at(stream, start + position, end)
            except FatbinError:
                position += 1
                continue
            yield container
            position += container.size
            resume = max(resume, start + position)
        start = resume


def _container_at(stream: BinaryIO, offset: int, limit: int) -> Container:
    header = _read(stream, offset, CONTAINER_HEADER.size, limit)
    magic, version, header_size, size = CONTAINER_HEADER.unpack(header)
    if magic != MAGIC:
        raise FatbinError(f"no container starts at byte {offset}")
    if (version, header_size) != (VERSION, CONTAINER_HEADER.size):
        raise FatbinError(f"the container at byte {offset} has the unknown version {version}")
    position = offset + header_size
    end = position + size
    if end > limit:
        raise FatbinError(f"the container at byte {offset} runs past its section")
    entries = []
    while position < end:
        entries.append(_entry_at(stream, position, end))
        position += entries[-1].size
    return Container(offset, tuple(entries))


def _entry_at(stream: BinaryIO, offset: int, limit: int) -> FatbinEntry:
    header = _read(stream, offset, _ENTRY_HEADER.size, limit)
    kind, header_size, payload_size, version, number, flags = _ENTRY_HEADER.unpack(header)
    if kind not in _KINDS:
        raise FatbinError(f"the entry at byte {offset} has the unknown kind {kind}")
    if header_size < _ENTRY_HEADER.size or offset + header_size + payload_size > limit:
        raise FatbinError(f"the entry at byte {offset} does not fit its container")
    if not 10 <= number < 1000:
        raise FatbinError(f"the entry at byte {offset} has the unknown architecture {number}")
    variant = next((letter for flag, letter in _VARIANT_FLAGS.items() if flags & flag), "")
    code = Code(_KINDS[kind], number, variant)
    return FatbinEntry(code, offset, header_size + payload_size, version)


def _skip_zeros(stream: BinaryIO, start: int, end: int) -> int:
    size = 64
    while start < end:
        window = _read(stream, start, min(size, end - start), end)
        if rest := window.lstrip(b"\0"):
            return start + len(window) - len(rest)
        start, size = start + len(window), CHUNK_SIZE
    return end


def _read(stream: BinaryIO, offset: int, size: int, limit: int) -> bytes:
    if offset + size <= limit and offset < 1 << 62:
        stream.seek(offset)
        if len(content := stream.read(size)) == size:
            return content
    raise FatbinError(f"it ends in the middle of something, at byte {offset}")
