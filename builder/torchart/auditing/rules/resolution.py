"""Checks that the loader finds every symbol, in the version that is asked for."""

import re
from bisect import bisect
from collections.abc import Iterator
from os.path import commonprefix

from pydemumble import demangle

from torchart.auditing.loader import Load, loads_of, unbound_imports
from torchart.auditing.subject import Binary, Subject
from torchart.binary.system import is_left_to_host, is_system_symbol
from torchart.binary.torch_symbols import PYTHON_SYMBOL, TORCH_SYMBOL
from torchart.core.finding import Finding, Severity, some_of
from torchart.libraries.nvidia.rules import is_driver, is_nvidias

_NVIDIAS = re.compile(r"_*(cu|nv|p?nccl|npp)|_Z\w*?\d(cu|nv)", re.IGNORECASE)
_MOST_PER_LIBRARY = 5
_REBUILD = "Build it against the libraries that it ships with."


def undefined_versions(subject: Subject) -> Iterator[Finding]:
    lacking = {
        (binary.name, owner.file_name, some_of(versions))
        for load in loads_of(subject)
        for binary in load.scope
        for name in binary.symbols.versions.needed
        if (owner := load.by_name.get(name)) and (versions := _lacking(binary, name, owner))
    }
    for name, owner_name, listed in sorted(lacking):
        cause = f"it needs the version {listed} of {owner_name}, which the shipped one lacks"
        fix = f"Ship the {owner_name} that it was linked with, or a newer one."
        yield Finding("version-undefined", name, cause, fix)


def undefined_symbols(subject: Subject) -> Iterator[Finding]:
    causes: dict[tuple[str, Severity], dict[str, str]] = {}
    for load in loads_of(subject):
        for binary in load.scope:
            check = _in_any_library if binary.system.has_flat_namespace else _in_their_owners
            for symbol, reason, severity in check(subject, load, binary):
                causes.setdefault((binary.name, severity), {}).setdefault(symbol, reason)
    for (name, severity), reasons in causes.items():
        undefined = sorted(reasons)
        for symbol in undefined[:_MOST_PER_LIBRARY]:
            cause = f"it needs {demangle(symbol) or symbol}, {reasons[symbol]}"
            yield Finding("symbol-undefined", name, cause, _REBUILD, severity)
        if more := undefined[_MOST_PER_LIBRARY:]:
            cause = f"it needs {len(more):,} more symbols that the loader does not find"
            yield Finding("symbol-undefined", name, cause, _REBUILD, severity)


def _lacking(binary: Binary, name: str, owner: Binary) -> frozenset[str]:
    """Return the versions for want of which ld.so refuses a library."""
    offered = owner.symbols.versions
    # Of a library that defines no versions it only warns, unless it finds a symbol in one that has
    # no table of them at all.
    found_there = binary.symbols.imported_from.get(name, frozenset()) & owner.symbols.exported
    if not offered.defined and (offered.has_table or not found_there):
        return frozenset()
    return binary.symbols.versions.needed.get(name, frozenset()) - offered.defined


def _in_their_owners(
    subject: Subject, load: Load, binary: Binary
) -> Iterator[tuple[str, str, Severity]]:
    """Yield what is undefined where each import names its library, as on macOS and Windows."""
    for name, wanted in binary.symbols.imported_from.items():
        if owner := load.by_name.get(name):
            # A dylib may pass on what its own libraries export.
            passed_on = filter(None, map(load.by_name.get, owner.linkage.reexported))
            offered = (each.symbols.exported for each in (owner, *passed_on))
            if set(owner.linkage.reexported) <= load.by_name.keys():
                for symbol in wanted.difference(*offered):
                    yield symbol, f"which {name} should have but does not", "error"
    # What a dylib leaves to be looked up in the whole process may be the host program's.
    anywhere = binary.symbols.imported.difference(*binary.symbols.imported_from.values())
    for symbol in anywhere.difference(*(each.symbols.exported for each in subject.binaries)):
        if TORCH_SYMBOL.match(symbol) and not _may_be_outside(symbol, subject, load):
            yield symbol, _blame(symbol, subject, binary), "error"


def _in_any_library(
    subject: Subject, load: Load, binary: Binary
) -> Iterator[tuple[str, str, Severity]]:
    """Yield what is undefined where any library that is loaded with it will do, as on Linux."""
    owners = {s: name for name, names in binary.symbols.imported_from.items() for s in names}
    for symbol, version in unbound_imports(binary, load.scope).items():
        if name := owners.get(symbol):
            owner = load.by_name.get(name)
            if owner and not _lacking(binary, name, owner):
                yield symbol, f"which {name} should have as version {version} but does not", "error"
        elif _may_be_outside(symbol, subject, load):
            continue
        elif others := [b for b in subject.binaries if b not in load.scope and _has(b, symbol)]:
            reason = f"which {others[0].file_name} has, but nothing makes the loader open that"
            yield symbol, reason, _severity_of_underlinking(subject, load)
        else:
            yield symbol, _blame(symbol, subject, binary), "error"


def _has(binary: Binary, symbol: str) -> bool:
    return symbol in binary.symbols.exported


def _severity_of_underlinking(subject: Subject, load: Load) -> Severity:
    """A plug-in may count on its host having opened a library. What Julia opens may not."""
    if subject.has_host:
        return "note"
    entries = subject.entry_points
    return "warning" if entries and load.scope[0] not in entries else "error"


def _may_be_outside(symbol: str, subject: Subject, load: Load) -> bool:
    """Tell whether the process, or a library that is not here, may have a symbol."""
    absent = [name for name in load.absent if not is_left_to_host(name)]
    if subject.is_part or "torch" in subject.requirements:
        return True
    if TORCH_SYMBOL.match(symbol):
        return any(re.search("torch|c10", name) for name in absent)
    if is_system_symbol(symbol) or PYTHON_SYMBOL.match(symbol):
        return True
    unknown = [
        n for n in absent if not (is_nvidias(n) or is_driver(n) or n.startswith("libpython"))
    ]
    return bool(unknown or (absent and _NVIDIAS.match(symbol)))


def _blame(symbol: str, subject: Subject, user: Binary) -> str:
    return f"which {_likely_owner(symbol, subject, user)} should have but does not"


def _likely_owner(symbol: str, subject: Subject, user: Binary) -> str:
    if not TORCH_SYMBOL.match(symbol):
        return "one of its libraries"
    if re.search(r"^_Z\w{1,4}(3c10|2at)4cuda", symbol):
        return "libc10_cuda" if "3c104cuda" in symbol[:16] else "libtorch_cuda"
    # The library with the longest match has the same name with other parameters, or its class.
    others = [binary for binary in subject.binaries if binary is not user]
    ranked = ((_longest_match(symbol, binary), binary.file_name) for binary in others)
    length, name = max(ranked, default=(0, ""))
    return name if length > len("_ZN3c10") else "libtorch"


def _longest_match(symbol: str, binary: Binary) -> int:
    names = binary.sorted_exports
    position = bisect(names, symbol)
    neighbours = names[max(position - 1, 0) : position + 1]
    return max((len(commonprefix([symbol, name])) for name in neighbours), default=0)  # noqa: RUF071
