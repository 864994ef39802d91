"""Telling a file's format from its first bytes."""

from pathlib import Path
from typing import Literal

Format = Literal["elf", "macho", "universal", "pe", "fatbin", "zip", "gzip", "bzip2", "xz"]

_MAGIC: dict[bytes, Format] = {
    b"\x7fELF": "elf",
    b"\xcf\xfa\xed\xfe": "macho",
    b"\xca\xfe\xba\xbe": "universal",
    b"MZ": "pe",
    b"\x50\xed\x55\xba": "fatbin",
    b"PK": "zip",
    b"\x1f\x8b": "gzip",
    b"BZ": "bzip2",
    b"\xfd7": "xz",
}


def format_of(path: Path) -> Format | None:
    with path.open("rb") as stream:
        start = stream.read(4)
    return next((name for magic, name in _MAGIC.items() if start.startswith(magic)), None)
