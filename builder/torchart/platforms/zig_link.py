"""Runs zig's link command so that the library uses the libc++ of macOS.

zig would link a libc++ of its own, across which no exception of libtorch's can pass. With no SDK
to describe the system's, a stub stands for it that has what the objects take from it.
"""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from torchart.binary.macho import LIBCXX, read_linkage, read_symbols
from torchart.core.resources import render

_OF_LIBCXX = re.compile(
    r"_Z(T[VISTC]|Thn\d+_|Tv0_n\d+_)?N?K?(S[tsabiod]|10__cxxabiv1)|_Z(n[wa]|d[la])|_ZT[IS]P?K?[a-z]$"
    r"|__cxa_(?!atexit|finalize|thread_atexit)|__gxx_personality|__dynamic_cast"
)


def link(apple_arch: str, *command: str) -> int:
    objects = [read_symbols(Path(word)) for word in command if word.endswith(".o")]
    defined = {name for symbols in objects for name in symbols.exported}
    wanted = {name for symbols in objects for name in symbols.imported} - defined

    def stub(install_name: str, symbols: Iterable[str]) -> Path:
        path = Path(Path(install_name).name).with_suffix(".tbd")
        values = {"arch": apple_arch, "name": install_name, "symbols": sorted(symbols)}
        path.write_bytes(render("yaml/dylib_stub.tbd.j2", **values))
        return path

    def readable(word: str) -> str | Path:
        """Put a stub in place of a dylib that exports nothing, on which zig fails."""
        path = Path(word)
        if path.suffix == ".dylib" and path.is_file() and not read_symbols(path).exported:
            return stub(read_linkage(path).soname or word, [])
        return word

    libcxx = stub(LIBCXX, filter(_OF_LIBCXX.match, wanted))
    return subprocess.call([*map(readable, command), "-nostdlib++", "-s", libcxx])


if __name__ == "__main__":
    sys.exit(link(*sys.argv[1:]))
