"""Reading a library, whatever its format."""

import re
from pathlib import Path

from torchart.binary import elf, macho, pe
from torchart.binary.linkage import Linkage, Symbols
from torchart.binary.machine import platform_of

LIBRARY_NAME = re.compile(r".*\.(so(\.\d+)*|dylib|dll|pyd)", re.IGNORECASE)

_READERS = {
    "linux": (elf.read_linkage, elf.read_symbols),
    "macos": (macho.read_linkage, macho.read_symbols),
    "windows": (pe.read_linkage, pe.read_symbols),
}


def read_linkage(path: Path) -> Linkage:
    return _READERS[platform_of(path).os][0](path)


def read_symbols(path: Path) -> Symbols:
    return _READERS[platform_of(path).os][1](path)
