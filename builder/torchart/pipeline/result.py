"""What a build leaves: its tarballs, and all that there is to say of them."""

from dataclasses import dataclass
from typing import Any

from torchart.artifact.tarball import Tarball


@dataclass(frozen=True)
class LibraryUsage:
    """A library. One that is left to the host has a `path` on this machine, and is not packed."""

    name: str
    size: int
    compressed_size: int | None
    where: str
    path: str | None
    is_nvidias: bool


@dataclass(frozen=True)
class BuildResult:
    """The first tarball is the main artifact's. Sizes are in bytes."""

    tarballs: dict[str, Tarball]
    manifest: dict[str, Any]
    libraries: list[LibraryUsage]
    gpu_code: dict[str, int]
    # By keeping only one GPU's code.
    savings: dict[str, int]
    load_test: str
    warnings: list[str]
