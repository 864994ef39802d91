"""Unpacking an entry's tarballs, and comparing its results on a device with those on the CPU."""

import re
import sys
from collections.abc import Sequence

from torchart.archives.listing import list_files
from torchart.core.resources import PACKAGE
from torchart.host.context import Context
from torchart.host.process import Outcome, run
from torchart.verifying.entries import CheckedEntry
from torchart.verifying.load_order import libraries_to_open

_LIBRARY = re.compile(r"lib/lib[^/\\]+")


def compute_on(device: str, parts: Sequence[CheckedEntry], api: str, context: Context) -> Outcome:
    with context.cache.workspace() as scratch:
        for part in parts:
            if part.tarball:
                list(list_files(part.tarball, scratch / part.entry.name, _LIBRARY.fullmatch))
        libraries = [
            scratch / artifact / "lib" / name if artifact else name
            for artifact, name in libraries_to_open(parts, api, ".so", context)
        ]
        script = PACKAGE / "verifying/device_check.py"
        return run([sys.executable, "-I", script, device, *libraries], context)
