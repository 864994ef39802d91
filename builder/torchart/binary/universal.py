"""Universal Mach-O files, which hold one library for each of several processors."""

import struct
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from torchart.binary.macho import MACHINES
from torchart.core.errors import InputError
from torchart.core.files import copy_range, read_exactly
from torchart.core.magic import format_of

_ENTRY = struct.Struct(">I4xII4x")


@dataclass(frozen=True)
class Slicer:
    """Takes the library for one processor out of universal files, into `folder`."""

    folder: Path
    arch: str | None = None

    def thin(self, path: Path) -> Path:
        """Return a file with one library. If there is none for the processor, it is another's."""
        if format_of(path) != "universal":
            return path
        self.folder.mkdir(parents=True, exist_ok=True)
        with path.open("rb") as source, NamedTemporaryFile(dir=self.folder, delete=False) as target:
            try:
                count = int.from_bytes(read_exactly(source, 4, 4), "big")
                entries = list(_ENTRY.iter_unpack(read_exactly(source, 8, count * _ENTRY.size)))
                wanted = self.arch or "aarch64"
                _, offset, size = max(entries, key=lambda each: MACHINES.get(each[0]) == wanted)
                read_exactly(source, offset + size, 0)
                copy_range(source, target, offset, size)
            except ValueError as error:
                message = f"{path} is not a whole universal library."
                raise InputError(message, "Get a whole copy of it.") from error
        return Path(target.name)
