"""Cutting the space that pruning frees out of an x86_64 ELF file.

The containers move together, the records that register them follow, and the segment is split
around the hole. That is safe only if those records are the only references into the section.
"""

import re
import struct
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from torchart.binary.elf_headers import (
    EM_X86_64,
    ET_DYN,
    PT_LOAD,
    PT_NOTE,
    PT_PHDR,
    SHF_EXECINSTR,
    SHT_DYNSYM,
    SHT_NOBITS,
    SHT_RELA,
    SHT_RELR,
    Section,
)
from torchart.binary.elf_image import ElfImage, open_image
from torchart.binary.fatbin.inventory import FATBIN_SECTION
from torchart.core.files import CHUNK_SIZE

# Magic, version, the container's address, and a second address that only version 2 uses.
_REGISTRATION = struct.Struct("<II8x8x")
_REGISTRATION_MAGIC = 0x466243B1
_RELOCATION = struct.Struct("<QIIq")
_R_X86_64_RELATIVE = 8
_SYMBOL_ADDRESS = struct.Struct("<6xHQ8x")
# lea or mov into a 64-bit register, relative to the instruction's end.
_RELATIVE_LOAD = re.compile(rb"(?s)[\x48\x4c][\x8b\x8d][\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....)")
_LOAD_LENGTH = 7
# Code names a container by its start, plus perhaps a small offset. Counting every address in a
# section of 300 MB would catch bytes that only look like such an instruction.
_NEAR = 4096


class UnmovableError(Exception):
    """Why the containers have to stay where they are."""


