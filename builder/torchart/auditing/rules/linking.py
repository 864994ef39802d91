"""Checks of how libraries find each other."""

import posixpath
from collections.abc import Iterator

from torchart.auditing.loader import loads_of
from torchart.auditing.subject import Binary, Subject
from torchart.auditing.wheels import is_expected_outside
from torchart.binary.system import is_left_to_host
from torchart.core.finding import Finding, Severity
from torchart.libraries.nvidia.rules import is_driver, is_nvidias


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
    # A file that is there, but is not named like a library, has not been read.
    reported = {*subject.elsewhere, *map(posixpath.basename, subject.files)}
    for root in subject.roots:
        for name, (chain, binary) in subject.chains(root).items():
            if binary or name in reported or is_left_to_host(name) or is_driver(name):
                continue
            reported.add(name)
            # A wheel has dependencies, as a part has its fellows, and Python to run in.
            is_expected = subject.is_part or (
                subject.kind == "wheel" and is_expected_outside(name, subject.requirements)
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
    unreached: dict[Binary, str] = {}
    for load in loads_of(subject):
        for binary, needed in load.unreached:
            unreached.setdefault(binary, needed)
    for binary, needed in unreached.items():
        # Such a plug-in loads only after its host has opened what it needs.
        severity: Severity = "note" if subject.has_host else "error"
        if places := subject.places_of(needed):
            cause = f"it needs {needed}, but does not look in {next(iter(places)) or '.'}"
            yield Finding("run-path-missing", binary.name, cause, _fix(binary), severity)
        elif needed not in subject.elsewhere:
            cause = f"{binary.file_name} needs it by that name, which is only another's SONAME"
            fix = "Add a link or a copy of that name."
            yield Finding("library-missing", needed, cause, fix, severity)


def _changeable(subject: Subject) -> list[Binary]:
    """Return the libraries that may be edited.

    NVIDIA's may not be changed, and are opened one by one instead.
    """
    return [binary for binary in subject.binaries if not is_nvidias(binary.file_name)]


def _fix(binary: Binary) -> str:
    origin = binary.system.run_path_token
    if origin is None:
        return f"Put the libraries that {binary.file_name} needs beside it."
    return f"Give {binary.file_name} the run path {origin}, and put its libraries beside it."
