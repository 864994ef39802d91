"""What a build leaves: its tarballs, and all that there is to say of them."""

from dataclasses import dataclass, field
from pathlib import Path

from torchart.artifact.bind import Destination
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import Manifest
from torchart.artifact.tarball import Tarball
from torchart.binary.min_versions import describe_floors, highest_floors, oldest_julia
from torchart.host.lockfile import Pin

# For each path, what changes whenever its file does.
Stamps = dict[str, list[int] | None]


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
class CudaSearch:
    """What the search for NVIDIA's libraries went by, and what it found."""

    settings: str
    # The folder that holds the libtorch, beside which an installed torch has NVIDIA's wheels.
    site: str
    on_host: Stamps
    wheels: dict[str, Pin]


@dataclass(frozen=True)
class BuildResult:
    """The tarballs of a build, the main artifact's first. Sizes are in bytes."""

    tarballs: dict[str, Tarball]
    manifest: Manifest
    libraries: list[LibraryUsage] = field(default_factory=list)
    gpu_code: dict[str, int] = field(default_factory=dict)
    # By keeping only one GPU's code.
    savings: dict[str, int] = field(default_factory=dict)
    load_test: str = "not run"
    warnings: list[str] = field(default_factory=list)
    # What the build found on its way, and what has to be the same for it to be used again.
    files_read: Stamps = field(default_factory=dict)
    cuda_search: CudaSearch | None = None
    # False if something could not be fetched that the next build might get.
    is_reusable: bool = True
    is_cached: bool = False


@dataclass(frozen=True)
class Build:
    """A build that is bound. The first entry and tarball are those of the main artifact."""

    entries: list[Entry]
    tarballs: list[Path]
    result: BuildResult
    destination: Destination
    # The Torch artifact of a split build.
    base: "Build | None" = None

    @property
    def manifest(self) -> Manifest:
        return self.result.manifest

    @property
    def is_cached(self) -> bool:
        return self.result.is_cached

    @property
    def needs(self) -> list[str]:
        """What a machine must have to load it, in words."""
        whole = (self.base or self).manifest
        floors = highest_floors([self.manifest.floors, whole.floors])
        return [
            *describe_floors(floors),
            *whole.host_libraries,
            *(f"{jll} {bound} or later" for jll, bound in whole.jlls.items()),
        ]

    @property
    def oldest_julia(self) -> str | None:
        return oldest_julia(self.manifest.floors)
