"""The Julia bindings as a package."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from torchart.artifact.tarball import read_contents
from torchart.core.errors import InputError
from torchart.core.files import as_text, read_text
from torchart.core.resources import LICENSE
from torchart.core.toml_file import TomlFile
from torchart.julia_packages.bindings_version import next_version
from torchart.julia_packages.builds import Builds, PlatformBuild
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll_project import (
    MEND,
    STANDARD_BOUND,
    jll_uuid,
    name_of_package,
    read_project,
    set_values,
)
from torchart.julia_packages.jll_version import JllVersion, usual_line
from torchart.julia_packages.loader_record import jlls_beside, read_record
from torchart.julia_packages.package import PackagePlan
from torchart.wrapper.interface import artifact_names, load_interface
from torchart.wrapper.julia.module import julia_module, library_import, module_file

# Until torchart 0.2.0 the bindings were one file, with these dependencies and this line.
_SINGLE_FILE_PROJECT = {
    "deps": {
        "Libdl": "8f399da3-3557-5675-b5ff-fb832c97cbdb",
        "Serialization": "9e88b42a-f829-5b0c-bbe9-9e923198166b",
    },
    "compat": {"Libdl": STANDARD_BOUND, "Serialization": STANDARD_BOUND, "julia": "1.6"},
}
_SINGLE_FILE_LIBRARY = re.compile(rb"^const _library = .*$", re.MULTILINE)
_BODY, _TESTS = "src/bindings.jl", "test/runtests.jl"
_INCLUDE = re.compile(r'include\("((?:\w+/)?\w+\.jl)"\)')
_DROPPED_SOURCES = {"mirrors.jl"}


def package_name(api: str) -> str:
    return julia_module(load_interface(api))


def interface_of_bindings(folder: Path) -> str:
    """Tell the interface from the package in a folder or its name. It is torch_c_api otherwise."""
    name = name_of_package(folder)
    return next((api for api in artifact_names() if name == package_name(api)), "torch_c_api")


def sources_of(build: PlatformBuild, provider: str | None = None) -> dict[str, bytes]:
    """Return the package's files from a build's tarball. A user's own wrapper has none.

    The library comes from the module `provider`, which by default is the build's JLL.
    """
    manifest, tarball = build.manifest, build.parts[0].tarball
    name, provider = package_name(manifest.api), provider or f"{manifest.name}_jll"
    kept = dict(read_contents(tarball, keep=f"share/*/{name}[./]*").kept) if tarball else {}
    module = kept.pop(f"share/julia/{name}.jl", None)
    if module is None:
        return {}
    if kept:
        module = module_file(load_interface(manifest.api), manifest.torch_version, provider)
    else:
        line = library_import(provider, manifest.api)
        module = _SINGLE_FILE_LIBRARY.sub(line.encode(), module, 1)
    files = {file.removeprefix(f"share/torchart/{name}/"): text for file, text in kept.items()}
    return files | {f"src/{name}.jl": module}


@dataclass(frozen=True)
class Bindings:
    """The bindings as the package in a folder is to have them, wherever its library comes from.

    `document` is its Project.toml, with all that the bindings need and no new version yet.
    """

    name: str
    uuid: str
    project: TomlFile
    document: Any
    files: dict[str, bytes]
    warnings: list[str]

    @classmethod
    def read(cls, builds: Builds, folder: Path, provider: str | None = None) -> "Bindings":
        build = min(builds, key=lambda each: each.manifest.variant.cuda is not None)
        manifest, files = build.manifest, sources_of(build, provider)
        if not files:
            raise InputError(
                f"{manifest.name} for {manifest.triple} has no Julia bindings.",
                "They come with the generated wrapper, so build without --wrapper.",
            )
        name, named = package_name(manifest.api), name_of_package(folder)
        if named != name and named in map(package_name, artifact_names()):
            raise InputError(
                f"{folder} is for {named}, but the {manifest.name} that is built has {name}.",
                f"Name the folder {name}, or build with --split to have both.",
            )
        uuid = load_interface(manifest.api).bindings_uuid
        project, warnings = read_project(folder, name, uuid), []
        shipped = files.pop("Project.toml", None)
        tables: Any = tomlkit.parse(shipped).unwrap() if shipped else _SINGLE_FILE_PROJECT
        if _TESTS in files and _has_own_tests(folder / _TESTS, files[_TESTS]):
            files = {file: text for file, text in files.items() if not file.startswith("test/")}
            warnings.append(
                f"{folder / 'test'} has tests of your own, so it does not get torchart's."
            )
        document: Any = tomlkit.parse(project.text)
        set_values(document, {"name": name, "uuid": uuid})
        document.setdefault("version", "")
        for table, values in tables.items():
            if isinstance(values, dict):
                where = f"{table} in {folder / 'Project.toml'}"
                _add_to(document.setdefault(table, {}), values, where)
        return cls(name, uuid, project, document, files, warnings)

    @property
    def current(self) -> JllVersion | None:
        return JllVersion.read(self.project.data.get("version"))

    def plan(self, folder: Path, version: str, more: Mapping[str, bytes]) -> PackagePlan:
        set_values(self.document, {"version": version})
        project = self.project.encode(tomlkit.dumps(self.document))
        files = {"Project.toml": project, **self.files, **more}
        stale = _moved_sources(folder, files)
        return PackagePlan(folder, self.name, version, files, stale, self.warnings)


def plan_bindings(builds: Builds, folder: Path, asked: str | None = None) -> PackagePlan:
    """Work out the package over a JLL. `asked` is what --package-version gives."""
    bindings, manifest = Bindings.read(builds, folder), builds[0].manifest
    if read_record(folder):
        raise InputError(
            f"{folder} holds the standalone {bindings.name}.",
            "Give --standalone, or choose another folder.",
        )
    jll, line = f"{manifest.name}_jll", _line_of_jll(folder, manifest.name, manifest.torch_version)
    if builds[0].parts[0].entry.downloads:
        bound = Released(folder).toml("Project.toml").get("compat", {}).get(jll)
        is_breaking = bound != f"={line}"
        version = next_version(folder, bindings.files, is_breaking, bindings.current, asked, line)
    else:
        # A local package is never registered, so a rising version would only churn the manifest.
        version = str(JllVersion(line))
    set_values(bindings.document["deps"], {jll: jll_uuid(jll)})
    set_values(bindings.document["compat"], {jll: f"={line}"})
    starters = {} if (folder / "LICENSE").exists() else {"LICENSE": LICENSE.read_bytes()}
    return bindings.plan(folder, version, starters)


def _moved_sources(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Return our sources that the package has at earlier places. A maintainer's own stay."""
    if not (folder / _BODY).exists():
        return []
    ours = {Path(file).name for file in files} | _DROPPED_SOURCES
    included = (f"src/{file}" for file in _INCLUDE.findall(read_text(folder / _BODY)))
    return [
        file
        for file in included
        if file not in files and Path(file).name in ours and (folder / file).exists()
    ]


def _add_to(table: Any, values: Mapping[str, Any], where: str) -> None:
    """Add what a table lacks, and keep what a maintainer has put there."""
    if not isinstance(table, dict):
        raise InputError(f"{where} is not a table.", MEND)
    for key, value in values.items():
        if key not in table:
            table[key] = value
        elif isinstance(value, list):
            table[key].extend(item for item in value if item not in table[key])


def _has_own_tests(path: Path, ours: bytes) -> bool:
    return path.exists() and read_text(path).splitlines()[:1] != as_text(ours).splitlines()[:1]


def _line_of_jll(folder: Path, artifact: str, release: str) -> str:
    """Return the JLL's usual X.Y.Z, unless the JLL beside `folder` has another for this release."""
    for beside, _ in jlls_beside(folder, f"{artifact}_jll", release):
        version = TomlFile.read(beside / "Project.toml", MEND).data.get("version")
        if known := JllVersion.read(version):
            return known.line
    return usual_line(artifact, release)
