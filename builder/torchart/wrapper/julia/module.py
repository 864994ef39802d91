"""The files of the Julia bindings: the hand-written package, and the tables that it reads."""

import re

from torchart.core.files import files_below
from torchart.core.resources import BINDINGS, render
from torchart.libtorch.probe import Libtorch
from torchart.wrapper.interface import Interface
from torchart.wrapper.julia.operators import operator_signature
from torchart.wrapper.julia.overloads import with_families
from torchart.wrapper.julia.runtime_functions import runtime_signature
from torchart.wrapper.symbols import SymbolTable

# The submodule that the standalone package has in place of a JLL.
LOADER = "Loader"

_DTYPE_HEADERS = ("include/c10/core/ScalarType.h", "include/torch/headeronly/core/ScalarType.h")
_DTYPE = re.compile(r"_\(.*, (\w+)\) +/\* (\d+) \*/")


def julia_module(interface: Interface) -> str:
    return "Lib" + interface.name.title().replace("_", "")


def module_file(interface: Interface, release: object, provider: str | None = None) -> bytes:
    """Return the module. Its library comes from the module `provider`, or from its own artifact."""
    names = {"library": interface.name, "julia_module": julia_module(interface)}
    importing = provider and library_import(provider, interface.name)
    return render("julia/bindings/module.jl.j2", **names, version=release, importing=importing)


def library_import(provider: str, api: str) -> str:
    if provider == LOADER:
        return f'include("{LOADER}.jl")\nusing .{LOADER}: lib{api} as _library'
    return f"using {provider}: lib{api} as _library"


def bindings_files(table: SymbolTable, libtorch: Libtorch) -> dict[str, bytes]:
    """Return the module, and a folder of the same name with all that it includes."""
    module = julia_module(table.interface)
    parts = {
        path.relative_to(BINDINGS).as_posix(): path.read_bytes()
        for path in files_below(BINDINGS)
        if path.name not in (f"{BINDINGS.name}.jl", "Manifest.toml")
    }
    for name, lines in _generated(table, libtorch).items():
        parts[f"src/generated/{name}.txt"] = "".join(f"{line}\n" for line in lines).encode()
    files = {f"{module}/{name}": text for name, text in parts.items()}
    return files | {f"{module}.jl": module_file(table.interface, libtorch.version)}


def _generated(table: SymbolTable, libtorch: Libtorch) -> dict[str, list[str]]:
    signatures = [*map(runtime_signature, table.interface.runtime)]
    signatures += with_families([*map(operator_signature, table.operators)], table.aten_operators)
    headers = "".join(map(libtorch.tree.text, _DTYPE_HEADERS))
    return {
        "signatures": [each.row for each in signatures],
        "docs": [f"# {each.name}\n{each.doc}" for each in signatures if each.name[0] != "_"],
        "dtypes": [f"{number} {name}" for name, number in _DTYPE.findall(headers)],
    }
