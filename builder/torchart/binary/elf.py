"""What the dynamic loader reads from an ELF library."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torchart.binary.linkage import Linkage, Symbols, grouped
from torchart.core.errors import InputError
from torchart.core.magic import format_of

PF_X = 1

_SHN_UNDEF = 0
_STB_LOCAL, _STB_WEAK = 0, 2


def is_elf(path: Path) -> bool:
    return format_of(path) == "elf"


@contextmanager
def open_elf(path: Path) -> Iterator[Any]:
    # Slow to import, and a build that comes from the cache reads no library.
    from elftools.common.exceptions import ELFError
    from elftools.construct import ConstructError
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as stream:
        try:
            yield ELFFile(stream)
        except (
            ELFError,
            ConstructError,
            struct.error,
            ValueError,
            OverflowError,
            AttributeError,
        ) as error:
            raise InputError(
                f"{path} is not a whole ELF library: {error}.", "Get a whole copy of it."
            ) from error


def sections(elf: Any, kind: str) -> Iterator[Any]:
    """Yield the sections of one kind.

    pyelftools' own iteration would parse libtorch's hash tables each time, for 0.1 s.
    """
    for index in range(elf.num_sections()):
        elf.stream.seek(elf["e_shoff"] + index * elf["e_shentsize"])
        if elf.structs.Elf_Shdr.parse_stream(elf.stream).sh_type == kind:
            yield elf.get_section(index)


def segment_headers(elf: Any) -> list[Any]:
    elf.stream.seek(elf["e_phoff"])
    return [elf.structs.Elf_Phdr.parse_stream(elf.stream) for _ in range(elf.num_segments())]


def read_linkage(path: Path) -> Linkage:
    with open_elf(path) as elf:
        tags = [tag for section in sections(elf, "SHT_DYNAMIC") for tag in section.iter_tags()]
        versions = frozenset(version for _, version in _required_versions(elf).values())
        stacks = [
            header.p_flags for header in segment_headers(elf) if header.p_type == "PT_GNU_STACK"
        ]

    def values(name: str) -> tuple[str, ...]:
        return tuple(getattr(tag, name) for tag in tags if hasattr(tag, name))

    run_path = ":".join(values("runpath") or values("rpath")).replace("${ORIGIN}", "$ORIGIN")
    return Linkage(
        soname=next(iter(values("soname")), None),
        needed=values("needed"),
        run_path=tuple(run_path.split(":")) if run_path else (),
        shares_run_path=not values("runpath"),
        required_versions=versions,
        has_executable_stack=any(flags & PF_X for flags in stacks),
    )


def read_symbols(path: Path) -> Symbols:
    exported, imported, owned, versioned = set(), set(), [], []
    with open_elf(path) as elf:
        versions = _versions_of_symbols(elf)
        for position, (name, binding, section) in enumerate(_dynamic_symbols(elf)):
            if section != _SHN_UNDEF and binding != _STB_LOCAL:
                exported.add(name)
            elif section == _SHN_UNDEF and binding not in (_STB_LOCAL, _STB_WEAK):
                imported.add(name)
            if position in versions:
                library, version = versions[position]
                versioned.append((version, name))
                if name in imported:
                    owned.append((library, name))
    return Symbols(frozenset(exported), frozenset(imported), grouped(owned), grouped(versioned))


def build_id(path: Path) -> str | None:
    """Return the hash that the linker gave a library, which stripping and patching keep."""
    with open_elf(path) as elf:
        notes = (note for section in sections(elf, "SHT_NOTE") for note in section.iter_notes())
        return next((n["n_desc"] for n in notes if n["n_type"] == "NT_GNU_BUILD_ID"), None)


def _dynamic_symbols(elf: Any) -> Iterator[tuple[str, int, int]]:
    """Yield each symbol's name, binding and section. pyelftools takes seconds over libtorch's."""
    layout = _byte_order(elf) + ("IBxH16x" if elf.elfclass == 64 else "I8xBxH")
    for table in sections(elf, "SHT_DYNSYM"):
        names = table.stringtable.data()
        for start, info, section in struct.iter_unpack(layout, table.data()):
            yield names[start : names.index(0, start)].decode(errors="replace"), info >> 4, section


def _required_versions(elf: Any) -> dict[int, tuple[str, str]]:
    """Return the library and the name of each, by the number that symbols refer to it with."""
    return {
        version["vna_other"]: (library.name, version.name)
        for section in sections(elf, "SHT_GNU_verneed")
        for library, versions in section.iter_versions()
        for version in versions
    }


def _versions_of_symbols(elf: Any) -> dict[int, tuple[str, str]]:
    required = _required_versions(elf)
    return {
        position: required[number]
        for table in sections(elf, "SHT_GNU_versym")
        for position, (number,) in enumerate(
            struct.iter_unpack(_byte_order(elf) + "H", table.data())
        )
        if number in required
    }


def _byte_order(elf: Any) -> str:
    return "<" if elf.little_endian else ">"
