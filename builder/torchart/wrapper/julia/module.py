"""The parts of the Julia module: hand-written files, and one function per symbol."""

from dataclasses import replace

from torchart.core.files import read_text
from torchart.core.resources import TEMPLATES
from torchart.wrapper.interface import Interface
from torchart.wrapper.julia.operators import operator_function
from torchart.wrapper.julia.overloads import overload_families
from torchart.wrapper.julia.runtime_functions import runtime_function
from torchart.wrapper.symbols import SymbolTable

# Each uses only the types of those before it.
_PARTS = (
    "handles memory calls buffers reversing arrays indexing arithmetic overloads models packages "
    "copying"
)


def julia_module(interface: Interface) -> str:
    return "Lib" + interface.name.title().replace("_", "")


def module_values(table: SymbolTable) -> dict[str, object]:
    """Return what bindings.jl.j2 needs."""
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
    return {
        "julia_parts": [read_text(TEMPLATES / f"julia/bindings/{n}.jl") for n in _PARTS.split()],
        "julia_overloads": families,
        "julia_functions": functions,
        "julia_docs": "\f".join(f"{function.name}\t{function.doc}" for function in public),
    }
