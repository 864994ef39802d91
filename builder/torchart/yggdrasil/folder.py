"""A recipe's folder: keeping it small, comparing it with the one that is there, and writing it."""

import difflib
import io
import os
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from torchart.core.errors import InputError
from torchart.core.files import files_below, write_atomically
from torchart.core.sizes import megabytes
from torchart.yggdrasil.facts import RECIPE

ARCHIVE = "generated.tar.xz"
MOST_BYTES = 10**6

# What nobody reads line by line: generated code, and the licences of PyTorch's own dependencies.
_UNREAD = ("generated/", "include/", "julia/", "licenses/third_party/")
_LARGEST_PLAIN_FILE = 64_000
# BinaryBuilder writes these when someone tries the recipe, and git ignores them.
_OUTPUTS = ("build/", "products/")


def bundled(project: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files of bundled/: those for people to read, and an archive of the rest."""
    plain = {
        name: content
        for name, content in project.items()
        if not name.startswith(_UNREAD) and len(content) <= _LARGEST_PLAIN_FILE
    }
    if rest := sorted(project.keys() - plain.keys()):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:xz") as archive:
            for name in rest:
                header = tarfile.TarInfo(name)
                header.size = len(project[name])
                archive.addfile(header, io.BytesIO(project[name]))
        plain[ARCHIVE] = buffer.getvalue()
    return plain


def require_small(folder: Path, files: Mapping[str, bytes]) -> None:
    if (size := sum(map(len, files.values()))) >= MOST_BYTES:
        raise InputError(
            f"{folder} would have {megabytes(size)}, "
            f"and a recipe has to stay under {megabytes(MOST_BYTES)}.",
            "Keep only the wrapper's own sources in the folder that --wrapper names.",
        )


def compare_folder(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Return how a recipe differs from the one that it would replace, if there is one."""
    present = _present(folder)
    lines: list[str] = []
    if RECIPE in present:
        old, new = (
            content.decode(errors="replace").splitlines()
            for content in (present.pop(RECIPE).read_bytes(), files[RECIPE])
        )
        lines += difflib.unified_diff(old, new, f"a/{RECIPE}", f"b/{RECIPE}", lineterm="")
    for name, path in present.items():
        if files.get(name) != path.read_bytes():
            lines.append(f"{'changed' if name in files else 'removed'}: {name}")
    return lines


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a recipe, and then remove all that is left of an earlier one."""
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name, path in _present(folder).items():
        if name not in files:
            path.unlink()
            with suppress(OSError):
                os.removedirs(path.parent)


def _present(folder: Path) -> dict[str, Path]:
    names = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    return {name: path for name, path in names.items() if not name.startswith(_OUTPUTS)}
