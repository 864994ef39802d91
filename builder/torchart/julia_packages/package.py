"""A Julia package's files: what they are to be, and writing those that differ."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from torchart.core.files import write_atomically


@dataclass(frozen=True)
class WrittenPackage:
    """A package that has been written.

    `changed` are the files that were written, and `removed` those that were deleted.
    """

    name: str
    version: str
    changed: list[str]
    removed: list[str]


# Its public name in the first releases.
Jll = WrittenPackage


@dataclass(frozen=True)
class PackagePlan:
    """What a package's folder is to hold. Names count from `folder`."""

    folder: Path
    name: str
    version: str
    files: Mapping[str, bytes]
    stale: Sequence[str]
    warnings: Sequence[str]


def apply_plan(plan: PackagePlan) -> WrittenPackage:
    """Write the files that differ, and remove the stale ones."""
    folder = plan.folder
    changed = [
        file
        for file, content in plan.files.items()
        if not (folder / file).exists() or (folder / file).read_bytes() != content
    ]
    for file in changed:
        write_atomically((folder / file).resolve(), plan.files[file])
    for file in plan.stale:
        (folder / file).unlink()
    with suppress(OSError):
        (folder / "src/wrappers").rmdir()
    return WrittenPackage(plan.name, plan.version, changed, list(plan.stale))
