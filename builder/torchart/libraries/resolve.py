"""Finding every library that an artifact needs, in the archive and, for CUDA, beyond it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from torchart.archives.zip import Deflated
from torchart.binary.graph import DependencyGraph, walk, walk_files
from torchart.binary.library import read_linkage, read_symbols
from torchart.binary.system import is_left_to_host, is_system_library
from torchart.core.errors import DownloadError, InputError
from torchart.host.context import Context
from torchart.libraries.nvidia import rules as nvidia
from torchart.libraries.nvidia.omission import Omission
from torchart.libraries.nvidia.search import Package, Place
from torchart.libraries.nvidia.sets import PackageSearch
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.probe import Libtorch
from torchart.platforms import system_of


@dataclass(frozen=True)
class Library:
    """A library that an artifact needs, and where it was found.

    `package` is set for NVIDIA's own, and `jll` for one that a JLL of CUDA.jl's is to supply.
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
    jll: str | None = None
    # Other names that it is needed by, which become links to it.
    aliases: tuple[str, ...] = ()

    @property
    def can_open_alone(self) -> bool:
        return not (self.links_driver or self.is_underlinked)


@dataclass(frozen=True)
class Resolution:
    """All the libraries that an artifact needs.

    `libraries` is in load order. `from_host` names what every machine must supply itself.
    `redirects` gives the name that PyTorch's libraries are to need in place of another.
    """

    libraries: tuple[Library, ...]
    from_host: tuple[str, ...]
    redirects: Mapping[str, str] = field(default_factory=dict)


class LibraryFinder:
    """Finds the libraries of a build. `omit` and `cuda_libs` are as the options of those names."""

    def __init__(
        self,
        libtorch: Libtorch,
        context: Context,
        cuda_paths: Sequence[Path] = (),
        omit: Collection[str] = (),
        cuda_libs: str = "bundle",
    ) -> None:
        self._libtorch, self._cuda_libs = libtorch, cuda_libs
        self._omit = omit if libtorch.variant.cuda else ()
        # On Windows libtorch itself links nothing, and until 1.5 it was all there was.
        names = map(system_of(libtorch.triple).torch_library, ("torch", "torch_cpu"))
        self._roots = [next(names), *(n for n in names if n in libtorch.tree.library_names())]
        self._search = PackageSearch(libtorch, context, cuda_paths)
        self.places, self.wheels = self._search.places, self._search.wheels

    def in_archive(self) -> dict[str, Path]:
        """Return what the archive itself holds of the closure, with no complaint about the rest."""
        archive = self._search.archive

        def find(name: str, _user: Path | None) -> Path | None:
            return archive.library(name) if name in archive.names else None

        def opened_by(name: str, _path: Path) -> Iterator[str]:
            for opened in self._rules_for(name):
                yield from _matching(archive, opened.pattern)

        return dict(walk(self._roots, find, self._needs, opened_by).libraries)

    @cached_property
    def omission(self) -> Omission:
        own = (path for name, path in self.in_archive().items() if not nvidia.is_nvidias(name))
        return Omission.of(self._omit, own) if self._omit else Omission()

    def resolve(self, more_roots: Iterable[str] = ()) -> Resolution:
        roots = [*self._roots, *more_roots]
        closure = walk(roots, self._find, self._needs, self._opened_by)
        while self._search.reconsider(closure):
            closure = walk(roots, self._find, self._needs, self._opened_by)
        self._require_complete(walk(roots, self._find, self._needs), may_link_driver=False)
        self._require_complete(closure, may_link_driver=True)
        libraries: dict[str, Library] = {}
        underlinked = _underlinked(closure) if self._libtorch.variant.cuda else set()
        for name, path in closure.libraries.items():
            links_driver = any(
                nvidia.is_driver(needed) or (needed in libraries and libraries[needed].links_driver)
                for needed in read_linkage(path).needed
            )
            libraries[name] = replace(
                self._library(name, path),
                links_driver=links_driver,
                is_underlinked=name in underlinked,
            )
        renamed = {name: each.name for name, each in libraries.items() if each.name != name}
        return Resolution(
            self._without_copies(libraries, closure),
            tuple(filter(is_left_to_host, closure.missing)),
            self.omission.redirects | renamed,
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

    def _without_copies(
        self, libraries: Mapping[str, Library], closure: DependencyGraph[Path]
    ) -> tuple[Library, ...]:
        """Return each library once, under the nearest of its names, and with the others."""
        tree, names = self._libtorch.tree, dict[str, list[str]]()
        identities = {n: n if each.package else tree.identity(n) for n, each in libraries.items()}
        for name in filter(libraries.__contains__, closure.chains):
            names.setdefault(identities[name], []).append(name)
        merged = []
        for first, *others in (names[each] for each in dict.fromkeys(identities.values())):
            library = libraries[first]
            # What is linked against it needs it by its SONAME.
            soname = None if library.package else read_linkage(library.path).soname
            if (
                soname
                and soname in tree.library_names()
                and tree.identity(soname) == identities[first]
            ):
                others.append(soname)
            merged.append(replace(library, aliases=tuple(sorted(set(others) - {first}))))
        return tuple(merged)

    def _library(self, name: str, path: Path) -> Library:
        place = self._search.place_of(name)
        assert place, "the walk has found it"
        if not nvidia.is_nvidias(name):
            return Library(name, path, place.origin, place.where)
        jll = nvidia.jll_of(name) if self._cuda_libs == "jll" else None
        soname = read_linkage(path).soname or name
        # One with a hashed name cannot be left to the host, and a JLL has it under its SONAME.
        is_shipped = not jll and (self._cuda_libs != "system" or soname != name)
        package = self._search.package(name, place, is_shipped)
        return Library(
            soname if jll else name,
            path,
            place.origin,
            place.where,
            package,
            deflated=place.deflated(name),
            jll=jll,
        )

    def _find(self, name: str, _user: Path | None) -> Path | None:
        place = None if nvidia.is_driver(name) else self._search.place_of(name)
        return place.library(name) if place else None

    def _needs(self, path: Path) -> list[str]:
        """Return what a library links, less what is omitted. NVIDIA's own cannot be changed."""
        omit = () if nvidia.is_nvidias(path.name) else self._omit
        return [name for name in read_linkage(path).needed if nvidia.package_of(name) not in omit]

    def _rules_for(self, name: str) -> Iterable[nvidia.RuntimeDependency]:
        cuda = self._libtorch.variant.cuda
        return nvidia.opened_by(name, cuda) if cuda else ()

    def _opened_by(self, name: str, _path: Path) -> Iterator[str]:
        for opened in self._rules_for(name):
            places: Iterable[Place] = filter(None, [self._search.place_of(name)])
            if opened.package:
                places = self._search.candidates(f"lib{opened.package}")
            yield from next(filter(None, (_matching(p, opened.pattern) for p in places)), ())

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
            lines.append("; ".join([f"  {closure.chains[name]}", *self._search.passed_over(name)]))
        lines.append(
            "Looked in: " + ", ".join(p.where for p in (*self.places, *self.wheels.places))
        )
        if not self._libtorch.variant.cuda:
            raise InputError("\n".join(lines), load_catalogue().remedy_for(missing))
        error = DownloadError if self.wheels.obstacles else InputError
        raise error(
            "\n".join([*lines, *self.wheels.obstacles]),
            "Name a folder that holds them, whole and for this CUDA, with --cuda-path.",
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
