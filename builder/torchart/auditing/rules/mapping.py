"""Checks that ld.so can map a library into a running process."""

from collections.abc import Iterator
from functools import cache

from torchart.auditing.loader import loads_of
from torchart.auditing.subject import Subject
from torchart.binary.elf import is_elf, static_tls_size
from torchart.core.finding import Finding, Severity

# What glibc keeps by default for the libraries that are opened later, all of them together.
_SPARE_TLS = 1664
# Rounding adds a little to that, but never this much.
_HOPELESS_TLS = 4096


def segments(subject: Subject) -> Iterator[Finding]:
    for binary in subject.binaries:
        if binary.linkage.is_misaligned:
            cause = "a segment's place in the file does not agree with its address"
            fix = "Take an untouched copy: strip can do this to a file that patchelf has edited."
            yield Finding("segment-misaligned", binary.name, cause, fix)


def programs(subject: Subject) -> Iterator[Finding]:
    needed = (each for load in loads_of(subject) for each in load.scope[1:])
    for binary in dict.fromkeys((*subject.entry_points, *needed)):
        if binary.linkage.is_program:
            cause = "it is a program or an object file, which cannot be loaded as a library"
            yield Finding("not-a-library", binary.name, cause, "Link it with -shared.")


def static_tls(subject: Subject) -> Iterator[Finding]:
    size_of, reported = cache(static_tls_size), set()
    for load in loads_of(subject):
        sizes = {each.name: size_of(each.path) for each in load.scope if is_elf(each.path)}
        largest, total = max(sizes, key=sizes.__getitem__, default=""), sum(sizes.values())
        if total > _SPARE_TLS and largest not in reported and not load.scope[0].linkage.is_program:
            reported.add(largest)
            cause = (
                f"opening {load.scope[0].file_name} takes {total:,} bytes of static thread-local "
                f"storage, {sizes[largest]:,} of them for it, and glibc keeps about {_SPARE_TLS:,}"
            )
            fix = "Compile it with -ftls-model=global-dynamic, or name it in LD_PRELOAD."
            severity: Severity = "error" if total > _HOPELESS_TLS else "warning"
            yield Finding("static-tls", largest, cause, fix, severity)
