"""Edits of an ELF library that move none of its code or data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from torchart.binary.elf import read_linkage, read_symbols
from torchart.binary.elf_headers import (
    PF_X,
    PT_GNU_STACK,
    PT_LOAD,
    SHF_ALLOC,
    SHT_REL,
    SHT_RELA,
    SHT_STRTAB,
    SHT_SYMTAB,
    SHT_SYMTAB_SHNDX,
    FileHeader,
    Section,
    Segment,
)
from torchart.binary.elf_image import DT_NEEDED, DT_RPATH, DT_RUNPATH, ElfImage, open_image
from torchart.core.errors import InputError
from torchart.core.files import copy_range


def clear_executable_stack(path: Path) -> bool:
    """Clear the request for an executable stack, and return whether there was one."""
    with open_image(path) as image, path.open("r+b") as output:
        for index, segment in enumerate(image.segments):
            if segment.kind == PT_GNU_STACK and segment.flags & PF_X:
                segment.flags &= ~PF_X
                output.seek(image.header.segments_offset + index * image.header.segment_size)
                output.write(image.encoding.pack(segment))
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
    with open_image(path) as image, path.open("r+b") as output:
        for tag in image.tags:
            if tag.kind == DT_NEEDED and (name := image.text(tag.value)) in redirects:
                room = len(name.encode())
                output.seek(image.strings_offset + tag.value)
                output.write(redirects[name].encode().ljust(room, b"\0")[:room])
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


_SYMBOL_SECTIONS = (SHT_SYMTAB, SHT_SYMTAB_SHNDX, SHT_STRTAB, SHT_REL, SHT_RELA)


def strip(source: Path, target: Path) -> None:
    with open_image(source) as image, target.open("wb") as output:
        header, segments, pack = image.header, image.segments, image.encoding.pack
        page = max(0x1000, *(each.alignment for each in segments if each.kind == PT_LOAD))

        # For each run of bytes that stays: where it starts, and how far it moves up.
        moves = []
        for start, end in _mapped_ranges(header, segments):
            moves.append((start, (start - output.tell()) // page * page))
            output.seek(start - moves[-1][1])
            copy_range(image.stream, output, start, end - start)

        def moved(offset: int) -> int:
            return offset - next(shift for start, shift in reversed(moves) if start <= offset)

        table = b""
        for index, section in enumerate(image.sections):
            if section.flags & SHF_ALLOC or index == 0:
                table += pack(replace(section, offset=moved(section.offset)))
            elif index != header.names_section and _is_for_debuggers(image, section):
                # An empty entry keeps the numbers by which symbols name the other sections.
                table += bytes(header.section_size)
            else:
                table += pack(replace(section, offset=output.seek(_aligned(output.tell()))))
                copy_range(image.stream, output, section.offset, section.size)
        header.sections_offset = output.seek(_aligned(output.tell())) if table else 0
        output.write(table)

        header.segments_offset = output.seek(moved(header.segments_offset))
        output.writelines(pack(replace(each, offset=moved(each.offset))) for each in segments)
        output.seek(0)
        output.write(pack(header))


def _mapped_ranges(header: FileHeader, segments: Sequence[Segment]) -> Iterator[tuple[int, int]]:
    table = header.segments_offset
    ranges = [(table, table + header.segment_count * header.segment_size)]
    ranges += [(each.offset, each.offset + each.file_size) for each in segments if each.file_size]
    start, end = 0, header.size
    for next_start, next_end in sorted(ranges):
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _is_for_debuggers(image: ElfImage, section: Section) -> bool:
    is_debug_info = image.name_of(section).startswith((".debug", ".zdebug"))
    return is_debug_info or section.kind in _SYMBOL_SECTIONS


def _aligned(offset: int) -> int:
    return offset + -offset % 8
