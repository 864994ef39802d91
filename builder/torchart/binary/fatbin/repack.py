"""Cutting the space that pruning frees out of an x86_64 ELF file.

The containers move together, the records that register them follow, and the segment is split
around the hole. That is safe only if those records are the only references into the section.
"""

import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from torchart.binary.elf import open_elf
from torchart.binary.fatbin.inventory import FATBIN_SECTION
from torchart.core.files import CHUNK_SIZE

# Magic, version, the container's address, and a second address that only version 2 uses.
_REGISTRATION = struct.Struct("<II8x8x")
_REGISTRATION_MAGIC = 0x466243B1
_RELOCATION = struct.Struct("<QIIq")
_R_X86_64_RELATIVE = 8
_SYMBOL_ADDRESS = struct.Struct("<6xHQ8x")
_SHF_EXECINSTR = 4
_SHT_RELR = ("SHT_RELR", 19)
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
        with open_elf(path) as elf:
            if (elf["e_machine"], elf["e_type"], elf.elfclass) != ("EM_X86_64", "ET_DYN", 64):
                raise UnmovableError("only x86_64 libraries can be repacked")
            self._structs, self._header = elf.structs, elf.header
            self._sections = [section.header for section in elf.iter_sections()]
            self._segments = [segment.header for segment in elf.iter_segments()]
            self._fatbin = self._sections[elf.get_section_index(FATBIN_SECTION)]
            self._starts, self._packed_end = list(moves), packed_end
            self._plan_hole()
            self._make_room_for_a_segment()
            self._pointers = self._plan_pointers(elf, moves)
            self._require_no_other_reference(elf)

    def apply(self, output: BinaryIO) -> None:
        """Mend a copy of the file from which the hole has been left out."""
        for offset, address in self._pointers:
            output.seek(self._shifted(offset))
            output.write(struct.pack("<Q", address))
        self._fatbin.sh_size = self._packed_end - self._fatbin.sh_offset
        self._split_segment()
        header = self._header
        header.e_shoff, header.e_phnum = self._shifted(header.e_shoff), len(self._segments)
        output.seek(0)
        output.write(self._structs.Elf_Ehdr.build(header))
        output.seek(header.e_phoff)
        for segment in self._segments:
            segment.p_offset = self._shifted(segment.p_offset)
            output.write(self._structs.Elf_Phdr.build(segment))
        output.seek(header.e_shoff)
        for section in self._sections:
            section.sh_offset = self._shifted(section.sh_offset)
            output.write(self._structs.Elf_Shdr.build(section))

    def _shifted(self, offset: int) -> int:
        return offset - self.hole_size if offset >= self._hole_end else offset

    def _holds(self, address: int) -> bool:
        return bool(0 <= address - self._fatbin.sh_addr < self._fatbin.sh_size)

    def _plan_hole(self) -> None:
        start, end = self._fatbin.sh_offset, self._fatbin.sh_offset + self._fatbin.sh_size
        around = [s for s in self._segments if s.p_offset < end and start < s.p_offset + s.p_filesz]
        if [segment.p_type for segment in around] != ["PT_LOAD"]:
            raise UnmovableError("its GPU code is not inside exactly one segment")
        self._segment = around[0]
        page = max(0x1000, *(s.p_align for s in self._segments if s.p_type == "PT_LOAD"))
        self._hole_start = self._packed_end + -self._packed_end % page
        self._hole_end: int = end - end % page
        self.hole_size: int = self._hole_end - self._hole_start
        if self.hole_size <= 0:
            raise UnmovableError("less than a page would be saved")

    def _make_room_for_a_segment(self) -> None:
        header = self._header
        table_end = header.e_phoff + header.e_phnum * header.e_phentsize
        taken = [(s.sh_offset, s.sh_size) for s in self._sections if s.sh_type != "SHT_NOBITS"]
        is_blocked = header.e_phoff != header.e_ehsize or any(
            start < table_end + header.e_phentsize and table_end < start + size
            for start, size in [*taken, (header.e_shoff, 1)]
        )
        if header.e_phoff >= self._hole_start or any(s.p_type == "PT_PHDR" for s in self._segments):
            raise UnmovableError("its program headers cannot be changed")
        if is_blocked:
            # The loader does not read notes, and tools still find them as sections.
            notes = [index for index, s in enumerate(self._segments) if s.p_type == "PT_NOTE"]
            if not notes:
                raise UnmovableError("it has no spare program header")
            del self._segments[notes[-1]]

    def _split_segment(self) -> None:
        first, second = self._segment, self._segment.copy()
        skipped = self._hole_end - first.p_offset
        for field in ("p_offset", "p_vaddr", "p_paddr"):
            second[field] += skipped
        second.p_filesz, second.p_memsz = first.p_filesz - skipped, first.p_memsz - skipped
        first.p_filesz = first.p_memsz = self._hole_start - first.p_offset
        if second.p_memsz:
            self._segments.insert(self._segments.index(first) + 1, second)

    def _plan_pointers(self, elf: Any, moves: Mapping[int, int]) -> list[tuple[int, int]]:
        """Work out where each container's address stands in the file, and what to write there."""
        records = elf.get_section_by_name(".nvFatBinSegment")
        if records is None or records["sh_size"] % _REGISTRATION.size:
            raise UnmovableError("the records that register its GPU code were not found")
        if set(_REGISTRATION.iter_unpack(records.data())) != {(_REGISTRATION_MAGIC, 1)}:
            raise UnmovableError("its GPU code is device-linked")
        if any(section.sh_type in _SHT_RELR for section in self._sections):
            raise UnmovableError("its relocations are packed")
        fields = set(range(records["sh_addr"] + 8, records["sh_addr"] + records["sh_size"], 24))
        bias = self._fatbin.sh_addr - self._fatbin.sh_offset
        pointers = []
        for table in elf.iter_sections("SHT_RELA"):
            for index, (place, kind, _, address) in enumerate(
                _RELOCATION.iter_unpack(table.data())
            ):
                if not self._holds(place) and (
                    kind != _R_X86_64_RELATIVE or not self._holds(address)
                ):
                    continue
                if place not in fields or address - bias not in moves:
                    raise UnmovableError("other data points into its GPU code")
                fields.remove(place)
                moved = moves[address - bias] + bias
                pointers.append((table["sh_offset"] + index * _RELOCATION.size + 16, moved))
                pointers.append((place - records["sh_addr"] + records["sh_offset"], moved))
        if fields:
            raise UnmovableError("a record that registers its GPU code points elsewhere")
        return pointers

    def _require_no_other_reference(self, elf: Any) -> None:
        for table in elf.iter_sections("SHT_DYNSYM"):
            symbols = _SYMBOL_ADDRESS.iter_unpack(table.data())
            if any(section and self._holds(address) for section, address in symbols):
                raise UnmovableError("it exports a symbol inside its GPU code")
        for section in self._sections:
            if section.sh_flags & _SHF_EXECINSTR and self._code_points_inside(elf.stream, section):
                raise UnmovableError("its machine code points into its GPU code")

    def _code_points_inside(self, stream: BinaryIO, section: Any) -> bool:
        for done in range(0, section.sh_size, CHUNK_SIZE):
            stream.seek(section.sh_offset + done)
            code = stream.read(min(CHUNK_SIZE + _LOAD_LENGTH - 1, section.sh_size - done))
            for load in _RELATIVE_LOAD.finditer(code):
                distance = int.from_bytes(load[1], "little", signed=True)
                if self._is_near_a_container(section.sh_addr + done + load.end() + distance):
                    return True
        return False

    def _is_near_a_container(self, address: int) -> bool:
        offset = address - self._fatbin.sh_addr + self._fatbin.sh_offset
        return self._holds(address) and any(0 <= offset - start < _NEAR for start in self._starts)
