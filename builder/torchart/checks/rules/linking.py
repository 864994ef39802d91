"""Checks of how libraries find each other."""

import posixpath
from collections.abc import Iterator

from torchart.binary.graph import is_left_to_host, is_system_library
from torchart.checks.subject import Binary, Subject
from torchart.core.finding import Finding, Severity
from torchart.libraries.nvidia import is_driver, is_nvidias


def wrapper_name(subject: Subject) -> Iterator[Finding]:
    for wrapper in subject.wrappers:
        system, soname = wrapper.system, wrapper.linkage.soname
        wanted = system.own_name(system.wrapper_library(wrapper.api or ""))
        if soname != wanted:
            cause = (
                f"its SONAME or install name is {soname or 'missing'}, not {wanted}, "
                "so Julia cannot find it by its bare name"
            )
            fix = f"Name it {wanted} when linking: no VERSION or SOVERSION in CMake."
            yield Finding("wrapper-soname", wrapper.name, cause, fix)


def missing_libraries(subject: Subject) -> Iterator[Finding]:
    reported = set(subject.elsewhere)
    for root in subject.roots:
        for name, (chain, binary) in subject.chains(root).items():
            if binary or name in reported or is_left_to_host(name) or is_driver(name):
                continue
            reported.add(name)
            # A wheel has dependencies, as a part has its fellows, and Python to run in.
            is_expected = subject.is_part or (
                subject.kind == "wheel" and (is_nvidias(name) or "python" in name)
            )
            yield Finding(
                "library-missing",
                name,
                f"it is needed ({chain}) but not shipped",
                "Ship it, or have it opened before the library that needs it.",
                "note" if is_expected else "error",
            )


def absent_base(subject: Subject) -> Iterator[Finding]:
    if subject.awaited_base:
        cause = f"its libtorch is in {subject.awaited_base}, so what it imports was not looked up"
        fix = "To audit the pair, put the two tarballs into one folder."
        yield Finding("base-absent", subject.name, cause, fix, "note")


def foreign_run_paths(subject: Subject) -> Iterator[Finding]:
    for binary in _changeable(subject):
        if foreign := [f for f in binary.linkage.run_path if not f.startswith("$ORIGIN")]:
            severity: Severity = "error" if binary.api else "warning"
            cause = f"its run path holds {foreign[0]!r}, which is not inside the artifact"
            yield Finding("run-path-foreign", binary.name, cause, _fix(binary), severity)


def unreachable_libraries(subject: Subject) -> Iterator[Finding]:
    brought_in = {user: subject.brought_in_by(user) for user in subject.binaries}
    for binary in _changeable(subject):
        users = [user for user, libraries in brought_in.items() if binary in libraries]
        for needed in binary.linkage.needed:
            places = subject.places_of(needed)
            if is_system_library(needed) or is_nvidias(needed) or not places:
                continue
            if _searched(needed, binary, users).isdisjoint(map(posixpath.normpath, places)):
                cause = f"it needs {needed}, but does not look in {next(iter(places)) or '.'}"
                # Such a plug-in loads only after its host has opened what it needs.
                severity: Severity = "note" if subject.kind == "wheel" else "error"
                yield Finding("run-path-missing", binary.name, cause, _fix(binary), severity)
                break


def _searched(needed: str, binary: Binary, users: list[Binary]) -> set[str]:
    """Return the folders in which the loader looks for a library.

    A user's run path counts if it is shared, or if that user opens the library first.
    """
    if fixed := binary.linkage.fixed_folders.get(needed):
        searches = [(binary, fixed)]
    else:
        helpers = (u for u in users if u.linkage.shares_run_path or needed in u.linkage.needed)
        searches = [(user, folder) for user in helpers for folder in user.linkage.run_path]
    return {
        posixpath.normpath(folder.replace("$ORIGIN", user.folder or "."))
        for user, folder in searches
    }


def _changeable(subject: Subject) -> list[Binary]:
    """Return the libraries that may be edited.

    NVIDIA's may not be changed, and are opened one by one instead.
    """
    return [binary for binary in subject.binaries if not is_nvidias(binary.file_name)]


def _fix(binary: Binary) -> str:
    origin = binary.system.run_path_token
    return f"Give {binary.file_name} the run path {origin}, and put its libraries beside it."
