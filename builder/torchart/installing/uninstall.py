"""Taking out of a project what `install` has put in, and nothing else."""

import re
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
from torchart.installing.julia_project import MEND, JuliaProject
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
    with context.cache.lock(f"project {project.folder}"):
        record = InstallRecord.read(folder)
        present = [file.relative_to(folder).as_posix() for file in files_below(folder)]
        if record is None:
            own, record = [*filter(_UNRECORDED.fullmatch, present)], InstallRecord()
        else:
            own = [n for n in present if n in record.files and not record.is_edited(folder, n)]
            own.append(RECORD)
        names = [name for name in _NAMES if project.path_of(name) == (folder / name).resolve()]
        changes = _without(project, names, record, context) if names else {}
        # The project lets go of the packages before they are removed.
        change({**changes, **dict.fromkeys(folder / name for name in own)})
        for emptied in (folder, *([project.folder] if record.earlier_tables is None else [])):
            with suppress(OSError):
                emptied.rmdir()
    return Removal(project.folder, names, sorted({*present} - {*own}), bool(names or own))


def _without(
    project: JuliaProject, names: list[str], record: InstallRecord, context: Context
) -> dict[Path, bytes | None]:
    """Return the project's file and its manifest, less these packages."""
    users = [
        name
        for name, entry in project.entries.items()
        if name not in names and project.path_of(name) != project.folder.resolve()
        if {*entry.get("deps", ())} & {*names}
    ]
    if users:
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
    if not text.strip() and record.earlier_tables is None:
        is_own = project.manifest_file.parent == project.folder
        return dict.fromkeys([project.project_file, *[project.manifest_file] * is_own])
    # A table that `install` added came with an empty line before it.
    text = text.rstrip("\r\n") + ("\r\n" if "\r\n" in text else "\n") * bool(text.strip())
    direct = [name for name in names if project.depends_on(name)]
    manifest = manifest_without(project, direct, context) if direct else {}
    return {project.project_file: before.encode(text), **manifest}
