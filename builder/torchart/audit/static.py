"""Checks that read a staged artifact's libraries and run none of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.audit.findings import Finding
from torchart.binary.closure import Closure, closure_of, is_system_library
from torchart.binary.elf import read_linkage, read_symbols
from torchart.binary.machine import platform_of
from torchart.cuda.rules import is_left_to_host, is_nvidias
from torchart.triples import Triple

_CHECK_FLAGS = "Check CXX, CXXFLAGS and LDFLAGS."


@dataclass(frozen=True)
class Subject:
    """A wrapper among the libraries that ship with it, and what it is meant to be."""

    wrapper: Path
    libraries: Mapping[str, Path]
    triple: Triple
    # None for a maintainer's own wrapper.
    symbols: frozenset[str] | None

    def closure(self) -> Closure:
        # One that is open already also answers to its SONAME.
        by_soname = {read_linkage(path).soname: path for path in self.libraries.values()}
        return closure_of(
            [self.wrapper.name], lambda name, _user: self.libraries.get(name) or by_soname.get(name)
        )


def audit(subject: Subject) -> list[Finding]:
    closure = subject.closure()
    return [
        *_soname(subject),
        *_exports(subject),
        *_missing_libraries(closure),
        *_run_paths(closure),
        *_machine_types(subject, closure),
        *_cuda_in_cpu_build(subject, closure),
        *_cuda_not_linked(subject, closure),
    ]


def _soname(subject: Subject) -> Iterator[Finding]:
    name, soname = subject.wrapper.name, read_linkage(subject.wrapper).soname
    if soname != name:
        cause = f"its SONAME is {soname or 'missing'}, so Julia cannot find it as {name}"
        yield Finding("wrapper-soname", name, cause, _CHECK_FLAGS)


def _exports(subject: Subject) -> Iterator[Finding]:
    if subject.symbols is None:
        return
    exported = read_symbols(subject.wrapper).exported
    for code, what, names in (
        ("symbols-missing", "lacks interface symbols", subject.symbols - exported),
        ("symbols-leaked", "exports symbols outside the interface", exported - subject.symbols),
    ):
        if names:
            cause = f"it {what}: {', '.join(sorted(names)[:5])} ({len(names)} in all)"
            yield Finding(code, subject.wrapper.name, cause, _CHECK_FLAGS)


def _missing_libraries(closure: Closure) -> Iterator[Finding]:
    for name in closure.missing:
        if is_left_to_host(name):
            continue
        cause = f"it is needed ({closure.chain(name)}) but not shipped"
        yield Finding("library-missing", name, cause, "Use a libtorch whose lib/ holds it.")


def _run_paths(closure: Closure) -> Iterator[Finding]:
    for name, path in closure.libraries.items():
        # NVIDIA's may not be changed, and are opened one by one instead.
        if is_nvidias(name):
            continue
        linkage = read_linkage(path)
        fix = f"Give {name} the run path $ORIGIN."
        if foreign := [entry for entry in linkage.run_path if not entry.startswith("$ORIGIN")]:
            cause = f"its run path holds {foreign[0]!r}, which is not inside the artifact"
            yield Finding("run-path-foreign", name, cause, fix)
        needs_neighbours = not all(map(is_system_library, linkage.needed))
        if needs_neighbours and not {"$ORIGIN", "$ORIGIN/"} & set(linkage.run_path):
            cause = "its run path lacks $ORIGIN, so it cannot find the libraries beside it"
            yield Finding("run-path-missing", name, cause, fix)


def _machine_types(subject: Subject, closure: Closure) -> Iterator[Finding]:
    for name, path in closure.libraries.items():
        if not (found := platform_of(path)).matches(subject.triple):
            cause = f"it was built for {found}, not for {subject.triple}"
            yield Finding("machine-type", name, cause, "Replace it, or change --triple.")


def _cuda_in_cpu_build(subject: Subject, closure: Closure) -> Iterator[Finding]:
    if subject.triple.tags.get("cuda", "none") != "none":
        return
    for name in (*closure.libraries, *closure.missing):
        if is_nvidias(name) or "_cuda" in name:
            cause = f"a CPU artifact needs this CUDA library: {closure.chain(name)}"
            yield Finding("cuda-in-cpu-build", name, cause, _CHECK_FLAGS)


def _cuda_not_linked(subject: Subject, closure: Closure) -> Iterator[Finding]:
    name = "libtorch_cuda.so"
    if name in subject.libraries and name not in closure.libraries:
        cause = "it is shipped but not linked, so no GPU operator would be registered"
        yield Finding("cuda-not-linked", name, cause, "Link it with --no-as-needed.")
