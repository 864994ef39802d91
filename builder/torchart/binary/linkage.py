"""What a loader reads from a library, in the same terms for ELF, Mach-O and PE."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Linkage:
    """A library's own name, and how it finds those that it needs.

    `soname` is the SONAME, the install name or the DLL's own name. Run paths use $ORIGIN.
    """

    soname: str | None
    needed: tuple[str, ...]
    run_path: tuple[str, ...] = ()
    # The run path also serves the libraries that this one brings in.
    shares_run_path: bool = False
    # The folder of each needed library that is named by a path, and so is never searched for.
    fixed_folders: Mapping[str, str] = field(default_factory=dict)
    # As GLIBC_2.28 or MACOS_14.0.
    required_versions: frozenset[str] = frozenset()
    has_executable_stack: bool = False
    ignores_shared_run_paths: bool = False
    # A segment's place in the file and its address are at different places of a page.
    is_misaligned: bool = False
    is_program: bool = False
    # The needed libraries whose exports count as its own.
    reexported: tuple[str, ...] = ()


@dataclass(frozen=True)
class Versions:
    """An ELF library's symbol versions."""

    # For each library, the versions that it has to define.
    needed: Mapping[str, frozenset[str]] = field(default_factory=dict)
    defined: frozenset[str] = frozenset()
    # For each export that has any.
    of_exports: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # The exports that only an import with their version finds.
    hidden: frozenset[str] = frozenset()
    has_table: bool = False


@dataclass(frozen=True)
class Symbols:
    """What a library exports and imports.

    `imported` leaves out weak references, which may stay unresolved.
    """

    exported: frozenset[str]
    imported: frozenset[str]
    # For the imports that name their library, and for those that carry a version.
    imported_from: Mapping[str, frozenset[str]]
    by_version: Mapping[str, frozenset[str]] = field(default_factory=dict)
    versions: Versions = field(default_factory=Versions)


def grouped(pairs: list[tuple[str, str]]) -> dict[str, frozenset[str]]:
    groups: dict[str, set[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, set()).add(name)
    return {key: frozenset(names) for key, names in groups.items()}
