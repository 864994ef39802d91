"""The wrapper's sources and build files, as text."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.errors import InputError
from torchart.files import files_below
from torchart.libtorch.probe import Libtorch
from torchart.templating import TEMPLATES, render
from torchart.wrapper.bindings import Binding
from torchart.wrapper.interface import Interface
from torchart.wrapper.kinds import HANDLES
from torchart.wrapper.matching import bind_interface
from torchart.wrapper.schemas import SCHEMA_HEADER, Schema, read_schemas

OLDEST_RELEASE = (1, 10)


@dataclass(frozen=True)
class Wrapper:
    interface: Interface
    bindings: tuple[Binding, ...]

    @property
    def symbols(self) -> list[str]:
        runtime = [function.symbol for function in self.interface.runtime]
        return ["myerr", *runtime, *(binding.symbol for binding in self.bindings)]


@dataclass(frozen=True)
class _Part:
    optimisation: str
    sources: list[str]


def schemas_of(libtorch: Libtorch) -> tuple[Schema, ...]:
    if libtorch.version.release < OLDEST_RELEASE:
        raise InputError(
            f"No wrapper can be generated for {libtorch}: it is made from the operator schemas "
            "that libtorch ships from 1.10 on.",
            "Use libtorch 1.10 or later.",
        )
    if schemas := read_schemas(libtorch.tree.text(SCHEMA_HEADER)):
        return schemas
    raise InputError(
        f"{libtorch.source.path} has no operator schemas in {SCHEMA_HEADER}.",
        "Get a whole copy of libtorch.",
    )


def plan_wrapper(interface: Interface, libtorch: Libtorch) -> Wrapper:
    return Wrapper(interface, bind_interface(interface, schemas_of(libtorch)))


def render_project(
    wrapper: Wrapper,
    libtorch: Libtorch,
    libraries: Mapping[str, Path],
    licenses: Mapping[str, bytes],
) -> dict[str, bytes]:
    """Every file by its path in the project. build.sh installs the libraries and licences."""
    interface = wrapper.interface
    values = {
        "interface": interface,
        "library": interface.name,
        "artifact": interface.artifact,
        "bindings": wrapper.bindings,
        "symbols": wrapper.symbols,
        "handles": HANDLES,
        "version": libtorch.version,
        "cxx_standard": libtorch.cxx_standard,
        "string_abi": libtorch.triple.string_abi,
        "gpu": libtorch.variant.cuda is not None,
        "libraries": [os.path.relpath(path, libtorch.tree.root) for path in libraries.values()],
    }
    files = _runtime_sources(interface)
    values["parts"] = _parts(sorted(files))
    for module in sorted((TEMPLATES / "cmake").glob("*.cmake")):
        files[module.name] = module.read_bytes()
    files |= {f"licenses/{name}": text for name, text in licenses.items()}
    templates = {
        f"include/{interface.name}.h": "cpp/interface.h.j2",
        "generated/interface.h": "cpp/private_interface.h.j2",
        "generated/entry_points.cpp": "cpp/entry_points.cpp.j2",
        "generated/exports.map": "cpp/exports.map.j2",
        "CMakeLists.txt": "cmake/CMakeLists.txt.j2",
        "build.sh": "shell/build.sh.j2",
    }
    return files | {name: render(template, **values) for name, template in templates.items()}


def _runtime_sources(interface: Interface) -> dict[str, bytes]:
    cpp = TEMPLATES / "cpp"
    return {
        path.relative_to(cpp).as_posix(): path.read_bytes()
        for path in files_below(cpp / "runtime")
        if path.parent.name != "interfaces" or path.stem == interface.name
    }


def _parts(files: list[str]) -> dict[str, _Part]:
    def within(*folders: str) -> list[str]:
        return [name for name in files if name.split("/")[1] in folders]

    return {
        "core": _Part("-O2", [*within("core"), "${gpu_source}"]),
        "frontend": _Part("-O0", within("frontend", "interfaces", "adapters")),
        "entry_points": _Part("-O0", ["generated/entry_points.cpp"]),
    }
