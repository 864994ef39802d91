"""The places where NVIDIA's libraries and headers may be."""

import json
import os
import re
import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path

from torchart.archives.zip import Deflated
from torchart.libraries.nvidia.rules import is_nvidias
from torchart.libtorch.layout import LICENSE_NAME, Tree

SYSTEM_ROOTS = ("/usr/local/cuda", "/opt/cuda", "/usr/local", "/usr")


@dataclass(frozen=True)
class Package:
    """One of NVIDIA's packages, with its licences.

    `name` is short and the same wherever the package came from: `cublas`, `cudnn`.
    """

    name: str
    licenses: Mapping[str, Path]

    @classmethod
    def named(cls, distribution: str, licenses: Iterable[Path]) -> "Package":
        words = re.split(r"[-_.]+", distribution.lower().removeprefix("lib"))
        telling = [word for word in words if not re.fullmatch(r"nvidia|cuda|cu\d+", word)]
        name = re.sub(r"\W", "", "_".join(telling or words))
        return cls("cudart" if name == "runtime" else name, {path.name: path for path in licenses})

    @classmethod
    def of_library(cls, name: str, licenses: Iterable[Path]) -> "Package":
        return cls.named(re.split(r"[-_.]", name)[0], licenses)


class Place(ABC):
    """Somewhere to look for libraries.

    `origin` goes into the manifest, so unlike `where` it holds no path.
    """

    origin: str
    where: str

    @property
    @abstractmethod
    def names(self) -> Collection[str]: ...

    @abstractmethod
    def library(self, name: str) -> Path: ...

    @abstractmethod
    def package(self, name: str) -> Package: ...

    def development_roots(self) -> list[Path]:
        """Return folders that have an include/ to go with these libraries."""
        return []

    def deflated(self, name: str) -> Deflated | None:
        """Return where the library lies compressed already."""
        return None


class ArchivePlace(Place):
    origin = where = "the libtorch archive"

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @property
    def names(self) -> Collection[str]:
        return self._tree.library_names()

    def library(self, name: str) -> Path:
        return self._tree.library(name)

    def package(self, name: str) -> Package:
        return Package.of_library(name, ())

    def deflated(self, name: str) -> Deflated | None:
        return self._tree.deflated(name)


class FolderPlace(Place):
    def __init__(self, folder: Path, origin: str) -> None:
        self._folder = folder
        self.origin, self.where = origin, str(folder)

    @cached_property
    def names(self) -> Collection[str]:
        return [path.name for path in sorted(self._folder.glob("lib*.so*")) if path.is_file()]

    def library(self, name: str) -> Path:
        return self._folder / name

    def package(self, name: str) -> Package:
        above = [self._folder, *self._folder.parents[:3]]
        for folder in above:
            if owner := _wheel_owner(folder, name) or _conda_owner(folder, name):
                return owner
        # A toolkit has one agreement at its top. Any other folder's licence is not NVIDIA's.
        found = (path for folder in above for path in folder.glob("*") if is_license(path))
        return Package.of_library(name, [path for path in found if b"NVIDIA" in path.read_bytes()])

    def development_roots(self) -> list[Path]:
        return [folder for folder in self._folder.parents[:2] if (folder / "include").is_dir()][:1]


def is_license(path: Path) -> bool:
    return LICENSE_NAME.fullmatch(path.name) is not None and path.is_file()


def local_places(tree: Tree, cuda_paths: Iterable[Path], arch: str) -> list[Place]:
    """Return the archive and this machine's folders, in the order of search."""
    return [ArchivePlace(tree), *_host_places(tree.root.parent, cuda_paths, arch)]


def nvidia_files_on_host(site: Path, cuda_paths: Iterable[Path], arch: str) -> list[Path]:
    """List NVIDIA's libraries in the folders that a search looks in. `site` holds the libtorch."""
    places = _host_places(site, cuda_paths, arch)
    return [place.library(name) for place in places for name in filter(is_nvidias, place.names)]


def _host_places(site: Path, cuda_paths: Iterable[Path], arch: str) -> list[Place]:
    roots = [(path.absolute(), "--cuda-path") for path in cuda_paths]
    site_folders = [site, *map(Path, filter(None, sys.path))]
    site_folders += [Path(sysconfig.get_path(scheme)) for scheme in ("purelib", "platlib")]
    roots += [(folder / "nvidia", "an installed wheel") for folder in site_folders]
    for variable in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(variable):
            roots.append((Path(os.environ[variable]), variable))
    searched = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    roots += [(Path(root), "the system") for root in (*filter(None, searched), *SYSTEM_ROOTS)]
    folders: dict[Path, Place] = {}
    for root, origin in roots:
        for folder in _library_folders(root, arch, with_wheels=origin != "the system"):
            folders.setdefault(folder.resolve(), FolderPlace(folder, origin))
    return list(folders.values())


def _library_folders(root: Path, arch: str, with_wheels: bool) -> Iterator[Path]:
    target = "sbsa" if arch == "aarch64" else arch
    parts = ["", "lib64", "lib", f"lib/{arch}-linux-gnu", f"targets/{target}-linux/lib"]
    yield from (root / part for part in (*parts, "extras/CUPTI/lib64") if (root / part).is_dir())
    if with_wheels:
        yield from sorted(root.glob("*/lib" if root.name == "nvidia" else "nvidia/*/lib"))


def _wheel_owner(site: Path, name: str) -> Package | None:
    for installed in distributions(path=[str(site)]):
        files = installed.files or []
        if any(file.name == name for file in files):
            paths = (Path(str(file.locate())) for file in files)
            return Package.named(installed.name, filter(is_license, paths))
    return None


def _conda_owner(prefix: Path, name: str) -> Package | None:
    for record in sorted(prefix.glob("conda-meta/*.json")):
        content = record.read_bytes()
        if f'/{name}"'.encode() in content:
            installed = json.loads(content)
            unpacked = Path(installed.get("extracted_package_dir") or prefix)
            licenses = filter(is_license, sorted(unpacked.glob("info/licenses/*")))
            return Package.named(installed["name"], licenses)
    return None
