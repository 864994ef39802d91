"""What is audited: some files, the libraries among them, and what they are meant to be."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from torchart.archives.limits import follow_links
from torchart.binary.graph import walk
from torchart.binary.library import platform_of, read_linkage, read_symbols
from torchart.core.sizes import ASSET_LIMIT
from torchart.core.triple import Triple
from torchart.platforms import system_of

Kind = Literal["tarball", "zip", "wheel", "folder", "library"]

_WRAPPER = re.compile(r"(?:lib)?(doeye_caml|torch_c_api)[.\d]*\.(so[.\d]*|dylib|dll)")


class Binary:
    """A library, read once. `name` is its path within the subject.

    `image` is the file that is read: `path`, or one processor's slice of it if it is universal.
    """

    def __init__(self, name: str, path: Path, image: Path) -> None:
        self.name, self.path, self.image = name, path, image
        self.folder, self.file_name = posixpath.split(name)
        self.platform = platform_of(image)
        self.system = system_of(self.platform)
        self.linkage, self.symbols = read_linkage(image), read_symbols(image)
        wrapper = _WRAPPER.fullmatch(self.file_name)
        self.api = wrapper[1] if wrapper else None

    @cached_property
    def sorted_exports(self) -> list[str]:
        return sorted(self.symbols.exported)


@dataclass(frozen=True)
class Subject:
    kind: Kind
    name: str
    binaries: Sequence[Binary]
    files: Sequence[str] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    # Why each file that is named like a library cannot be read as one.
    unreadable: Mapping[str, str] = field(default_factory=dict)
    size: int | None = None
    size_limit: int = ASSET_LIMIT
    triple: Triple | None = None
    # Libraries that its manifest places in another artifact, or on the host.
    elsewhere: frozenset[str] = frozenset()
    # It was split off from an artifact, whose JLL opens its libraries in order.
    is_part: bool = False
    has_own_sources: bool = False
    # Exactly what the wrapper is to export, where the build knows that.
    exports: frozenset[str] | None = None
    # The tarball that has the libtorch of a split artifact, until `with_base` adds its libraries.
    awaited_base: str | None = None
    has_base: bool = False
    # The distributions that a wheel requires, in lower case.
    requirements: frozenset[str] = frozenset()
    # The libraries that the JLL opens after the wrapper, in order.
    operators: tuple[str, ...] = ()
    # The libraries that a tarball does not mark as executable.
    unexecutable: frozenset[str] = frozenset()

    def with_base(self, base: "Subject") -> "Subject":
        """Add the libtorch of a split artifact, as if it lay beside the wrapper."""
        return replace(
            self,
            binaries=[
                *self.binaries,
                *(binary for binary in base.binaries if _is_libtorchs(binary, base)),
            ],
            unreadable={**base.unreadable, **self.unreadable},
            elsewhere=base.elsewhere,
            awaited_base=None,
            has_base=True,
        )

    @property
    def wrappers(self) -> list[Binary]:
        return [binary for binary in self.binaries if binary.api]

    @cached_property
    def has_host(self) -> bool:
        """Whether its libraries are opened by a Python or a Julia that has opened others first."""
        return self.kind == "wheel" or bool(self.named(r"libjulia\.(so[.\d]*|[.\d]*dylib|dll)"))

    def named(self, pattern: str) -> list[Binary]:
        return [binary for binary in self.binaries if re.fullmatch(pattern, binary.file_name)]

    def places_of(self, needed: str) -> Mapping[str, Binary]:
        """Return the folders that have a file or a link of this name."""
        return self._by_name.get(needed, {})

    def find(self, needed: str, user: Binary) -> Binary | None:
        """Find a needed library, whether or not the loader would.

        An open one answers to its SONAME too.
        """
        places = self.places_of(needed)
        by_soname = (binary for binary in self.binaries if binary.linkage.soname == needed)
        return places.get(user.folder) or next(iter(places.values()), next(by_soname, None))

    def chains(self, root: Binary) -> dict[str, tuple[str, Binary | None]]:
        """Return all that a library brings in: by which chain, and the library if it is here."""
        graph = walk(
            [root.file_name],
            lambda needed, user: self.find(needed, user) if user else root,
            _needs_of,
        )
        return {name: (chain, graph.libraries.get(name)) for name, chain in graph.chains.items()}

    @cached_property
    def roots(self) -> list[Binary]:
        """The libraries that no other needs, wrappers first."""
        needed = {self.find(name, user) for user in self.binaries for name in user.linkage.needed}
        roots = (binary for binary in self.binaries if binary.api or binary not in needed)
        found = sorted(roots, key=lambda binary: not binary.api)
        reached = {each for root in found for _, each in self.chains(root).values()}
        # Of libraries that need each other in a ring, any may be the first to be opened.
        return found + [binary for binary in self.binaries if binary not in reached]

    @property
    def entry_points(self) -> list[Binary]:
        """The libraries that Julia opens."""
        return self.wrappers or self.named(r"(lib)?torch\.(so|dylib|dll)")

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Binary]]:
        by_path = {binary.name: binary for binary in self.binaries}
        index: dict[str, dict[str, Binary]] = {}
        for path in (*by_path, *self.links):
            if binary := by_path.get(path) or by_path.get(follow_links(path, self.links) or ""):
                folder, name = posixpath.split(path)
                key = name.lower() if binary.system.ignores_case else name
                index.setdefault(key, {})[folder] = binary
        return index


def _needs_of(binary: Binary) -> tuple[str, ...]:
    return binary.linkage.needed


def _is_libtorchs(binary: Binary, base: Subject) -> bool:
    return not binary.api and binary.file_name not in base.operators
