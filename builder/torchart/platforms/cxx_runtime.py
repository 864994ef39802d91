"""Choosing a libstdc++ that is new enough for a libtorch, to try the build with."""

from collections.abc import Sequence
from pathlib import Path

from torchart.binary.library import platform_of, read_linkage, read_symbols
from torchart.binary.min_versions import floor_of
from torchart.core.errors import ToolchainError
from torchart.host.context import Context
from torchart.platforms.compiler import Compiler

LIBSTDCXX, _LIBGCC = "libstdc++.so.6", "libgcc_s.so.1"


def runtime_for(
    libraries: Sequence[Path], own: Path | None, compiler: Compiler, context: Context
) -> tuple[Path, ...]:
    """Return the runtime to open first: the compiler's, the libraries' `own` or the system's."""
    floors = {path: floor_of("glibcxx", read_linkage(path).required_versions) for path in libraries}
    needs = [(floor, path.name) for path, floor in floors.items() if floor]
    of_compiler = compiler.locate("file", LIBSTDCXX, context)
    if not needs or not of_compiler:
        return ()
    needed, user = max(needs)
    folders = (f"/usr/lib/{compiler.target.arch}-linux-gnu", "/usr/lib64", "/usr/lib")
    offers = []
    for path in filter(None, (of_compiler, own, *(Path(each, LIBSTDCXX) for each in folders))):
        if path.is_file() and platform_of(path).matches(compiler.target):
            offered = floor_of("glibcxx", read_symbols(path).versions.defined)
            if offered and offered >= needed:
                return tuple(filter(Path.is_file, (path.with_name(_LIBGCC), path)))
            offers.append(offered)
    newest = max(filter(None, offers), default="none")
    raise ToolchainError(
        f"This build needs a newer libstdc++ than {compiler} or this machine has: "
        f"{user} needs GLIBCXX {needed}, and they have {newest}.",
        "Give --libtorch the whole environment that it is installed in, with its libstdc++; "
        "or build with a newer GCC; or use an official archive.",
    )
