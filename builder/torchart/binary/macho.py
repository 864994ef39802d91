"""What dyld reads from a 64-bit Mach-O library.

LIEF and macholib load the whole file, which for libtorch is more memory than torchart may use.
"""

import posixpath
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from torchart.binary.linkage import Linkage, Symbols, grouped
from torchart.core.errors import InputError
from torchart.core.files import read_exactly

HEADER_SIZE = 32
MACHINES = {0x01000007: "x86_64", 0x0100000C: "aarch64"}
LC_RPATH, LC_CODE_SIGNATURE = 0x8000001C, 0x1D
# Plain, weak, re-exported, lazy and upward. Symbols name them by their position.
LC_LOADS = (0xC, 0x80000018, 0x8000001F, 0x20, 0x80000023)
LIBCXX = "/usr/lib/libc++.1.dylib"
SYSTEM_FOLDERS = ("/usr/lib/", "/System/Library/")

_LC_SEGMENT, _LC_SYMTAB, _LC_ID_DYLIB, _LC_REEXPORT = 0x19, 0x2, 0xD, 0x8000001F
_MINIMUM_OS_AT = {0x24: 8, 0x32: 12}  # LC_VERSION_MIN_MACOSX, LC_BUILD_VERSION
_N_KIND, _N_EXTERNAL, _N_TYPE, _N_WEAK_REF = 0xF1, 0x01, 0x0E, 0x40


@dataclass(frozen=True)
class Command:
    """A load command. `data` starts with the kind and the size."""

    kind: int
    data: bytes

    def numbers(self, layout: str, offset: int = 8) -> tuple[int, ...]:
        return struct.unpack_from(f"<{layout}", self.data, offset)

    @property
    def text(self) -> str:
        return self.data[self.numbers("I")[0] :].split(b"\0")[0].decode(errors="replace")


@contextmanager
def open_macho(path: Path, mode: str = "rb") -> Iterator[tuple[BinaryIO, list[Command]]]:
    with path.open("r+b") if mode == "r+b" else path.open("rb") as stream:
        try:
            yield stream, _commands(stream)
        except (struct.error, ValueError, IndexError) as error:
            raise InputError(
                f"{path} is not a whole Mach-O library: {error}.", "Get a whole copy of it."
            ) from error


def read_linkage(path: Path) -> Linkage:
    with open_macho(path) as (_, commands):
        loads = [command.text for command in commands if command.kind in LC_LOADS]
        minimums = (
            command.numbers("I", _MINIMUM_OS_AT[command.kind])[0]
            for command in commands
            if command.kind in _MINIMUM_OS_AT
        )
        return Linkage(
            soname=next((c.text for c in commands if c.kind == _LC_ID_DYLIB), None),
            needed=tuple(map(_short_name, loads)),
            run_path=tuple(_with_origin(c.text) for c in commands if c.kind == LC_RPATH),
            shares_run_path=True,
            fixed_folders={
                _short_name(name): _with_origin(posixpath.dirname(name))
                for name in loads
                if posixpath.dirname(name) not in ("", "@rpath")
                and not name.startswith(SYSTEM_FOLDERS)
            },
            required_versions=frozenset(f"MACOS_{n >> 16}.{n >> 8 & 0xFF}" for n in minimums),
            reexported=tuple(_short_name(c.text) for c in commands if c.kind == _LC_REEXPORT),
        )


def read_symbols(path: Path) -> Symbols:
    exported, imported, owned = set(), set(), []
    with open_macho(path) as (stream, commands):
        loads = [_short_name(command.text) for command in commands if command.kind in LC_LOADS]
        for name, is_defined, description in _external_symbols(stream, commands):
            if is_defined:
                exported.add(name)
            elif not description & _N_WEAK_REF:
                imported.add(name)
                if 0 < (position := description >> 8) <= len(loads):
                    owned.append((loads[position - 1], name))
    return Symbols(frozenset(exported), frozenset(imported), grouped(owned))


def _commands(stream: BinaryIO) -> list[Command]:
    count, size = struct.unpack_from("<II", read_exactly(stream, 0, HEADER_SIZE), 16)
    table, commands, offset = read_exactly(stream, HEADER_SIZE, size), [], 0
    for _ in range(count):
        kind, length = struct.unpack_from("<II", table, offset)
        if not 8 <= length <= size - offset:
            raise ValueError("a load command has an impossible size")
        commands.append(Command(kind, table[offset : offset + length]))
        offset += length
    ends = (sum(command.numbers("QQ", 40)) for command in commands if command.kind == _LC_SEGMENT)
    read_exactly(stream, max(ends, default=0), 0)
    return commands


def _external_symbols(stream: BinaryIO, commands: list[Command]) -> Iterator[tuple[str, bool, int]]:
    for command in commands:
        if command.kind != _LC_SYMTAB:
            continue
        table_at, count, names_at, names_size = command.numbers("IIII")
        table = read_exactly(stream, table_at, 16 * count)
        names = read_exactly(stream, names_at, names_size)
        for start, kind, description in struct.iter_unpack("<IBxH8x", table):
            if kind & _N_KIND == _N_EXTERNAL:
                name = names[start : names.index(0, start)].decode(errors="replace")
                yield name.removeprefix("_"), bool(kind & _N_TYPE), description


def _short_name(name: str) -> str:
    return name if name.startswith(SYSTEM_FOLDERS) else posixpath.basename(name)


def _with_origin(folder: str) -> str:
    return folder.replace("@loader_path", "$ORIGIN", 1)
