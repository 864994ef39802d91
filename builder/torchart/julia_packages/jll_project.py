"""A JLL's name, UUID and Project.toml."""

import hashlib
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from torchart.core.errors import InputError
from torchart.core.toml_file import TomlFile
from torchart.wrapper.interface import artifact_names

MEND = "Mend it, or choose another folder for the package."
# Julia 1.6 gives its standard libraries the version 0.0.0.
STANDARD_BOUND = "< 0.0.1, 1"
OLDEST_JULIA = "1.6"

_NAMESPACE = uuid.UUID("cfb74b52-ec16-5bb7-a574-95d9e393895e")
_STANDARD_LIBRARIES = {
    "Artifacts": "56f22d72-fd6d-98f1-02f0-08ddc0907c33",
    "LazyArtifacts": "4af54fe1-eca0-43a8-85a7-787d91b784e3",
    "Libdl": "8f399da3-3557-5675-b5ff-fb832c97cbdb",
    "TOML": "fa267f1f-6049-4f14-aa54-33bafae1ed76",
}
_BASE, _SUPPORT = "Torch_jll", "CompilerSupportLibraries_jll"


def jll_uuid(package: str) -> str:
    """Return a JLL's UUID by BinaryBuilder's rule, which unlike RFC 4122's reverses the bytes."""
    digest = hashlib.sha1(_NAMESPACE.bytes[::-1] + f"{package}_jll".encode(), usedforsecurity=False)
    return str(uuid.UUID(bytes=digest.digest()[:16][::-1], version=5))


def name_of_package(folder: Path) -> str:
    """Return the name of the package in a folder or, if it has none yet, the folder's own."""
    project = TomlFile.read(folder / "Project.toml", MEND).data
    return str(project.get("name") or folder.resolve().name.removesuffix(".jl"))


def interface_of_jll(folder: Path) -> str | None:
    name = name_of_package(folder)
    return next((api for api, own in artifact_names().items() if name == f"{own}_jll"), None)


def read_project(folder: Path, name: str, own_uuid: str) -> TomlFile:
    """Read the Project.toml of the package `name`, and refuse that of any other."""
    project = TomlFile.read(folder / "Project.toml", MEND)
    if project.data and project.data.get("uuid") != own_uuid:
        other = project.data.get("name", "a Julia project")
        other = f"a package with the UUID {project.data.get('uuid')}" if other == name else other
        raise InputError(f"{folder} holds {other}, not {name}.", "Choose another folder.")
    for table in ("deps", "compat"):
        if not isinstance(project.data.get(table, {}), dict):
            raise InputError(f"In {folder / 'Project.toml'}, {table} is not a table.", MEND)
    return project


def project_toml(
    project: TomlFile,
    name: str,
    version: str,
    base_line: str | None,
    cuda_jlls: Mapping[str, str | None],
    julia: str = OLDEST_JULIA,
) -> bytes:
    """Bring a Project.toml up to date. `base_line` is the Torch_jll that a split package needs.

    `cuda_jlls` has the bound on each of CUDA.jl's JLLs, and None for one that is needed no longer.
    """
    document: Any = tomlkit.parse(project.text)
    set_values(document, {"name": name, "uuid": jll_uuid(name), "version": version})
    set_loaders_needs(document, base_line, cuda_jlls, julia)
    return project.encode(tomlkit.dumps(document))


def set_loaders_needs(
    document: Any, base_line: str | None, cuda_jlls: Mapping[str, str | None], julia: str
) -> None:
    """Give a Project.toml the dependencies and the bounds of a loader."""
    for table in ("deps", "compat"):
        document.setdefault(table, {})
    deps, compat = document["deps"], document["compat"]
    needed, unneeded = (_BASE, _SUPPORT) if base_line else (_SUPPORT, _BASE)
    # What BinaryBuilder's code depended on, and ours does not.
    stale = r"JLLWrappers|\w+_jll" if "JLLWrappers" in deps else unneeded
    unwanted = [package for package in deps if re.fullmatch(stale, package)]
    for package in (*unwanted, *(jll for jll, bound in cuda_jlls.items() if not bound)):
        deps.pop(package, None)
        compat.pop(package, None)
    cuda_bounds = {jll: bound for jll, bound in cuda_jlls.items() if bound}
    set_values(deps, _STANDARD_LIBRARIES | {jll: jll_uuid(jll) for jll in (needed, *cuda_bounds)})
    bounds = dict.fromkeys(_STANDARD_LIBRARIES, STANDARD_BOUND) | {"julia": julia}
    if compat.get("julia") == OLDEST_JULIA:
        compat["julia"] = julia
    set_values(
        compat, {package: bound for package, bound in bounds.items() if package not in compat}
    )
    set_values(compat, {_BASE: f"={base_line}"} if base_line else cuda_bounds)


def set_values(table: Any, values: Mapping[str, str]) -> None:
    for key, value in values.items():
        if table.get(key) != value:
            table[key] = value
