"""Unpacking an entry's tarballs, and comparing its results on a device with those on the CPU."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from torchart.archives.tars import read_tar
from torchart.context import Context
from torchart.data import TEMPLATES
from torchart.files import chunks, require_space
from torchart.processes import Outcome, run
from torchart.verification.tarballs import Checked, libraries_to_open


def compute_on(device: str, parts: Sequence[Checked], api: str, context: Context) -> Outcome:
    with context.cache.workspace() as scratch:
        for part in parts:
            if part.tarball:
                _unpack_libraries(part.tarball, scratch / part.entry.name)
        libraries = [
            scratch / artifact / name if artifact else name
            for artifact, name in libraries_to_open(parts, api, ".so")
        ]
        script = TEMPLATES / "python/device_check.py"
        return run([sys.executable, "-I", script, device, *libraries], context)


def _unpack_libraries(tarball: Path, folder: Path) -> None:
    folder.mkdir()
    with read_tar(tarball) as members:
        for member in members:
            name = re.fullmatch(r"lib/(lib[^/\\]+)", member.name)
            if name and member.link is None:
                require_space(folder, member.size, f"Unpacking {name[1]}")
                with (folder / name[1]).open("wb") as target:
                    target.writelines(chunks(member.open()))
