"""Choosing, for each of NVIDIA's packages, the one place that all its libraries come from."""

import filecmp
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement

from torchart.binary.elf import build_id, is_elf
from torchart.binary.fatbin.inventory import cuda_major_of
from torchart.binary.graph import DependencyGraph
from torchart.binary.library import platform_of, read_linkage, read_symbols
from torchart.host.context import Context
from torchart.libraries.nvidia import rules as nvidia
from torchart.libraries.nvidia.search import ArchivePlace, FolderPlace, Package, Place, local_places
from torchart.libraries.nvidia.wheels import RequiredWheels
from torchart.libtorch.probe import Libtorch

# Before it, the version of PTX did not rise with that of CUDA.
_FIRST_DATED_CUDA = 10


class PackageSearch:
    """The search for NVIDIA's libraries. For a CPU libtorch, it looks only in the archive."""

    def __init__(self, libtorch: Libtorch, context: Context, cuda_paths: Sequence[Path]) -> None:
        self._libtorch, tree = libtorch, libtorch.tree
        self._chosen: dict[str, Place] = {}
        # For each package, the places that will not do, and why.
        self._faults: dict[str, dict[Place, str]] = {}
        self.places: list[Place] = [ArchivePlace(tree)]
        if libtorch.variant.cuda:
            self.places = local_places(tree, cuda_paths, libtorch.triple.arch)
        self.archive = self.places[0]
        self.wheels = RequiredWheels(
            libtorch.version, libtorch.variant, libtorch.triple, context, tree.wheel_metadata()
        )

    def place_of(self, name: str) -> Place | None:
        """Return where a library is taken from. Only NVIDIA's may come from outside the archive."""
        place: Place | None = self.archive
        if self._is_searched_for(name):
            package = nvidia.package_of(name)
            place = self._chosen.get(package) or self._choose(package, name)
        return place if place and name in place.names else None

    def candidates(self, name: str) -> Iterator[Place]:
        """Yield the places that might have a library, in the order of search."""
        if chosen := self._chosen.get(nvidia.package_of(name)):
            yield chosen
        yield from self.places
        yield from self.wheels.search(name)

    def passed_over(self, name: str) -> list[str]:
        faults = self._faults.get(nvidia.package_of(name), {})
        return [f"the one in {place.where} {fault}" for place, fault in faults.items()]

    def reconsider(self, closure: DependencyGraph[Path]) -> bool:
        """Give up a place that has proved not to do, and return whether there was one."""
        for name, fault in self._faults_in(closure):
            package = nvidia.package_of(name)
            self._faults.setdefault(package, {})[self._chosen.pop(package)] = fault
            return True
        return False

    def package(self, name: str, place: Place, is_shipped: bool) -> Package:
        """Return a library's package. PyTorch's zips have no licence for it, so it is sought."""
        package = place.package(name)
        if place is self.archive and is_shipped and self._is_searched_for(name):
            return replace(package, licenses=next(filter(None, self._licenses(name)), {}))
        return package

    def _is_searched_for(self, name: str) -> bool:
        is_cuda = self._libtorch.variant.cuda is not None
        return is_cuda and nvidia.is_nvidias(name) and not nvidia.is_driver(name)

    def _choose(self, package: str, name: str) -> Place | None:
        faults = self._faults.setdefault(package, {})
        for place in self.candidates(name):
            if name in place.names and place not in faults:
                if not (fault := self._fault_of(place, name)):
                    return self._chosen.setdefault(package, place)
                faults[place] = fault
        return None

    def _fault_of(self, place: Place, name: str) -> str | None:
        if lacking := nvidia.lacking_parts(name, place.names):
            return f"lacks {lacking[0]}"
        if place is self.archive:
            return None
        path = place.library(name)
        if not is_elf(path) or not platform_of(path).matches(self._libtorch.triple):
            return "is for another machine"
        # What completes the archive's set has to be of the very same version.
        for shared in _members(place, name) & set(self.archive.names):
            if not _is_same_build(self.archive.library(shared), place.library(shared)):
                return "is another version than the archive's"
        # The wheels are those that the release itself asks for.
        major = self._cuda_major(place, name) if isinstance(place, FolderPlace) else None
        return f"is for CUDA {major}" if major else None

    def _cuda_major(self, place: Place, name: str) -> int | None:
        """Return the major version of CUDA that a package is for, if it is not libtorch's."""
        wanted, _ = self._libtorch.variant.cuda or (0, 0)
        if wanted < _FIRST_DATED_CUDA or not nvidia.is_dated_by_ptx(nvidia.package_of(name)):
            return None
        parts = (part for part in place.names if nvidia.whole_of(part, [name]))
        paths = sorted(map(place.library, (name, *parts)), key=lambda path: path.stat().st_size)
        found = next(filter(None, map(cuda_major_of, paths)), wanted)
        return found if found != wanted else None

    def _faults_in(self, closure: DependencyGraph[Path]) -> Iterator[tuple[str, str]]:
        """Yield each library that its package's place lacks, or has too old for a user."""
        for name in filter(self._is_searched_for, closure.missing):
            if nvidia.package_of(name) in self._chosen:
                yield name, f"lacks {name}"
        outside = {
            name: path
            for name, path in closure.libraries.items()
            if self.place_of(name) is not self.archive
        }
        for user in closure.libraries.values():
            if used := outside.keys() & set(read_linkage(user).needed):
                wanted = read_symbols(user).imported_from
                for name in sorted(used & wanted.keys()):
                    if lacking := wanted[name] - read_symbols(outside[name]).exported:
                        yield name, f"lacks {min(lacking)}"

    def _licenses(self, name: str) -> Iterator[Mapping[str, Path]]:
        """Yield the licences that --cuda-path has for a library, and then those of the wheels."""
        for place in self.places:
            if place.origin == "--cuda-path" and (members := _members(place, name)):
                yield place.package(min(members)).licenses
        cuda = self._libtorch.variant.cuda
        if cuda and nvidia.is_under_toolkit_agreement(nvidia.package_of(name)):
            wheel = self.wheels.get(Requirement(nvidia.header_wheels(cuda)["cuda_runtime_api.h"]))
        else:
            wheel = self.wheels.wheel_of(name)
        yield wheel.package(name).licenses if wheel else {}


def _members(place: Place, name: str) -> set[str]:
    """Return the names that a place has of a library's package."""
    package = nvidia.package_of(name)
    return {each for each in place.names if nvidia.package_of(each) == package}


def _is_same_build(first: Path, second: Path) -> bool:
    """Tell whether two files are one library, though PyTorch may have given one a run path."""
    identity = build_id(first)
    return identity == build_id(second) if identity else filecmp.cmp(first, second, shallow=False)
