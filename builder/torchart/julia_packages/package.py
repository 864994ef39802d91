"""A Julia package's files: what they are to be, and writing those that differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.core.changes import change
from torchart.core.triple import Triple
from torchart.host.progress import Progress


@dataclass(frozen=True)
class WrittenPackage:
    """A package that has been written.

    `changed` are the files that were written, and `removed` those that were deleted.
    """

    name: str
    version: str
    changed: list[str]
    removed: list[str]


@dataclass(frozen=True)
class PackagePlan:
    """What a package's folder is to hold. Names count from `folder`."""

    folder: Path
    name: str
    version: str
    files: Mapping[str, bytes]
    stale: Sequence[str]
    warnings: Sequence[str]
    # The platforms that it has had a build for, and will have none for.
    lost: Sequence[Triple] = ()

    @property
    def changes(self) -> dict[Path, bytes | None]:
        contents = {**self.files, **dict.fromkeys(self.stale)}
        return {self.folder / name: content for name, content in contents.items()}

    @property
    def report(self) -> WrittenPackage:
        """What applying it would change."""
        paths = {name: self.folder / name for name in self.files}
        changed = [
            name
            for name, path in paths.items()
            if not path.exists() or path.read_bytes() != self.files[name]
        ]
        return WrittenPackage(self.name, self.version, changed, list(self.stale))


def apply_plan(plan: PackagePlan, progress: Progress) -> WrittenPackage:
    """Write the files that differ, and remove the stale ones."""
    for warning in plan.warnings:
        progress.warn(warning)
    report = plan.report
    change(plan.changes)
    return report
