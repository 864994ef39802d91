"""A recipe's folder: keeping it small, comparing it with the one that is there, and writing it."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

from torchart.core.changes import Changes
from torchart.core.errors import InputError
from torchart.core.files import as_text, files_below
from torchart.core.sizes import megabytes
from torchart.yggdrasil.facts import RECIPE

# The size of the largest recipe that Yggdrasil has.
MOST_BYTES = 3_600_000

_THIRD_PARTIES = "licenses/third_party/"
# BinaryBuilder and torchart write these when someone tries the recipe, or makes it again.
_OUTPUTS = ("build/", "products/", "torchart.lock", ".torchart.lock")
_DRAFT = re.compile(r"\..+\.(new|old)")


def bundled(project: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files of bundled/.

    The Julia bindings are a package of their own. Many of the licences of PyTorch's dependencies
    are the same, so they go into one file that has each text once.
    """
    owners: dict[bytes, list[str]] = {}
    for name in sorted(name for name in project if name.startswith(_THIRD_PARTIES)):
        owners.setdefault(project[name], []).append(f"==> {name.removeprefix('licenses/')}\n")
    joined = b"\n".join("".join(names).encode() + text for text, names in owners.items())
    files = {n: text for n, text in project.items() if not n.startswith(("julia/", _THIRD_PARTIES))}
    return files | ({"licenses/third_party.txt": joined} if joined else {})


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
            as_text(content).splitlines()
            for content in (present.pop(RECIPE).read_bytes(), files[RECIPE])
        )
        lines += difflib.unified_diff(old, new, f"a/{RECIPE}", f"b/{RECIPE}", lineterm="")
    for name, path in present.items():
        if files.get(name) != path.read_bytes():
            lines.append(f"{'changed' if name in files else 'removed'}: {name}")
    return lines


def changes_for(folder: Path, files: Mapping[str, bytes]) -> Changes:
    """Return a recipe's files, and the removal of all that is left of an earlier one."""
    contents = {**files, **dict.fromkeys(sorted(_present(folder).keys() - files.keys()))}
    return {folder / name: content for name, content in contents.items()}


def _present(folder: Path) -> dict[str, Path]:
    names = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    return {
        name: path
        for name, path in names.items()
        if not name.startswith(_OUTPUTS) and not _DRAFT.fullmatch(path.name)
    }
