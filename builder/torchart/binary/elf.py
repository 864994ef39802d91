"""What the dynamic loader reads from an ELF library."""

import struct
from collections.abc import Iterator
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
    with open_elf(path) as elf:
        # Name, info and section index. pyelftools takes seconds over libtorch's 100,000 symbols.
        layout = ("<" if elf.little_endian else ">") + (
            "IBxH16x" if elf.elfclass == 64 else "I8xBxH"
        )
        for section in elf.iter_sections("SHT_DYNSYM"):
            names = section.stringtable.data()
            for start, info, index in struct.iter_unpack(layout, section.data()):
                name = names[start : names.index(0, start)].decode(errors="replace")
                binding = info >> 4
                if index != _SHN_UNDEF and binding != _STB_LOCAL:
                    exported.add(name)
                elif index == _SHN_UNDEF and binding not in (_STB_LOCAL, _STB_WEAK):
                    imported.add(name)
    return Symbols(frozenset(exported), frozenset(imported))
