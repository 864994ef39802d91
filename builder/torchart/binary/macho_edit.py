"""Making a dylib find its libraries beside itself, wherever it was built."""

import posixpath
import struct
from pathlib import Path

from torchart.binary import macho
from torchart.binary.code_signature import has_certificate, renew_signature
from torchart.binary.macho import Command

_BESIDE = ("@rpath", "@loader_path")


def relink(path: Path) -> bool:
    """Point a dylib beside itself, and return whether that changed it.

    Load commands only ever shrink, so nothing else moves.
    """
    with macho.open_macho(path, "r+b") as (stream, commands):
        edited = [_pointing_beside(command) for command in commands if not _leads_away(command)]
        if edited == commands or has_certificate(stream, commands):
            return False
        table = b"".join(command.data for command in edited)
        old_size = sum(len(command.data) for command in commands)
        stream.seek(16)
        stream.write(struct.pack("<II", len(edited), len(table)))
        stream.seek(macho.HEADER_SIZE)
        stream.write(table.ljust(old_size, b"\0"))
        renew_signature(stream, edited, macho.HEADER_SIZE + old_size)
        return True


def _leads_away(command: Command) -> bool:
    return command.kind == macho.LC_RPATH and not command.text.startswith("@loader_path")


def _pointing_beside(command: Command) -> Command:
    if command.kind not in macho.LC_LOADS or command.text.startswith(macho.SYSTEM_FOLDERS):
        return command
    folder, name = posixpath.split(command.text)
    (start,) = command.numbers("I")
    data = command.data[:start] + f"@loader_path/{name}\0".encode()
    if folder in _BESIDE or len(data) > len(command.data):
        return command
    return Command(command.kind, data.ljust(len(command.data), b"\0"))
