"""Copying an ELF library without its symbol table and debugging information.

GNU strip lays a file out anew, which breaks the older libtorch libraries that patchelf has edited.
Here everything that the loader maps is copied as it is, and only whole pages between go.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from torchart.binary.elf import open_elf, segment_headers
from torchart.files import copy_range

_SHF_ALLOC = 2
_SYMBOL_SECTIONS = ("SHT_SYMTAB", "SHT_SYMTAB_SHNDX", "SHT_STRTAB", "SHT_REL", "SHT_RELA")


def strip(source: Path, target: Path) -> None:
    with open_elf(source) as elf, target.open("wb") as output:
        header, structs = elf.header, elf.structs
        segments = segment_headers(elf)
        sections = list(elf.iter_sections())
        page = max(0x1000, *(s.p_align for s in segments if s.p_type == "PT_LOAD"))

        # For each run of bytes that stays: where it starts, and how far it moves up.
        moves = []
        for start, end in _mapped_ranges(header, segments):
            moves.append((start, (start - output.tell()) // page * page))
            output.seek(start - moves[-1][1])
            copy_range(elf.stream, output, start, end - start)

        def moved(offset: int) -> int:
            return offset - next(shift for start, shift in reversed(moves) if start <= offset)

        table = b""
        for index, section in enumerate(sections):
            entry = section.header
            if entry.sh_flags & _SHF_ALLOC or index == 0:
                entry.sh_offset = moved(entry.sh_offset)
            elif index != header.e_shstrndx and _is_for_debuggers(section):
                # An empty entry keeps the numbers by which symbols name the other sections.
                table += bytes(header.e_shentsize)
                continue
            else:
                old_offset, entry.sh_offset = entry.sh_offset, output.seek(_aligned(output.tell()))
                copy_range(elf.stream, output, old_offset, entry.sh_size)
            table += structs.Elf_Shdr.build(entry)
        header.e_shoff = output.seek(_aligned(output.tell())) if table else 0
        output.write(table)

        header.e_phoff = output.seek(moved(header.e_phoff))
        for segment in segments:
            segment.p_offset = moved(segment.p_offset)
            output.write(structs.Elf_Phdr.build(segment))
        output.seek(0)
        output.write(structs.Elf_Ehdr.build(header))


def _mapped_ranges(header: Any, segments: Sequence[Any]) -> Iterator[tuple[int, int]]:
    ranges = [(header.e_phoff, header.e_phoff + header.e_phnum * header.e_phentsize)]
    ranges += [(s.p_offset, s.p_offset + s.p_filesz) for s in segments if s.p_filesz]
    start, end = 0, header.e_ehsize
    for next_start, next_end in sorted(ranges):
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _is_for_debuggers(section: Any) -> bool:
    return section["sh_type"] in _SYMBOL_SECTIONS or section.name.startswith((".debug", ".zdebug"))


def _aligned(offset: int) -> int:
    return offset + -offset % 8
