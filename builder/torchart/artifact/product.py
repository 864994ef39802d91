"""What a build leaves: its tarballs, and all that there is to say of them."""

from dataclasses import dataclass
from typing import Any

from torchart.julia.tarball import Tarball

MANIFEST = "share/torchart/manifest.json"
MANIFEST_FORMAT = 1
# The artifact that holds the libtorch of a split build.
BASE_ARTIFACT = "Torch"


@dataclass(frozen=True)
class Used:
    """A library. One that is left to the host has a `path` on this machine, and is not packed."""

    name: str
    size: int
    compressed_size: int | None
    where: str
    path: str | None
    is_nvidias: bool


@dataclass(frozen=True)
class Product:
    """The first tarball is the main artifact's. Sizes are in bytes."""

    tarballs: dict[str, Tarball]
    manifest: dict[str, Any]
    libraries: list[Used]
    gpu_code: dict[str, int]
    # By keeping only one GPU's code.
    savings: dict[str, int]
    load_test: str
    warnings: list[str]
