"""The CMake settings that point a GPU build at CUDA's headers."""

import re
from pathlib import Path

from packaging.requirements import Requirement

from torchart.core.errors import DownloadError
from torchart.core.files import read_text
from torchart.libraries.nvidia import rules as nvidia
from torchart.libraries.resolve import LibraryFinder, Resolution

_RUNTIME_HEADER = "cuda_runtime_api.h"


def cuda_locations(
    finder: LibraryFinder, resolution: Resolution, cuda: tuple[int, int]
) -> dict[str, str | Path]:
    """Point CMake at a toolkit of the right major version, or else at NVIDIA's wheels."""
    places = (*finder.places, *finder.wheels.places)
    known = list(dict.fromkeys(root for place in places for root in place.development_roots()))
    usable = [root for root in known if _major_of(root) in (None, cuda[0])]
    wheels = nvidia.header_wheels(cuda)
    roots = [root for root in usable if all((root / "include" / name).exists() for name in wheels)]
    if not roots:
        for header, requirement in wheels.items():
            place = finder.wheels.get(Requirement(requirement))
            if place is None:
                raise DownloadError(
                    f"CUDA {cuda[0]}'s {header} was not found. {finder.wheels.obstacles[-1]}",
                    "Name a CUDA toolkit with --cuda-path.",
                )
            roots += place.development_roots()
    locations: dict[str, str | Path] = {
        "NVIDIA_ROOTS": ";".join(map(str, dict.fromkeys([*roots, *usable])))
    }
    # The wrapper links the very files that are shipped.
    for library in resolution.libraries:
        for variable, stem in (("CUDARuntime_LIBRARY", "cudart"), ("CUDNN_LIBRARY", "cudnn")):
            if re.match(rf"lib{stem}[-.]", library.name):
                locations[variable] = library.path
    return locations


def _major_of(root: Path) -> int | None:
    header = root / "include" / _RUNTIME_HEADER
    text = read_text(header) if header.is_file() else ""
    version = re.search(r"#define\s+CUDART_VERSION\s+(\d+)", text)
    return int(version[1]) // 1000 if version else None
