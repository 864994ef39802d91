"""The oldest glibc, libstdc++ and macOS that a set of libraries can load with."""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

from torchart.binary.formats import read_linkage

FAMILIES = ("glibc", "glibcxx", "macos")


def floor_of(family: str, required: Iterable[str]) -> Version | None:
    matches = (re.fullmatch(rf"{family.upper()}_(\d+(\.\d+)*)", version) for version in required)
    return max((Version(match[1]) for match in matches if match), default=None)


def floors_of(required: Iterable[str]) -> dict[str, str | None]:
    versions = set(required)
    floors = {family: floor_of(family, versions) for family in FAMILIES}
    return {family: str(floor) if floor else None for family, floor in floors.items()}


def version_floors(libraries: Iterable[Path]) -> dict[str, str | None]:
    return floors_of(v for path in libraries for v in read_linkage(path).required_versions)
