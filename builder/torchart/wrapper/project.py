"""A wrapper's CMake project: generating its files, and writing them into a folder."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.core.changes import change
from torchart.core.errors import InputError
from torchart.core.files import files_below, sha256_of
from torchart.core.resources import RUNTIME, render
from torchart.libtorch.probe import Libtorch
from torchart.wrapper.custom import RECORD, CustomSources
from torchart.wrapper.interface import Interface
from torchart.wrapper.julia.module import bindings_files, julia_module
from torchart.wrapper.kinds import HANDLES
from torchart.wrapper.schemas import Schema
from torchart.wrapper.symbols import SymbolTable, symbol_table

_PACKAGE_LOADER = "include/torch/csrc/inductor/aoti_package/model_package_loader.h"
_MACRO_HEADERS = (
    "include/c10/macros/cmake_macros.h",
    "include/torch/headeronly/macros/cmake_macros.h",
)


@dataclass(frozen=True)
class Wrapper:
    """The files of a wrapper's CMake project.

    `plan` is None for a maintainer's own sources, whose symbols torchart does not know.
    """

    interface: Interface
    plan: SymbolTable | None
    files: Mapping[str, bytes]


def generate(
    interface: Interface,
    libtorch: Libtorch,
    libraries: Mapping[str, Path],
    licenses: Mapping[str, bytes],
    custom: CustomSources | None = None,
    placeholder: Mapping[str, bytes] | None = None,
    redirects: Mapping[str, str] | None = None,
    operators: Sequence[CustomSources] = (),
) -> Wrapper:
    """Generate a wrapper's project.

    `libraries` and `licenses` are what build.sh installs beside the wrapper. `placeholder` has
    the sources of the library that `redirects` puts in the place of those that are left out.
    """
    plan = None if custom else symbol_table(interface, libtorch)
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
        "operator_sources": operators,
        "own_sources": [custom] if custom else operators,
        "has_operator_headers": libtorch.tree.has("include/ATen/ops/add_ops.h"),
        "has_package_loader": libtorch.tree.has(_PACKAGE_LOADER),
        "also_links": _linked_by_headers(libtorch),
        "redirects": ":".join(map("=".join, (redirects or {}).items())),
    }
    files: dict[str, bytes] = {}
    if custom:
        files = custom.in_project
    elif plan:
        files = _runtime_sources() | _generated_sources(plan, values)
        files |= {f"julia/{n}": text for n, text in bindings_files(plan, libtorch).items()}
        values["runtime"] = _runtime_in_order(files)
    files |= placeholder or {}
    for sources in operators:
        files |= sources.in_project
    files |= {f"licenses/{name}": text for name, text in licenses.items()}
    files |= {path.name: path.read_bytes() for path in (RUNTIME / "cmake").glob("*.cmake")}
    files["portable.h"] = (RUNTIME / "cmake/portable.h").read_bytes()
    files["CMakeLists.txt"] = render("cmake/CMakeLists.txt.j2", **values)
    files["build.sh"] = render("shell/build.sh.j2", **values)
    return Wrapper(interface, plan, dict(sorted(files.items())))


def _linked_by_headers(libtorch: Libtorch) -> list[str]:
    """Return the other libraries that a distribution's libtorch calls from its headers."""
    macros = "".join(map(libtorch.tree.text, _MACRO_HEADERS))
    return [name.lower() for name in re.findall(r"(?m)^#define C10_USE_(GLOG|GFLAGS)$", macros)]


def _runtime_sources() -> dict[str, bytes]:
    """Return the runtime. It serves both interfaces, so that it need be compiled only once."""
    folder = RUNTIME / "src"
    return {
        f"runtime/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in files_below(folder)
    }


def _generated_sources(plan: SymbolTable, shared: Mapping[str, object]) -> dict[str, bytes]:
    interface = plan.interface
    values = {
        **shared,
        "interface": interface,
        "operators": plan.operators,
        "symbols": plan.symbols,
        "handles": HANDLES,
        "common_functions": [each for each in interface.runtime if each.is_common],
        "own_functions": [each for each in interface.runtime if not each.is_common],
        "direct_operators": [schema for schema in plan.schemas if _may_be_direct(schema)],
    }
    templates = {
        f"include/{interface.name}.h": "cpp/interface.h.j2",
        "generated/interface.h": "cpp/private_interface.h.j2",
        "generated/direct_operators.cpp": "cpp/direct_operators.cpp.j2",
        "generated/exports.map": "cpp/exports.map.j2",
    }
    files = {name: render(template, **values) for name, template in templates.items()}
    shares: dict[str, dict[str, object]] = {
        "entry_points": {
            "title": f"The functions that only lib{interface.name} has",
            "operators": plan.interface_operators,
        },
        "aten_entry_points": {
            "title": "The aten_* functions",
            "operators": plan.aten_operators,
            "own_functions": [],
        },
    }
    for name, share in shares.items():
        files[f"generated/{name}.cpp"] = render("cpp/entry_points.cpp.j2", **{**values, **share})
    return files


def _may_be_direct(schema: Schema) -> bool:
    """Tell from its types whether an operator may skip the boxing.

    The compiler has the last word.
    """
    types = " ".join(value.type for value in (*schema.results, *schema.arguments))
    is_in_place = any(argument.is_mutated for argument in schema.arguments)
    is_simple = re.fullmatch(r"Tensor Tensor( Tensor)?( Scalar)?", types) is not None
    return is_simple and len(schema.results) == 1 and not is_in_place


def _runtime_in_order(files: Mapping[str, bytes]) -> list[str]:
    """Return the runtime's sources, less the one for the GPU, which CMake chooses."""
    folders = ("core", "frontend", "interfaces", "adapters")
    return [
        name
        for folder in folders
        for name in sorted(files)
        if name.startswith(f"runtime/{folder}/")
    ]


RECORD_FORMAT = 1


def write_project(files: Mapping[str, bytes], folder: Path, force: bool = False) -> None:
    """Write a project, and replace or remove only what an earlier run wrote and nobody edited."""
    earlier = _untouched_files(folder)
    changed = {
        name: content
        for name, content in files.items()
        if not ((folder / name).is_file() and (folder / name).read_bytes() == content)
    }
    at_risk = [name for name in changed if (folder / name).exists() and name not in earlier]
    if at_risk and not force:
        raise InputError(
            f"{folder} holds files that torchart did not write, or that were edited since: "
            f"{', '.join(at_risk[:5])}{' and more' if len(at_risk) > 5 else ''}.",
            "Choose another --out, or replace them with --force.",
        )
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    record = json.dumps({"format": RECORD_FORMAT, "files": sums}, indent=2) + "\n"
    contents = {**dict.fromkeys(sorted(earlier - files.keys())), **files, RECORD: record.encode()}
    change({folder / name: content for name, content in contents.items()})
    for name in files:
        if name.endswith(".sh"):
            (folder / name).chmod(0o755)


def _untouched_files(folder: Path) -> set[str]:
    try:
        sums = dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    present = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    return {name for name in sums.keys() & present if sha256_of(present[name]) == sums[name]}