class Repacking:
    """A plan to move the containers together.

    `moves` maps each container's file offset to its new one; the last ends at `packed_end`.
    """

    def __init__(self, path: Path, moves: Mapping[int, int], packed_end: int) -> None:
        with open_image(path) as image:
            header, encoding = image.header, image.encoding
            if (header.machine, header.kind, encoding.is_wide) != (EM_X86_64, ET_DYN, True):
                raise UnmovableError("only x86_64 libraries can be repacked")
            self._encoding, self._header = encoding, header
            self._sections, self._segments = image.sections, image.segments
            self._fatbin = next(s for s in image.sections if image.name_of(s) == FATBIN_SECTION)
            self._starts, self._packed_end = list(moves), packed_end
            self._plan_hole()
            self._make_room_for_a_segment()
            self._pointers = self._plan_pointers(image, moves)
            self._require_no_other_reference(image)

    def apply(self, output: BinaryIO) -> None:
        """Mend a copy of the file from which the hole has been left out."""
        for offset, address in self._pointers:
            output.seek(self._shifted(offset))
            output.write(struct.pack("<Q", address))
        self._fatbin.size = self._packed_end - self._fatbin.offset
        self._split_segment()
        header = self._header
        header.sections_offset = self._shifted(header.sections_offset)
        header.segment_count = len(self._segments)
        output.seek(0)
        output.write(self._encoding.pack(header))
        output.seek(header.segments_offset)
        for segment in self._segments:
            segment.offset = self._shifted(segment.offset)
            output.write(self._encoding.pack(segment))
        output.seek(header.sections_offset)
        for section in self._sections:
            section.offset = self._shifted(section.offset)
            output.write(self._encoding.pack(section))

    def _shifted(self, offset: int) -> int:
        return offset - self.hole_size if offset >= self._hole_end else offset

    def _holds(self, address: int) -> bool:
        return 0 <= address - self._fatbin.address < self._fatbin.size

    def _plan_hole(self) -> None:
        start, end = self._fatbin.offset, self._fatbin.offset + self._fatbin.size
        around = [s for s in self._segments if s.offset < end and start < s.offset + s.file_size]
        if [segment.kind for segment in around] != [PT_LOAD]:
            raise UnmovableError("its GPU code is not inside exactly one segment")
        self._segment = around[0]
        page = max(0x1000, *(s.alignment for s in self._segments if s.kind == PT_LOAD))
        self._hole_start = self._packed_end + -self._packed_end % page
        self._hole_end: int = end - end % page
        self.hole_size: int = self._hole_end - self._hole_start
        if self.hole_size <= 0:
            raise UnmovableError("less than a page would be saved")

    def _make_room_for_a_segment(self) -> None:
        header = self._header
        table_end = header.segments_offset + header.segment_count * header.segment_size
        taken = [(s.offset, s.size) for s in self._sections if s.kind != SHT_NOBITS]
        is_blocked = header.segments_offset != header.size or any(
            start < table_end + header.segment_size and table_end < start + size
            for start, size in [*taken, (header.sections_offset, 1)]
        )
        if header.segments_offset >= self._hole_start or any(
            s.kind == PT_PHDR for s in self._segments
        ):
            raise UnmovableError("its program headers cannot be changed")
        if is_blocked:
            # The loader does not read notes, and tools still find them as sections.
            notes = [index for index, s in enumerate(self._segments) if s.kind == PT_NOTE]
            if not notes:
                raise UnmovableError("it has no spare program header")
            del self._segments[notes[-1]]

    def _split_segment(self) -> None:
        first = self._segment
        skipped = self._hole_end - first.offset
        second = replace(
            first,
            offset=first.offset + skipped,
            address=first.address + skipped,
            physical_address=first.physical_address + skipped,
            file_size=first.file_size - skipped,
            memory_size=first.memory_size - skipped,
        )
        first.file_size = first.memory_size = self._hole_start - first.offset
        if second.memory_size:
            self._segments.insert(self._segments.index(first) + 1, second)

    def _plan_pointers(self, image: ElfImage, moves: Mapping[int, int]) -> list[tuple[int, int]]:
        """Work out where each container's address stands in the file, and what to write there."""
        records = image.section_named(".nvFatBinSegment")
        if records is None or records.size % _REGISTRATION.size:
            raise UnmovableError("the records that register its GPU code were not found")
        if set(_REGISTRATION.iter_unpack(image.content_of(records))) != {(_REGISTRATION_MAGIC, 1)}:
            raise UnmovableError("its GPU code is device-linked")
        if any(section.kind == SHT_RELR for section in self._sections):
            raise UnmovableError("its relocations are packed")
        fields = set(range(records.address + 8, records.address + records.size, 24))
        bias = self._fatbin.address - self._fatbin.offset
        pointers = []
        for table in (each for each in self._sections if each.kind == SHT_RELA):
            for index, (place, kind, _, address) in enumerate(
                _RELOCATION.iter_unpack(image.content_of(table))
            ):
                if not self._holds(place) and (
                    kind != _R_X86_64_RELATIVE or not self._holds(address)
                ):
                    continue
                if place not in fields or address - bias not in moves:
                    raise UnmovableError("other data points into its GPU code")
                fields.remove(place)
                moved = moves[address - bias] + bias
                pointers.append((table.offset + index * _RELOCATION.size + 16, moved))
                pointers.append((place - records.address + records.offset, moved))
        if fields:
            raise UnmovableError("a record that registers its GPU code points elsewhere")
        return pointers

    def _require_no_other_reference(self, image: ElfImage) -> None:
        for table in (each for each in self._sections if each.kind == SHT_DYNSYM):
            symbols = _SYMBOL_ADDRESS.iter_unpack(image.content_of(table))
            if any(section and self._holds(address) for section, address in symbols):
                raise UnmovableError("it exports a symbol inside its GPU code")
        for section in self._sections:
            if section.flags & SHF_EXECINSTR and self._code_points_inside(image.stream, section):
                raise UnmovableError("its machine code points into its GPU code")

    def _code_points_inside(self, stream: BinaryIO, section: Section) -> bool:
        for done in range(0, section.size, CHUNK_SIZE):
            stream.seek(section.offset + done)
            code = stream.read(min(CHUNK_SIZE + _LOAD_LENGTH - 1, section.size - done))
            for load in _RELATIVE_LOAD.finditer(code):
                distance = int.from_bytes(load[1], "little", signed=True)
                if self._is_near_a_container(section.address + done + load.end() + distance):
                    return True
        return False

    def _is_near_a_container(self, address: int) -> bool:
        offset = address - self._fatbin.address + self._fatbin.offset
        return self._holds(address) and any(0 <= offset - start < _NEAR for start in self._starts)
