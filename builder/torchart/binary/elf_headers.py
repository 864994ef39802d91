"""The headers of an ELF file, which can be changed and written back."""

import struct
from dataclasses import dataclass, fields
from typing import BinaryIO, TypeVar

from torchart.core.files import read_exactly

ET_DYN, EM_X86_64, EM_AARCH64 = 3, 62, 183
PT_LOAD, PT_DYNAMIC, PT_NOTE, PT_PHDR, PT_TLS, PT_GNU_STACK = 1, 2, 4, 6, 7, 0x6474E551
PF_X = 1
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOTE, SHT_NOBITS = 1, 2, 3, 4, 7, 8
SHT_REL, SHT_DYNSYM, SHT_SYMTAB_SHNDX, SHT_RELR = 9, 11, 18, 19
SHF_ALLOC, SHF_EXECINSTR = 2, 4


@dataclass
class FileHeader:
    identity: bytes
    kind: int
    machine: int
    version: int
    entry: int
    segments_offset: int
    sections_offset: int
    flags: int
    size: int
    segment_size: int
    segment_count: int
    section_size: int
    section_count: int
    names_section: int


@dataclass
class Segment:
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


@dataclass
class Section:
    name_start: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


Header = TypeVar("Header", FileHeader, Segment, Section)
# W stands for an address or an offset, which has 32 or 64 bits.
_LAYOUTS = {FileHeader: "16sHHIWWWIHHHHHH", Segment: "IIWWWWWW", Section: "IIWWWWIIWW"}


class Encoding:
    """How one file stores numbers."""

    def __init__(self, stream: BinaryIO) -> None:
        width, order = struct.unpack("4xBB", read_exactly(stream, 0, 6))
        self.is_wide, self.order = width == 2, "<" if order == 1 else ">"
        self.word = "Q" if self.is_wide else "I"

    def read(self, stream: BinaryIO, kind: type[Header], offset: int, count: int) -> list[Header]:
        layout, names = self._layout(kind)
        rows = layout.iter_unpack(read_exactly(stream, offset, count * layout.size))
        return [kind(**dict(zip(names, row, strict=True))) for row in rows]

    def pack(self, header: Header) -> bytes:
        layout, names = self._layout(type(header))
        return layout.pack(*(getattr(header, name) for name in names))

    def _layout(self, kind: type[Header]) -> tuple[struct.Struct, list[str]]:
        layout, names = _LAYOUTS[kind], [field.name for field in fields(kind)]
        if kind is Segment and not self.is_wide:
            names.insert(-1, names.pop(names.index("flags")))
        return struct.Struct(self.order + layout.replace("W", self.word)), names
