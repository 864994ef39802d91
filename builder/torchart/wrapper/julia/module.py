"""The files of the Julia bindings: the hand-written package, and one function per symbol."""

from dataclasses import replace

from torchart.core.files import files_below
from torchart.core.resources import BINDINGS, render
from torchart.wrapper.interface import Interface
from torchart.wrapper.julia.operators import operator_function
from torchart.wrapper.julia.overloads import overload_families
from torchart.wrapper.julia.runtime_functions import runtime_function
from torchart.wrapper.symbols import SymbolTable


def julia_module(interface: Interface) -> str:
    return "Lib" + interface.name.title().replace("_", "")


def module_file(interface: Interface, release: object, jll: str | None = None) -> bytes:
    """Return the module, which takes its library from `jll` or else from its own artifact."""
    names = {"library": interface.name, "julia_module": julia_module(interface)}
    return render("julia/bindings/module.jl.j2", **names, version=release, jll=jll)


def bindings_files(table: SymbolTable, release: object) -> dict[str, bytes]:
    """Return the module, and a folder of the same name with all that it includes."""
    module = julia_module(table.interface)
    parts = {
        path.relative_to(BINDINGS).as_posix(): path.read_bytes()
        for path in files_below(BINDINGS)
        if path.name not in (f"{BINDINGS.name}.jl", "Manifest.toml")
    }
    files = {
        f"{module}/{name}": text for name, text in (parts | _generated(table, release)).items()
    }
    return files | {f"{module}.jl": module_file(table.interface, release)}


def _generated(table: SymbolTable, release: object) -> dict[str, bytes]:
    families = overload_families(table.aten_operators)
    names = {family.name for family in families}
    functions = [
        *map(runtime_function, table.interface.runtime),
        *(
            replace(each, name=f"_{each.name}", symbol=each.name) if each.name in names else each
            for each in map(operator_function, table.operators)
        ),
        *(family.dispatcher for family in families),
    ]
    public = (function for function in functions if not function.name.startswith("_"))
    values = {"julia_overloads": families, "julia_functions": functions, "version": release}
    return {
        "src/generated/functions.jl": render(
            "julia/bindings/functions.jl.j2", **values, library=table.interface.name
        ),
        "src/generated/docs.txt": "".join(f"# {f.name}\n{f.doc}\n" for f in public).encode(),
    }
