"""The floors of libraries: the oldest glibc, libstdc++, macOS and Julia that can load them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.version import Version

from torchart.binary.library import read_linkage

FAMILIES = ("glibc", "glibcxx", "macos")


# Other versions that set a floor, each with the one that the same release brought.
_SAME_RELEASE = {
    "GLIBC_ABI_DT_RELR": "GLIBC_2.36",
    "CXXABI_1.3.12": "GLIBCXX_3.4.26",
    "CXXABI_1.3.13": "GLIBCXX_3.4.29",
    "CXXABI_1.3.14": "GLIBCXX_3.4.31",
    "CXXABI_1.3.15": "GLIBCXX_3.4.33",
}


def floor_of(family: str, required: Iterable[str]) -> Version | None:
    versions = (_SAME_RELEASE.get(version, version) for version in required)
    matches = (re.fullmatch(rf"{family.upper()}_(\d+(\.\d+)*)", version) for version in versions)
    return max((Version(match[1]) for match in matches if match), default=None)


def floors_of(required: Iterable[str]) -> dict[str, str | None]:
    versions = set(required)
    floors = {family: floor_of(family, versions) for family in FAMILIES}
    return {family: str(floor) if floor else None for family, floor in floors.items()}


def version_floors(libraries: Iterable[Path]) -> dict[str, str | None]:
    return floors_of(v for path in libraries for v in read_linkage(path).required_versions)


_NAMES = {"glibc": "glibc", "glibcxx": "GLIBCXX", "macos": "macOS"}
# The newest GLIBCXX that one can count on in the libstdc++ of each Julia series.
_JULIA_BRINGS = {"1.6": "3.4.28", "1.10": "3.4.30", "1.12": "3.4.33"}


def name_floor(family: str, floor: object) -> str:
    return f"{_NAMES[family]} {floor}"


def highest_floors(each: Iterable[Mapping[str, str | None]]) -> dict[str, str | None]:
    """Return the floors of several artifacts that are loaded together."""
    known = [pair for floors in each for pair in floors.items()]
    return {
        family: max((v for name, v in known if name == family and v), key=Version, default=None)
        for family in _NAMES
    }


def oldest_julia(floors: Mapping[str, str | None]) -> str | None:
    """Return the oldest Julia whose libstdc++ is new enough, or None if none is known to be."""
    needed = Version(floors.get("glibcxx") or "0")
    return next((julia for julia, has in _JULIA_BRINGS.items() if needed <= Version(has)), None)


def describe_floors(floors: Mapping[str, str | None]) -> list[str]:
    needs = [name_floor(family, floor) for family, floor in floors.items() if floor]
    if floors.get("glibcxx"):
        julia = oldest_julia(floors)
        needs.append(f"Julia {julia} or later" if julia else "a newer libstdc++ than Julia brings")
    return needs
