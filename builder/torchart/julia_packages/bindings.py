"""The package of the Julia bindings, which depends on the JLL of its library."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from torchart.artifact.tarball import read_contents
from torchart.core.errors import InputError
from torchart.core.resources import LICENSE
from torchart.core.toml_file import TomlFile
from torchart.julia_packages.builds import Builds, PlatformBuild
from torchart.julia_packages.jll import jlls_beside
from torchart.julia_packages.jll_project import (
    MEND,
    STANDARD_BOUND,
    jll_uuid,
    name_of_package,
    read_project,
    set_values,
)
from torchart.julia_packages.jll_version import JllVersion, usual_line
from torchart.julia_packages.package import PackagePlan
from torchart.wrapper.interface import artifact_names, load_interface
from torchart.wrapper.julia.module import julia_module

_STANDARD_LIBRARIES = {
    "Libdl": "8f399da3-3557-5675-b5ff-fb832c97cbdb",
    "Serialization": "9e88b42a-f829-5b0c-bbe9-9e923198166b",
}
# Inside an artifact, the module finds the library beside itself.
_OWN_LIBRARY = re.compile(rb"^const _library = .*$", re.MULTILINE)


def package_name(api: str) -> str:
    return julia_module(load_interface(api))


def interface_of_bindings(folder: Path) -> str:
    """Tell the interface from the package in a folder or its name. It is torch_c_api otherwise."""
    name = name_of_package(folder)
    return next((api for api in artifact_names() if name == package_name(api)), "torch_c_api")


def module_of(build: PlatformBuild) -> bytes | None:
    """Return the Julia module in a build's tarball. A user's own wrapper has none."""
    tarball, member = build.parts[0].tarball, f"share/julia/{package_name(build.manifest.api)}.jl"
    return read_contents(tarball, keep=member).kept.get(member) if tarball else None


def plan_bindings(builds: Builds, folder: Path) -> PackagePlan:
    """Work out the package without writing it."""
    build = min(builds, key=lambda each: each.manifest.variant.cuda is not None)
    manifest, module = build.manifest, module_of(build)
    if module is None:
        raise InputError(
            f"{manifest.name} for {manifest.triple} has no Julia bindings.",
            "They come with the generated wrapper, so build without --wrapper.",
        )
    name, jll = package_name(manifest.api), f"{manifest.name}_jll"
    uuid = load_interface(manifest.api).bindings_uuid
    project, file = read_project(folder, name, uuid), f"src/{name}.jl"
    source = _OWN_LIBRARY.sub(f"using {jll}: lib{manifest.api} as _library".encode(), module, 1)

    line = _line_of_jll(folder, manifest.name, manifest.torch_version)
    current, number = JllVersion.read(project.data.get("version")), 0
    # A local package is never registered, so a rising +N would only churn the project's manifest.
    if current and current.line == line and build.parts[0].entry.downloads:
        is_same = (folder / file).is_file() and _lines(folder / file) == source.splitlines()
        number = (current.build or 0) + (not is_same)
    version = str(JllVersion(line, number))

    document: Any = tomlkit.parse(project.text)
    set_values(document, {"name": name, "uuid": uuid, "version": version})
    for table in ("deps", "compat"):
        document.setdefault(table, {})
    set_values(document["deps"], _STANDARD_LIBRARIES | {jll: jll_uuid(jll)})
    bounds = dict.fromkeys(_STANDARD_LIBRARIES, STANDARD_BOUND) | {"julia": "1.6"}
    set_values(document["compat"], bounds | dict(document["compat"]) | {jll: f"={line}"})
    files = {"Project.toml": project.encode(tomlkit.dumps(document)), file: source}
    if not (folder / "LICENSE").exists():
        files["LICENSE"] = LICENSE.read_bytes()
    return PackagePlan(folder, name, version, files, [], [])


def _lines(path: Path) -> list[bytes]:
    """Whatever line ends git has given the file."""
    return path.read_bytes().splitlines()


def _line_of_jll(folder: Path, artifact: str, release: str) -> str:
    """Return the JLL's usual X.Y.Z, unless the JLL beside `folder` has another for this release."""
    for beside, _ in jlls_beside(folder, f"{artifact}_jll", release):
        version = TomlFile.read(beside / "Project.toml", MEND).data.get("version")
        if known := JllVersion.read(version):
            return known.line
    return usual_line(artifact, release)
