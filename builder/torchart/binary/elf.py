"""What the dynamic loader reads from an ELF library."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from torchart.errors import InputError

_SHN_UNDEF = 0
_STB_LOCAL, _STB_WEAK = 0, 2


@dataclass(frozen=True)
class Linkage:
    soname: str | None
    needed: tuple[str, ...]
    run_path: tuple[str, ...]
    required_versions: frozenset[str]


@dataclass(frozen=True)
class Symbols:
    """`imported` leaves out weak references, which may stay unresolved."""

    exported: frozenset[str]
    imported: frozenset[str]
    # For the imports that carry a version, which names the library.
    imported_from: Mapping[str, frozenset[str]]


def is_elf(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


@contextmanager
def open_elf(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        try:
            yield ELFFile(stream)
        except (ELFError, struct.error, ValueError, OverflowError) as error:
            raise InputError(
                f"{path} is not a whole ELF library: {error}.", "Get a whole copy of it."
            ) from error


def read_linkage(path: Path) -> Linkage:
    with open_elf(path) as elf:
        tags = [tag for section in elf.iter_sections("SHT_DYNAMIC") for tag in section.iter_tags()]
        versions = frozenset(
            version.name
            for section in elf.iter_sections("SHT_GNU_verneed")
            for _library, versions in section.iter_versions()
            for version in versions
        )

    def values(name: str) -> tuple[str, ...]:
        return tuple(getattr(tag, name) for tag in tags if hasattr(tag, name))

    run_path = ":".join(values("runpath") or values("rpath"))
    return Linkage(
        soname=next(iter(values("soname")), None),
        needed=values("needed"),
        run_path=tuple(run_path.split(":")) if run_path else (),
        required_versions=versions,
    )


def read_symbols(path: Path) -> Symbols:
    exported, imported = set(), set()
    imported_from = defaultdict(set)
    with open_elf(path) as elf:
        owners = _owners_of_symbols(elf)
        for position, (name, binding, section) in enumerate(_dynamic_symbols(elf)):
            if section != _SHN_UNDEF and binding != _STB_LOCAL:
                exported.add(name)
            elif section == _SHN_UNDEF and binding not in (_STB_LOCAL, _STB_WEAK):
                imported.add(name)
                if position in owners:
                    imported_from[owners[position]].add(name)
    by_library = {library: frozenset(names) for library, names in imported_from.items()}
    return Symbols(frozenset(exported), frozenset(imported), by_library)


def _dynamic_symbols(elf: Any) -> Iterator[tuple[str, int, int]]:
    """Name, binding and section. pyelftools takes seconds over libtorch's 100,000 symbols."""
    layout = _byte_order(elf) + ("IBxH16x" if elf.elfclass == 64 else "I8xBxH")
    for table in elf.iter_sections("SHT_DYNSYM"):
        names = table.stringtable.data()
        for start, info, section in struct.iter_unpack(layout, table.data()):
            yield names[start : names.index(0, start)].decode(errors="replace"), info >> 4, section


def _owners_of_symbols(elf: Any) -> dict[int, str]:
    libraries = {
        version["vna_other"]: library.name
        for section in elf.iter_sections("SHT_GNU_verneed")
        for library, versions in section.iter_versions()
        for version in versions
    }
    return {
        position: libraries[version]
        for table in elf.iter_sections("SHT_GNU_versym")
        for position, (version,) in enumerate(
            struct.iter_unpack(_byte_order(elf) + "H", table.data())
        )
        if version in libraries
    }


def _byte_order(elf: Any) -> str:
    return "<" if elf.little_endian else ">"
