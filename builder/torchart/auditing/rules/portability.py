"""Checks that libraries will load on the machines that they are meant for."""

import re
from collections import Counter
from collections.abc import Iterator

from pydemumble import demangle

from torchart.auditing.subject import Subject
from torchart.binary.min_versions import FAMILIES, describe_floors, floor_of, floors_of, name_floor
from torchart.binary.system import c_library_of
from torchart.core.finding import Finding, some_of
from torchart.libraries.nvidia.rules import is_nvidias

_OPENMP = re.compile(
    r"(lib(gomp|omp|iomp5(md)?)|vcomp\d+)(-[0-9a-f]{8})?[.\d]*\.(so[.\d]*|dylib|dll)"
)
_LOWER_FLOOR = {
    "glibc": "Build with an older sysroot through --toolchain, or on an older distribution.",
    "glibcxx": "Build with an older GCC through --toolchain.",
    "macos": "Give it libtorch's deployment target.",
}


def machine_types(subject: Subject) -> Iterator[Finding]:
    platforms = Counter(binary.platform for binary in subject.binaries)
    for binary in subject.binaries:
        wanted = subject.triple or platforms.most_common(1)[0][0]
        if (binary.platform.os, binary.platform.arch) != (wanted.os, wanted.arch):
            cause = f"it was built for {binary.platform}, not for {wanted}"
            yield Finding("machine-type", binary.name, cause, "Replace it, or change --triple.")


def c_libraries(subject: Subject) -> Iterator[Finding]:
    built_for = {b: libc for b in subject.binaries if (libc := c_library_of(b.linkage.needed))}
    usual = max(built_for.values(), key=[*built_for.values()].count, default=None)
    wanted = subject.triple.tags.get("libc") if subject.triple else usual
    for binary, libc in built_for.items():
        if wanted not in (None, libc):
            cause = f"it was built for {libc}, but has to load on a system with {wanted}"
            yield Finding("libc-mismatch", binary.name, cause, "Replace it, or change --triple.")


def floors(subject: Subject) -> Iterator[Finding]:
    required = {binary: binary.linkage.required_versions for binary in subject.binaries}
    if needs := describe_floors(floors_of(frozenset().union(*required.values()))):
        yield Finding("floors", subject.name, f"it needs {', '.join(needs)}", "", "note")
    of_libtorch = [v for binary, versions in required.items() if not binary.api for v in versions]
    for wrapper in subject.wrappers:
        for family in FAMILIES:
            own, theirs = floor_of(family, required[wrapper]), floor_of(family, of_libtorch)
            if own and theirs and own > theirs:
                at_fault = {
                    demangle(symbol) or symbol
                    for version, symbols in wrapper.symbols.by_version.items()
                    if (floor_of(family, [version]) or theirs) > theirs
                    for symbol in symbols
                }
                cause = f"it needs {name_floor(family, own)}, where libtorch needs only {theirs}"
                cause += f", for {some_of(at_fault)}" if at_fault else ""
                yield Finding("floor-raised", wrapper.name, cause, _LOWER_FLOOR[family], "warning")


def executable_stacks(subject: Subject) -> Iterator[Finding]:
    for binary in subject.binaries:
        if binary.linkage.has_executable_stack:
            yield Finding(
                "executable-stack",
                binary.name,
                "it asks for an executable stack, which glibc refuses from 2.41 on",
                "Link it with -z noexecstack, or run `patchelf --clear-execstack` on it.",
                # NVIDIA's may not be changed.
                "warning" if is_nvidias(binary.file_name) else "error",
            )


def openmp_runtimes(subject: Subject) -> Iterator[Finding]:
    for root in subject.roots:
        runtimes = {
            binary or name: chain
            for name, (chain, binary) in subject.chains(root).items()
            if _OPENMP.fullmatch(name)
        }
        if len(runtimes) > 1:
            cause = f"it brings in several OpenMP runtimes: {'; '.join(runtimes.values())}"
            fix = "Have every library use the one that libtorch ships."
            yield Finding("openmp-twice", root.name, cause, fix, "warning")
            return


def signatures(subject: Subject) -> Iterator[Finding]:
    for binary in subject.binaries:
        if cause := binary.system.signature_fault(binary.image):
            fix = "Sign it after its last change: codesign --force --sign - FILE."
            yield Finding("signature-invalid", binary.name, cause, fix)


def cxx_runtimes(subject: Subject) -> Iterator[Finding]:
    for wrapper in subject.wrappers:
        uses_cxx = any(name.startswith("_Z") for name in wrapper.symbols.imported)
        shared = wrapper.system.shared_cxx_library
        if shared and uses_cxx and shared not in wrapper.linkage.needed:
            cause = "it has a libc++ of its own, so it cannot catch libtorch's exceptions"
            yield Finding("libcxx-private", wrapper.name, cause, f"Link it against {shared}.")
