"""Reading a library, whatever its format."""

import re
import struct
from pathlib import Path

from torchart.binary import elf, macho, pe
from torchart.binary.linkage import Linkage, Symbols
from torchart.core.errors import InputError
from torchart.core.magic import format_of
from torchart.core.triple import Triple

_ELF_MACHINES = {3: "i686", 21: "powerpc64le", 40: "armv7l", 62: "x86_64", 183: "aarch64"}
_PE_MACHINES = {0x14C: "i686", 0x8664: "x86_64", 0xAA64: "aarch64"}


def platform_of(path: Path) -> Triple:
    with path.open("rb") as stream:
        header = stream.read(4096)
    kind = format_of(path)
    if kind == "universal":
        raise InputError(f"{path} is a universal library.", "Take one machine's with `lipo -thin`.")
    try:
        if kind == "elf":
            return _triple("linux", _ELF_MACHINES, struct.unpack_from("<H", header, 18)[0])
        if kind == "macho":
            return _triple("macos", macho.MACHINES, struct.unpack_from("<I", header, 4)[0])
        if kind == "pe":
            (signature,) = struct.unpack_from("<I", header, 0x3C)
            (machine,) = struct.unpack_from("<H", header, signature + 4)
            return _triple("windows", _PE_MACHINES, machine)
    except struct.error:
        pass
    raise InputError(f"{path} is not an ELF, Mach-O or PE library.", "Get a whole copy of it.")


def _triple(os: str, machines: dict[int, str], machine: int) -> Triple:
    return Triple.from_tags({"os": os, "arch": machines.get(machine, f"machine{machine}")})


LIBRARY_NAME = re.compile(r".*\.(so(\.\d\w*)*|dylib|dll|pyd)", re.IGNORECASE)

_READERS = {
    "linux": (elf.read_linkage, elf.read_symbols),
    "macos": (macho.read_linkage, macho.read_symbols),
    "windows": (pe.read_linkage, pe.read_symbols),
}


def read_linkage(path: Path) -> Linkage:
    return _READERS[platform_of(path).os][0](path)


def read_symbols(path: Path) -> Symbols:
    return _READERS[platform_of(path).os][1](path)
