"""Finding every library that an artifact needs, in the archive and, for CUDA, beyond it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.archives.zip import Deflated
from torchart.binary.elf import is_elf
from torchart.binary.graph import DependencyGraph, is_left_to_host, is_system_library, walk_files
from torchart.binary.library import platform_of, read_linkage, read_symbols
from torchart.core.errors import DownloadError, InputError
from torchart.host.context import Context
from torchart.libraries import nvidia
from torchart.libraries.nvidia_wheels import RequiredWheels
from torchart.libraries.search import ArchivePlace, Package, Place, local_places
from torchart.libtorch.probe import Libtorch
from torchart.platforms import system_of


@dataclass(frozen=True)
class Library:
    """A library that an artifact needs, and where it was found.

    `package` is set for NVIDIA's own.
    """

    name: str
    path: Path
    origin: str
    where: str
    package: Package | None = None
    links_driver: bool = False
    # It uses a library that it does not link, so it loads only together with its user.
    is_underlinked: bool = False
    deflated: Deflated | None = None

    @property
    def can_open_alone(self) -> bool:
        return not (self.links_driver or self.is_underlinked)


@dataclass(frozen=True)
class Resolution:
    """All the libraries that an artifact needs.

    `libraries` is in load order. `from_host` names what every machine must supply itself.
    """

    libraries: tuple[Library, ...]
    from_host: tuple[str, ...]


class LibraryFinder:
    def __init__(
        self, libtorch: Libtorch, context: Context, cuda_paths: Sequence[Path] = ()
    ) -> None:
        self._libtorch = libtorch
        # On Windows libtorch itself links nothing, and until 1.5 it was all there was.
        names = map(system_of(libtorch.triple).torch_library, ("torch", "torch_cpu"))
        self._roots = [next(names), *(n for n in names if n in libtorch.tree.library_names())]
        self._place_of: dict[str, Place] = {}
        self._passed_over: dict[str, list[str]] = {}
        self.places: list[Place] = [ArchivePlace(libtorch.tree)]
        self.wheels = RequiredWheels(libtorch, context)
        if libtorch.variant.cuda:
            self.places = local_places(libtorch.tree, cuda_paths, libtorch.triple.arch)

    def in_archive(self) -> dict[str, Path]:
        """Return what the archive itself holds of the closure, with no complaint about the rest."""
        archive = self.places[0]

        def find(name: str, _user: Path | None) -> Path | None:
            return archive.library(name) if name in archive.names else None

        def opened_by(name: str, _path: Path) -> Iterator[str]:
            for opened in self._rules_for(name):
                yield from _matching(archive, opened.pattern)

        return dict(walk_files(self._roots, find, opened_by).libraries)

    def resolve(self, more_roots: Iterable[str] = ()) -> Resolution:
        roots = [*self._roots, *more_roots]
        linked = walk_files(roots, self._find)
        self._require_complete(linked, may_link_driver=False)
        closure = walk_files(roots, self._find, self._opened_by)
        self._require_complete(closure, may_link_driver=True)
        libraries: dict[str, Library] = {}
        underlinked = _underlinked(closure) if self._libtorch.variant.cuda else set()
        for name, path in closure.libraries.items():
            place = self._place_of[name]
            links_driver = any(
                nvidia.is_driver(needed) or (needed in libraries and libraries[needed].links_driver)
                for needed in read_linkage(path).needed
            )
            package = place.package(name) if nvidia.is_nvidias(name) else None
            libraries[name] = Library(
                name,
                path,
                place.origin,
                place.where,
                package,
                links_driver,
                name in underlinked,
                place.deflated(name) if package else None,
            )
        return Resolution(
            tuple(libraries.values()), tuple(filter(is_left_to_host, closure.missing))
        )

    def extend(self, found: Resolution, needed: Iterable[str]) -> tuple[Resolution, list[Library]]:
        """Add what a wrapper links beyond libtorch's own needs. Also returns just those."""
        known = {library.name for library in found.libraries}
        # The linker records a bundled library's SONAME, not the hashed name of its file.
        sonames = {read_linkage(library.path).soname for library in found.libraries}
        more = [
            name for name in needed if name not in known | sonames and not is_system_library(name)
        ]
        extended = self.resolve(more) if more else found
        return extended, [library for library in extended.libraries if library.name not in known]

    def _places_for(self, name: str) -> Iterator[Place]:
        """Yield the places to look in.

        Only NVIDIA's libraries may come from outside the archive.
        """
        if not (self._libtorch.variant.cuda and nvidia.is_nvidias(name)):
            yield self.places[0]
            return
        yield from self.places
        yield from self.wheels.search(name)

    def _find(self, name: str, user: Path | None) -> Path | None:
        if name not in self._place_of and not nvidia.is_driver(name):
            holders = (place for place in self._places_for(name) if name in place.names)
            if place := next((p for p in holders if self._serves(p, name, user)), None):
                self._place_of[name] = place
        return self._place_of[name].library(name) if name in self._place_of else None

    def _serves(self, place: Place, name: str, user: Path | None) -> bool:
        """Tell whether a place's library will do for its user.

        A name says only the major version: another toolkit's file may be too old.
        """
        if isinstance(place, ArchivePlace):
            return True
        path = place.library(name)
        wanted = read_symbols(user).imported_from.get(name, frozenset()) if user else frozenset()
        if not is_elf(path) or not platform_of(path).matches(self._libtorch.triple):
            fault = "is for another machine"
        elif lacking := wanted - read_symbols(path).exported:
            fault = f"lacks {min(lacking)}"
        else:
            return True
        self._passed_over.setdefault(name, []).append(f"the one in {place.where} {fault}")
        return False

    def _rules_for(self, name: str) -> Iterable[nvidia.RuntimeDependency]:
        cuda = self._libtorch.variant.cuda
        return nvidia.opened_by(name, cuda) if cuda else ()

    def _opened_by(self, name: str, _path: Path) -> Iterator[str]:
        for opened in self._rules_for(name):
            if (
                any(re.fullmatch(opened.pattern, known) for known in self._place_of)
                and opened.package
            ):
                continue
            places = (
                self._places_for(f"lib{opened.package}")
                if opened.package
                else [self._place_of[name]]
            )
            for place in places:
                if names := _matching(place, opened.pattern):
                    for found in names:
                        self._place_of.setdefault(found, place)
                    yield from names
                    break

    def _require_complete(self, closure: DependencyGraph[Path], may_link_driver: bool) -> None:
        missing = [name for name in closure.missing if not is_left_to_host(name)]
        drivers = [name for name in missing if nvidia.is_driver(name)]
        if drivers and not may_link_driver:
            raise InputError(
                f"The artifact would need NVIDIA's driver to load: {closure.chains[drivers[0]]}.",
                "Reach the driver through the CUDA runtime, or with dlopen.",
            )
        missing = [name for name in missing if name not in drivers]
        if not missing:
            return
        lines = [f"Libraries that {self._libtorch} needs were not found:"]
        for name in missing:
            lines.append("; ".join([f"  {closure.chains[name]}", *self._passed_over.get(name, ())]))
        lines.append(
            "Looked in: " + ", ".join(p.where for p in (*self.places, *self.wheels.places))
        )
        if not self._libtorch.variant.cuda:
            raise InputError(
                "\n".join(lines), "Use an official archive, or copy them into its lib/."
            )
        error = DownloadError if self.wheels.obstacles else InputError
        raise error(
            "\n".join([*lines, *self.wheels.obstacles]),
            "Name a folder that holds them with --cuda-path.",
        )


def _underlinked(closure: DependencyGraph[Path]) -> set[str]:
    own = {name: path for name, path in closure.libraries.items() if not nvidia.is_nvidias(name)}
    symbols = {name: read_symbols(path) for name, path in own.items()}
    found = set()
    for name in own:
        linked = walk_files([name], lambda needed, _user: own.get(needed)).libraries
        # Versioned imports come from the system or from NVIDIA.
        wanted = symbols[name].imported.difference(*symbols[name].imported_from.values())
        wanted = wanted.difference(*(symbols[other].exported for other in linked))
        if any(not wanted.isdisjoint(other.exported) for other in symbols.values()):
            found.add(name)
    return found


def _matching(place: Place, pattern: str) -> list[str]:
    """Return a place's libraries that match a pattern.

    A toolkit has several links to each library; the loader asks for the SONAME.
    """
    names = [name for name in place.names if re.fullmatch(pattern, name)]
    return [name for name in names if read_linkage(place.library(name)).soname == name] or names
