"""Having Pkg add or remove packages in a copy of a project, to learn what its files are to be."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

import tomlkit

from torchart.core.errors import ToolchainError
from torchart.core.files import write_atomically
from torchart.core.resources import JULIA
from torchart.core.toml_file import TomlFile
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.installing.julia_project import MEND, PROJECT_NAMES, JuliaProject, project_in
from torchart.libraries.nvidia.jlls import CUDNN_JLL, RUNTIME_JLL

_PREFERENCES = ("JuliaLocalPreferences.toml", "LocalPreferences.toml")
# That of the registry which develop.jl makes for itself.
_SCRATCH_REGISTRY = str(UUID(int=1))


def with_packages(
    project: JuliaProject, packages: Mapping[Path, bytes], context: Context
) -> dict[Path, bytes | None]:
    """Return the manifest and the project with these packages, given by folder and Project.toml."""
    paths = [Path(os.path.relpath(folder, project.folder)).as_posix() for folder in packages]
    manifest, after = _run_pkg(project, "develop", paths, packages, context)
    before = TomlFile.read(project.project_file, MEND)
    # Pkg writes the file anew, without its comments.
    document: Any = tomlkit.parse(before.text)
    for table in ("deps", "sources"):
        for name in (folder.name for folder in packages):
            value = after.get(table, {}).get(name)
            if value is not None and value != before.data.get(table, {}).get(name):
                document.setdefault(table, {})
                document[table][name] = _inline(value)
    return {**manifest, project.project_file: before.encode(tomlkit.dumps(document))}


def manifest_without(
    project: JuliaProject, names: Collection[str], context: Context
) -> dict[Path, bytes | None]:
    return _run_pkg(project, "rm", names, {}, context)[0]


def _run_pkg(
    project: JuliaProject,
    action: str,
    words: Collection[str],
    packages: Mapping[Path, bytes],
    context: Context,
) -> tuple[dict[Path, bytes | None], dict[str, Any]]:
    """The copy has each folder at its relative place, so that Pkg writes the right paths."""
    folders = {*_reachable_folders(project), *packages}
    top = Path(os.path.commonpath(folders))
    with context.cache.workspace() as scratch:

        def copy_of(path: Path) -> Path:
            return scratch / "copy" / path.relative_to(top)

        originals = [
            folder / name for folder in folders for name in (*PROJECT_NAMES, *_PREFERENCES)
        ]
        for file in filter(Path.is_file, (*originals, project.manifest_file)):
            copy_of(file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy_of(file))
        for folder, content in packages.items():
            write_atomically(copy_of(folder) / "Project.toml", content)
        for folder in map(copy_of, folders):
            if name := project_in(folder).get("name"):
                write_atomically(folder / f"src/{name}.jl", b"")
        script = JULIA / "scripts/develop.jl"
        # Compiling would take longer than the script runs, unless that has downloads to check.
        modes = ["-O0", *([] if _may_download(project, packages) else ["--compile=min"])]
        command: Command = [*modes, script, action, copy_of(project.project_file), scratch]
        try:
            task = "Adding the packages" if packages else "Removing the packages"
            output = project.run([*command, *words], task, context, is_in_project=False)
        except ToolchainError as error:
            message = error.message.replace(str(copy_of(top)), str(top))
            causes = [each for each in project.manifest_warnings() if "is from Julia" in each]
            raise ToolchainError(message, "\n".join([*causes, error.remedy])) from error
        name = output.splitlines()[-1]
        manifest = _without_scratch_registry(copy_of(project.manifest_file).with_name(name))
        after = TomlFile.read(copy_of(project.project_file), MEND).data
        return {project.manifest_file.with_name(name): manifest}, after


def _may_download(project: JuliaProject, packages: Mapping[Path, bytes]) -> bool:
    needed = {name for text in packages.values() for name in tomlkit.parse(text).get("deps", ())}
    own = {folder.name for folder in packages}
    return bool(
        project.other_members
        or {*project.project.get("deps", ())} - own
        or needed & {RUNTIME_JLL, CUDNN_JLL}
    )


def _reachable_folders(project: JuliaProject) -> set[Path]:
    """Return the project's folder, and all to which Pkg follows a relative path."""
    root = project.manifest_file.parent
    paths = (entry["path"] for entry in project.entries.values() if "path" in entry)
    waiting, found = [project.folder, root, *_relative(root, paths)], set()
    while waiting:
        if (folder := waiting.pop()) not in found:
            found.add(folder)
            own = project_in(folder)
            sources = (each["path"] for each in own.get("sources", {}).values() if "path" in each)
            waiting += _relative(folder, (*sources, *own.get("workspace", {}).get("projects", ())))
    return found


def _relative(folder: Path, paths: Any) -> Iterator[Path]:
    return (Path(os.path.normpath(folder / path)) for path in paths if not Path(path).is_absolute())


def _without_scratch_registry(manifest: Path) -> bytes:
    """From Julia 1.13 on, a manifest lists the registries that Pkg has used."""
    content = manifest.read_bytes()
    if _SCRATCH_REGISTRY.encode() not in content:
        return content
    document: Any = tomlkit.parse(content)
    registries = document.get("registries", {})
    for name in [name for name in registries if registries[name].get("uuid") == _SCRATCH_REGISTRY]:
        del registries[name]
        for entry in (each for entries in document.get("deps", {}).values() for each in entries):
            if entry.get("registries") in (name, [name]):
                del entry["registries"]
    if not registries:
        document.pop("registries", None)
    return tomlkit.dumps(document).encode()


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table
