"""Edits of an ELF library that move none of its code or data."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from torchart.binary.elf import (
    PF_X,
    open_elf,
    read_linkage,
    read_symbols,
    sections,
    segment_headers,
)
from torchart.binary.elf_image import DT_RPATH, DT_RUNPATH, open_image
from torchart.core.errors import InputError
from torchart.core.files import copy_range


def clear_executable_stack(path: Path) -> bool:
    """Clear the request for an executable stack, and return whether there was one."""
    with open_elf(path) as elf, path.open("r+b") as output:
        for index, header in enumerate(segment_headers(elf)):
            if header.p_type == "PT_GNU_STACK" and header.p_flags & PF_X:
                header.p_flags &= ~PF_X
                output.seek(elf.header.e_phoff + index * elf.header.e_phentsize)
                output.write(elf.structs.Elf_Phdr.build(header))
                return True
    return False


def drop_foreign_run_paths(path: Path) -> bool:
    """Keep only the folders that count from $ORIGIN, or else $ORIGIN itself.

    Returns whether there were others.
    """
    return _keep_run_paths(path, (b"$ORIGIN", b"${ORIGIN}"))


def look_beside(path: Path) -> None:
    """Make $ORIGIN the whole run path, of a library that has one."""
    _keep_run_paths(path, ())


def _keep_run_paths(path: Path, starts: tuple[bytes, ...]) -> bool:
    with open_image(path) as image, path.open("r+b") as output:
        tags = [tag for tag in image.tags if tag.kind in (DT_RUNPATH, DT_RPATH)]
        has_changed = False
        for start in {tag.value for tag in tags}:
            old = image.strings[start : image.strings.index(0, start)]
            own = (f for f in old.split(b":") if f.startswith(starts))
            if (new := b":".join(own) or b"$ORIGIN") == old:
                continue
            # A linker stores a name only once if it is the end of another, such as this path.
            inside = (at for at in image.string_references() if start < at < start + len(old))
            room = min(inside, default=start + len(old) + 1) - start
            if len(new) < room:
                output.seek(image.strings_offset + start)
                output.write(new.ljust(room, b"\0"))
            elif old.endswith(new):
                for tag in (tag for tag in tags if tag.value == start):
                    output.seek(tag.position)
                    output.write(image.word(start + len(old) - len(new)))
            else:
                continue
            has_changed = True
        return has_changed


def redirect_needed(path: Path, redirects: Mapping[str, str]) -> None:
    """Make a library need other libraries. A new name has to fit in the place of the old."""
    needed = read_linkage(path).needed
    if redirects.keys().isdisjoint(needed):
        return
    before = _other_names(path)
    with open_elf(path) as elf, path.open("r+b") as output:
        for section in sections(elf, "SHT_DYNAMIC"):
            for tag in list(section.iter_tags("DT_NEEDED")):
                old, new = tag.needed.encode(), redirects.get(tag.needed, tag.needed).encode()
                output.seek(elf.get_section(section["sh_link"])["sh_offset"] + tag["d_val"])
                output.write(new.ljust(len(old), b"\0")[: len(old)])
    # A linker stores a name only once if it is, or is the end of, another.
    wanted = tuple(redirects.get(name, name) for name in needed)
    if (read_linkage(path).needed, _other_names(path)) != (wanted, before):
        raise InputError(
            f"{path.name} cannot be made to do without {min(redirects.keys() & set(needed))}.",
            "Build with --cuda-omit none and --cuda-libs bundle.",
        )


def _other_names(path: Path) -> object:
    linkage, symbols = read_linkage(path), read_symbols(path)
    return linkage.soname, linkage.required_versions, hash(symbols.exported | symbols.imported)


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
