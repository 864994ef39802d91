"""The oldest glibc and libstdc++ that a set of libraries can load with."""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

from torchart.binary.elf import read_linkage


def version_floors(libraries: Iterable[Path]) -> dict[str, str | None]:
    required = {version for path in libraries for version in read_linkage(path).required_versions}

    def floor(family: str) -> str | None:
        matches = (re.fullmatch(rf"{family}_([\d.]+)", version) for version in required)
        return max((match[1] for match in matches if match), key=Version, default=None)

    return {"glibc": floor("GLIBC"), "glibcxx": floor("GLIBCXX")}
