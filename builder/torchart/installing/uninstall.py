"""Taking out of a project what `install` has put in, and nothing else."""

import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from torchart.core.changes import change
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.core.toml_file import TomlFile
from torchart.host.context import Context
from torchart.installing.julia_project import MEND, JuliaProject, project_in
from torchart.installing.record import PACKAGES, RECORD, InstallRecord
from torchart.installing.resolving import manifest_without

_NAMES = ("Torch_jll", "TorchCAPI_jll", "LibTorchCApi")
# What torchart 0.2.0 wrote, which kept no record.
_UNRECORDED = re.compile(
    rf"({'|'.join(_NAMES)})/((Project|Artifacts)\.toml|README\.md|LICENSE|\.gitignore"
    r"|\.pkg/select_artifacts\.jl|src/(builds\.toml|(\1|names|builds|driver|selection|cuda_report"
    r"|cuda_jlls|artifacts|products|other_libtorch|loading|loading_split)\.jl))"
)


@dataclass(frozen=True)
class Removal:
    """The packages that a project has lost, and the user's files that stay in their folder."""

    project: Path
    packages: list[str]
    kept: list[str]
    changed: bool


def uninstall(path: Path, context: Context) -> Removal:
    project = JuliaProject.open(path, context)
    folder = project.folder / PACKAGES
    if not project.project_file.exists() and not folder.exists():
        raise InputError(f"{project.folder} is no Julia project.", "Check --project.")
    with context.cache.lock(f"project {project.manifest_file.parent.resolve()}"):
        record, home = InstallRecord.read(folder) or InstallRecord(), project.packages_folder
        names = [name for name in _NAMES if project.path_of(name) == (home / name).resolve()]
        users = [
            each
            for each in project.other_members
            if project_in(each).get("deps", {}).keys() & names
        ]
        changes = _without(project, names, record, context, bool(users)) if names else {}
        if users:
            context.progress.notice(f"The packages stay in {home}, as {users[0]} uses them.")
            names = [name for name in names if project.depends_on(name)]
        leaving = {folder, home} - ({home} if users else set())
        own = [path for each in leaving for path in _own_files(each)]
        for each in leaving:
            _copy_if_unrecorded(each, context)
        # The project lets go of the packages before they are removed.
        change({**changes, **dict.fromkeys(own)})
        for emptied in (*leaving, *([project.folder] if record.earlier_tables is None else [])):
            with suppress(OSError):
                emptied.rmdir()
    kept = [file.relative_to(each).as_posix() for each in leaving for file in files_below(each)]
    return Removal(project.folder, names, sorted(kept), bool(names or own))


def _copy_if_unrecorded(folder: Path, context: Context) -> None:
    """With no record, any file may have the user's edits."""
    if InstallRecord.read(folder) is None and _own_files(folder):
        copy = tempfile.mkdtemp(prefix="uninstalled-", dir=context.cache.folder("logs"))
        shutil.copytree(folder, copy, symlinks=True, dirs_exist_ok=True)
        context.progress.notice(f"In case you have edited the packages, a copy is in {copy}.")


def _own_files(folder: Path) -> list[Path]:
    record = InstallRecord.read(folder)
    present = [file.relative_to(folder).as_posix() for file in files_below(folder)]
    if record is None:
        return [folder / name for name in present if _UNRECORDED.fullmatch(name)]
    own = (name for name in present if name in record.files and not record.is_edited(folder, name))
    return [folder / name for name in (*own, RECORD)]


def _without(
    project: JuliaProject,
    names: list[str],
    record: InstallRecord,
    context: Context,
    is_shared: bool,
) -> dict[Path, bytes | None]:
    """Return the project's file and its manifest, less these packages."""
    users = [
        name
        for name, entry in project.entries.items()
        if name not in names and project.path_of(name) != project.folder.resolve()
        if {*entry.get("deps", ())} & {*names}
    ]
    if users and not is_shared:
        jlls = " ".join(name for name in names if name.endswith("_jll"))
        raise InputError(
            f"{', '.join(users)} in the project would be left without {', '.join(names)}.",
            f"First remove that, or run `pkg> free {jlls}` to take the registered packages.",
        )
    for warning in project.manifest_warnings():
        context.progress.warn(warning)
    before = TomlFile.read(project.project_file, MEND)
    document: Any = tomlkit.parse(before.text)
    if earlier := [name for name in names if name in record.earlier_deps]:
        context.progress.warn(
            f"The project had {', '.join(earlier)} before, and keeps that among its dependencies. "
            "Run `Pkg.resolve()` to take it from your registry."
        )
    for table in ("deps", "sources", "compat"):
        for name in names:
            if name not in earlier or table == "sources":
                document.get(table, {}).pop(name, None)
        is_ours = table != "compat" and table not in (record.earlier_tables or ())
        if is_ours and table in document and not document[table]:
            del document[table]
    text = tomlkit.dumps(document)
    if not text.strip() and record.earlier_tables is None and not project.other_members:
        return dict.fromkeys([project.project_file, project.manifest_file])
    # A table that `install` added came with an empty line before it.
    text = text.rstrip("\r\n") + ("\r\n" if "\r\n" in text else "\n") * bool(text.strip())
    direct = [name for name in names if project.depends_on(name)]
    manifest = manifest_without(project, direct, context) if direct else {}
    return {project.project_file: before.encode(text), **manifest}
