"""A wrapper's sources and build files, as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.data import TEMPLATES
from torchart.files import files_below
from torchart.libtorch.probe import Libtorch
from torchart.templating import render
from torchart.wrapper.custom import FOLDER, CustomSources
from torchart.wrapper.interface import Interface
from torchart.wrapper.julia_operators import operator_function
from torchart.wrapper.julia_runtime_functions import runtime_function
from torchart.wrapper.kinds import HANDLES
from torchart.wrapper.plan import Plan, plan_wrapper
from torchart.wrapper.schemas import Schema


@dataclass(frozen=True)
class Wrapper:
    """`plan` is None for a maintainer's own sources, whose symbols torchart does not know."""

    interface: Interface
    plan: Plan | None
    files: Mapping[str, bytes]


def generate(
    interface: Interface,
    libtorch: Libtorch,
    libraries: Mapping[str, Path],
    licenses: Mapping[str, bytes],
    custom: CustomSources | None = None,
) -> Wrapper:
    """`libraries` and `licenses` are what build.sh installs beside the wrapper."""
    plan = None if custom else plan_wrapper(interface, libtorch)
    values: dict[str, object] = {
        "library": interface.name,
        "artifact": interface.artifact,
        "version": libtorch.version,
        "cxx_standard": libtorch.cxx_standard,
        "string_abi": libtorch.triple.string_abi,
        "gpu": libtorch.variant.cuda is not None,
        # Until 1.5 libtorch.so held everything.
        "is_split": libtorch.version.release >= (1, 5),
        "libraries": [libtorch.tree.relative(path) for path in libraries.values()],
        "julia_module": julia_module(interface),
        "custom": custom,
    }
    files: dict[str, bytes] = {}
    if custom:
        files = {f"{FOLDER}/{name}": content for name, content in custom.files.items()}
    elif plan:
        files = _runtime_sources(interface) | _generated_sources(plan, values)
        values["runtime"] = _runtime_in_order(files)
    files |= {f"licenses/{name}": text for name, text in licenses.items()}
    files |= {path.name: path.read_bytes() for path in (TEMPLATES / "cmake").glob("*.cmake")}
    files["CMakeLists.txt"] = render("cmake/CMakeLists.txt.j2", **values)
    files["build.sh"] = render("shell/build.sh.j2", **values)
    return Wrapper(interface, plan, dict(sorted(files.items())))


def julia_module(interface: Interface) -> str:
    return "Lib" + interface.name.title().replace("_", "")


def _runtime_sources(interface: Interface) -> dict[str, bytes]:
    cpp = TEMPLATES / "cpp"
    return {
        path.relative_to(cpp).as_posix(): path.read_bytes()
        for path in files_below(cpp / "runtime")
        if path.parent.name != "interfaces" or path.stem == interface.name
    }


def _generated_sources(plan: Plan, shared: Mapping[str, object]) -> dict[str, bytes]:
    interface = plan.interface
    values = {
        **shared,
        "interface": interface,
        "bindings": plan.bindings,
        "symbols": plan.symbols,
        "handles": HANDLES,
        "direct_operators": [schema for schema in plan.schemas if _may_be_direct(schema)],
        "julia_functions": [
            *map(runtime_function, interface.runtime),
            *map(operator_function, plan.bindings),
        ],
    }
    templates = {
        f"include/{interface.name}.h": "cpp/interface.h.j2",
        f"julia/{julia_module(interface)}.jl": "julia/bindings.jl.j2",
        "generated/interface.h": "cpp/private_interface.h.j2",
        "generated/entry_points.cpp": "cpp/entry_points.cpp.j2",
        "generated/direct_operators.cpp": "cpp/direct_operators.cpp.j2",
        "generated/exports.map": "cpp/exports.map.j2",
    }
    return {name: render(template, **values) for name, template in templates.items()}


def _may_be_direct(schema: Schema) -> bool:
    """Going by its types. The compiler has the last word, as it sees the C++ signature."""
    types = " ".join(value.type for value in (*schema.results, *schema.arguments))
    is_in_place = any(argument.is_mutated for argument in schema.arguments)
    is_simple = re.fullmatch(r"Tensor Tensor( Tensor)?( Scalar)?", types) is not None
    return is_simple and len(schema.results) == 1 and not is_in_place


def _runtime_in_order(files: Mapping[str, bytes]) -> list[str]:
    """CMake chooses the one for the GPU."""
    folders = ("core", "frontend", "interfaces", "adapters")
    return [
        name
        for folder in folders
        for name in sorted(files)
        if name.startswith(f"runtime/{folder}/")
    ]
