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

# BinaryBuilder and torchart write these when someone tries the recipe, or makes it again.
_OUTPUTS = ("build/", "products/", "torchart.lock", ".torchart.lock")
_DRAFT = re.compile(r"\..+\.(new|old)")


def require_small(folder: Path, files: Mapping[str, bytes]) -> None:
    if (size := sum(map(len, files.values()))) >= MOST_BYTES:
        raise InputError(
            f"{folder} would have {megabytes(size)}, "
            f"and a recipe has to stay under {megabytes(MOST_BYTES)}.",
            "Give --wrapper-repo, or keep only the wrapper's sources in the folder of --wrapper.",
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
