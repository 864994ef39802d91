"""Checks that read a staged artifact's libraries and run none of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from torchart.audit.findings import Finding
from torchart.binary.closure import Closure, closure_of, is_system_library
from torchart.binary.elf import read_linkage, read_symbols
from torchart.binary.machine import platform_of
from torchart.triples import Triple

_CUDA_LIBRARY = re.compile(r"lib(cu(da|blas|dnn|fft|file|pti|rand|solver|sparse)|nv|nccl|\w+_cuda)")
_CHECK_FLAGS = "Check CXX, CXXFLAGS and LDFLAGS."


@dataclass(frozen=True)
class Subject:
    """A wrapper among the libraries that ship with it, and what it is meant to be."""

    wrapper: Path
    triple: Triple
    symbols: frozenset[str]

    def closure(self) -> Closure:
        shipped = {path.name: path for path in self.wrapper.parent.iterdir()}
        return closure_of([self.wrapper.name], shipped.get)


def audit(subject: Subject) -> list[Finding]:
    closure = subject.closure()
    return [
        *_soname(subject),
        *_exports(subject),
        *_missing_libraries(closure),
        *_run_paths(closure),
        *_machine_types(subject, closure),
        *_cuda_in_cpu_build(subject, closure),
    ]


def _soname(subject: Subject) -> Iterator[Finding]:
    name, soname = subject.wrapper.name, read_linkage(subject.wrapper).soname
    if soname != name:
        cause = f"its SONAME is {soname or 'missing'}, so Julia cannot find it as {name}"
        yield Finding("wrapper-soname", name, cause, _CHECK_FLAGS)


def _exports(subject: Subject) -> Iterator[Finding]:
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
        cause = f"it is needed ({closure.chain(name)}) but not shipped"
        yield Finding("library-missing", name, cause, "Use a libtorch whose lib/ holds it.")


def _run_paths(closure: Closure) -> Iterator[Finding]:
    for name, path in closure.libraries.items():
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
        if _CUDA_LIBRARY.match(name):
            cause = f"a CPU artifact needs this CUDA library: {closure.chain(name)}"
            yield Finding("cuda-in-cpu-build", name, cause, _CHECK_FLAGS)
