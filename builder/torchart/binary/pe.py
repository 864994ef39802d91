"""What Windows reads from a DLL. It ignores the case of a library's name, so names are lowered."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torchart.binary.linkage import Linkage, Symbols, grouped
from torchart.core.errors import InputError

_EXPORTS, _IMPORTS = 0, 1


def read_linkage(path: Path) -> Linkage:
    with _open_pe(path) as image:
        image.parse_data_directories([_IMPORTS], import_dllnames_only=True)
        needed = (_text(entry.dll) for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ()))
        # Julia opens a DLL so that its own folder is searched first.
        return Linkage(_exports(image)[0], tuple(map(str.lower, needed)), ("$ORIGIN",), True)


def read_symbols(path: Path) -> Symbols:
    with _open_pe(path) as image:
        image.parse_data_directories([_IMPORTS])
        owned = [
            (_text(entry.dll).lower(), _text(image.get_string_at_rva(item.hint_name_table_rva + 2)))
            for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())
            for item in entry.imports
            if not item.import_by_ordinal
        ]
        exported = frozenset(_exports(image)[1])
    return Symbols(exported, frozenset(name for _, name in owned), grouped(owned))


@contextmanager
def _open_pe(path: Path) -> Iterator[Any]:
    import pefile  # Slow to import, and few builds need it.

    try:
        with pefile.PE(str(path), fast_load=True) as image:
            ends = (part.PointerToRawData + part.SizeOfRawData for part in image.sections)
            if max(ends, default=0) > path.stat().st_size:
                raise pefile.PEFormatError("it ends too early")
            yield image
    except (pefile.PEFormatError, struct.error, IndexError) as error:
        raise InputError(
            f"{path} is not a whole DLL: {error}.", "Get a whole copy of it."
        ) from error


def _exports(image: Any) -> tuple[str | None, Iterator[str]]:
    """Read a DLL's own name and its symbols.

    pefile gives up on as many, and as long, as libtorch's.
    """
    directory = image.OPTIONAL_HEADER.DATA_DIRECTORY[_EXPORTS]
    if not directory.Size:
        return None, iter(())
    name, count, table = struct.unpack("<12xI8xI4xI", image.get_data(directory.VirtualAddress, 36))
    addresses = struct.iter_unpack("<I", image.get_data(table, 4 * count) if count else b"")
    names = (_text(image.get_string_at_rva(address)) for (address,) in addresses)
    return _text(image.get_string_at_rva(name)), names


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")
