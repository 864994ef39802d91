"""Checks of what libraries import and export."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from pydemumble import demangle

from torchart.binary.graph import is_system_library
from torchart.checks.subject import Binary, Subject
from torchart.core.finding import Finding, Severity, some_of
from torchart.libraries.nvidia import is_nvidias
from torchart.wrapper.interface import load_interface

_OF_TORCH = re.compile(r"_Z(?:T[VIS])?NK?(?:3c10|2at|5torch|6caffe2)")
# Found in the process, even by a library that was not linked against their owner.
_AMBIENT = re.compile(
    r"_?Py|pthread_|dl[a-z]+$|shm_|sem_|clock_|__cxa_|__gxx_|_Unwind_|__tls_|dyld_"
    r"|_Z(T[VIST])?N?K?(S[tsaoid]|10__cxxabiv1|9__gnu_cxx)|_Z(n[wa]|d[la])"
)
_MOST_PER_LIBRARY = 5
_REBUILD = "Build it against the libraries that it ships with."


def undefined_symbols(subject: Subject) -> Iterator[Finding]:
    for binary in subject.binaries:
        if is_nvidias(binary.file_name):
            continue
        undefined = sorted(_undefined(subject, binary))
        for name, owner in undefined[:_MOST_PER_LIBRARY]:
            cause = f"it needs {demangle(name) or name}, which {owner} should have but does not"
            yield Finding("symbol-undefined", binary.name, cause, _REBUILD)
        if more := undefined[_MOST_PER_LIBRARY:]:
            cause = f"it needs {len(more):,} more symbols that no library has"
            yield Finding("symbol-undefined", binary.name, cause, _REBUILD)


def string_abis(subject: Subject) -> Iterator[Finding]:
    abis = {binary.name: abi for binary in subject.binaries if (abi := _string_abi(binary))}
    if len(set(abis.values())) > 1:
        new, old = ([n for n in abis if abis[n] == abi] for abi in ("cxx11", "cxx03"))
        cause = f"the cxx11 string ABI of {some_of(new)} meets the cxx03 one of {some_of(old)}"
        fix = "Compile with the _GLIBCXX_USE_CXX11_ABI that libtorch was built with."
        yield Finding("abi-mixed", min(new, old, key=len)[0], cause, fix)
    elif abis and subject.triple:
        name, abi = next(iter(abis.items()))
        if subject.triple.string_abi not in (None, abi):
            cause = f"it has the {abi} string ABI, but the triple is {subject.triple}"
            yield Finding("abi-triple", name, cause, f"Use a {abi} triple, or another libtorch.")


def interface(subject: Subject) -> Iterator[Finding]:
    for wrapper in subject.wrappers:
        exported = wrapper.symbols.exported
        wanted = subject.exports or load_interface(wrapper.api or "").symbols_of_torch_jl
        if missing := wanted - exported:
            # A maintainer's own sources may offer less on purpose.
            severity: Severity = "warning" if subject.has_own_sources else "error"
            cause = f"it lacks interface symbols: {some_of(missing)}"
            fix = 'Define them as extern "C", or let torchart generate the wrapper.'
            yield Finding("symbols-missing", wrapper.name, cause, fix, severity)
        is_merged = wrapper.system.merges_cxx_exports
        leaked = {n for n in exported - wanted if not (is_merged and n.startswith("_"))}
        if subject.exports and leaked:
            cause = f"it exports symbols outside the interface: {some_of(leaked)}"
            yield Finding("symbols-leaked", wrapper.name, cause, "Check CXXFLAGS and LDFLAGS.")


def _undefined(subject: Subject, binary: Binary) -> Iterator[tuple[str, str]]:
    """Return each symbol, with the library that should have it."""
    imported_from = binary.symbols.imported_from
    for name, wanted in imported_from.items():
        if not is_system_library(name) and (owner := subject.find(name, binary)):
            holders = subject.binaries if binary.system.has_flat_namespace else [owner]
            yield from ((symbol, name) for symbol in _not_in(wanted, holders))
    absent = [name for name, (_, found) in subject.chains(binary).items() if found is None]
    if subject.is_part or any(re.search("torch|c10", name) for name in absent):
        return
    for symbol in _not_in(
        binary.symbols.imported.difference(*imported_from.values()), subject.binaries
    ):
        # Who knows what an absent library has? Only that it has none of PyTorch's.
        if _OF_TORCH.match(symbol) or not (absent or _AMBIENT.match(symbol)):
            yield symbol, _likely_owner(symbol, subject, binary)


def _not_in(symbols: frozenset[str], holders: Sequence[Binary]) -> frozenset[str]:
    for holder in holders:
        symbols = symbols - holder.symbols.exported
    return symbols


def _likely_owner(symbol: str, subject: Subject, user: Binary) -> str:
    if not _OF_TORCH.match(symbol):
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


def _string_abi(binary: Binary) -> str | None:
    """Return the string ABI that a library was built with.

    Only PyTorch's own names count: a library may use either kind of string within itself.
    """
    if not binary.system.has_string_abis:
        return None
    names = [*binary.symbols.imported, *binary.symbols.exported]
    if any("cxx11" in name and _OF_TORCH.match(name) for name in names):
        return "cxx11"
    candidates = (name for name in names if "Ss" in name and _OF_TORCH.match(name))
    return "cxx03" if any("std::string" in demangle(name) for name in candidates) else None
