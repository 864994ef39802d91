"""Checks of the string ABI that symbols show, and of what a wrapper exports."""

import re
from collections.abc import Iterator

from torchart.auditing.subject import Binary, Subject
from torchart.binary.torch_symbols import string_abi_of
from torchart.core.finding import Finding, Severity, some_of
from torchart.wrapper.interface import load_interface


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
        allowed = wrapper.system.exported_by_headers
        leaked = {n for n in exported - wanted if not (allowed and re.fullmatch(allowed, n))}
        if subject.exports and leaked:
            cause = f"it exports symbols outside the interface: {some_of(leaked)}"
            yield Finding("symbols-leaked", wrapper.name, cause, "Check CXXFLAGS and LDFLAGS.")


def _string_abi(binary: Binary) -> str | None:
    return string_abi_of(binary.symbols) if binary.system.has_string_abis else None
