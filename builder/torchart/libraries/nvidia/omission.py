"""Leaving optional packages of NVIDIA's out, and the placeholder that libtorch then links."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from torchart.binary.library import read_linkage, read_symbols
from torchart.core.resources import TEMPLATES, render
from torchart.libraries.nvidia import rules as nvidia

# It is written over the old name in the library's own bytes, and libnccl.so.2 has only 12.
PLACEHOLDER = "libtaomit.so"


@dataclass(frozen=True, order=True)
class OmittedFunction:
    """A function that libtorch imports, with its package and the symbol version that it wants."""

    package: str
    name: str
    version: str


@dataclass(frozen=True)
class Omission:
    """What a build leaves out: the package of each library, and the functions that it imports."""

    libraries: Mapping[str, str] = field(default_factory=dict)
    functions: frozenset[OmittedFunction] = frozenset()

    @classmethod
    def of(cls, packages: Collection[str], users: Iterable[Path]) -> "Omission":
        """Work out what PyTorch's own libraries need of these packages, without their files."""
        found = cls()
        for user in users if packages else ():
            found |= _needs_of(user, packages)
        return found

    def __or__(self, other: "Omission") -> "Omission":
        return Omission({**self.libraries, **other.libraries}, self.functions | other.functions)

    @property
    def by_package(self) -> dict[str, tuple[str, ...]]:
        return {
            package: tuple(sorted(name for name, own in self.libraries.items() if own == package))
            for package in sorted(set(self.libraries.values()))
        }

    @property
    def redirects(self) -> dict[str, str]:
        return dict.fromkeys(sorted(self.libraries), PLACEHOLDER)

    @property
    def sources(self) -> dict[str, bytes]:
        """The placeholder's folder in the wrapper's CMake project, if anything is left out."""
        if not self.libraries:
            return {}
        values = {
            "functions": sorted(self.functions),
            "packages": nvidia.optional_packages(),
            "only_releases": nvidia.only_releases,
            "omitted": self.by_package,
            "file_name": PLACEHOLDER,
        }
        names = (path.stem for path in sorted((TEMPLATES / "placeholder").iterdir()))
        return {f"placeholder/{n}": render(f"placeholder/{n}.j2", **values) for n in names}


def _needs_of(user: Path, packages: Collection[str]) -> Omission:
    needed = filter(nvidia.is_nvidias, read_linkage(user).needed)
    libraries = {name: own for name in needed if (own := nvidia.package_of(name)) in packages}
    if not libraries:
        return Omission()
    symbols, optional = read_symbols(user), nvidia.optional_packages()
    versions = {name: version for version, names in symbols.by_version.items() for name in names}
    functions = (
        OmittedFunction(package, name, versions.get(name, ""))
        for library, package in libraries.items()
        for name in symbols.imported
        if name in symbols.imported_from.get(library, ())
        or re.fullmatch(optional[package].functions, name)
    )
    return Omission(libraries, frozenset(functions))
