"""A user's Julia project, which only Julia's own Pkg resolves."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from torchart.artifact.tarball import Tarball
from torchart.core.errors import InputError, ToolchainError
from torchart.core.files import expand_home, require_writable, write_atomically
from torchart.core.resources import JULIA
from torchart.core.toml_file import TomlFile
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.host.julia import find_julia, julia_error
from torchart.host.process import Command, run, started

_MEND = "Mend it. torchart has not changed the project."
_PROJECT_NAMES = ("JuliaProject.toml", "Project.toml")
_OWN_PATH = ("@", "@stdlib")
_QUIET = ("--startup-file=no", "--color=no")


@dataclass(frozen=True)
class JuliaProject:
    """The files of a Julia project.

    Neither file need exist yet. In a workspace, the manifest lies in a folder above.
    """

    julia: str
    project_file: Path
    manifest_file: Path

    @property
    def folder(self) -> Path:
        return self.project_file.parent

    @classmethod
    def open(cls, path: Path, context: Context) -> "JuliaProject":
        """Find a project's files, and refuse now what would stop Pkg after a long build."""
        if str(path).startswith("@"):
            raise InputError(
                f"--project {path} is a name of Julia's, not a folder.",
                "Give the folder, such as . or ~/.julia/environments/v1.10.",
            )
        folder = expand_home(path.parent if path.name in _PROJECT_NAMES else path).resolve()
        require_writable(folder, "--project", is_folder=True)
        present = (folder / name for name in _PROJECT_NAMES if (folder / name).is_file())
        project_file = next(present, folder / "Project.toml")
        TomlFile.read(project_file, _MEND)
        julia = find_julia()
        command: Command = [JULIA / "scripts/find_manifest.jl", project_file]
        manifest = _run_julia(julia, command, f"Reading {folder}", context).splitlines()[-1]
        for file in (project_file, Path(manifest)):
            require_writable(file, "--project", is_folder=False)
        return cls(julia, project_file, Path(manifest))

    def install_artifacts(
        self, tarballs: Sequence[Tarball], bound_in: Sequence[Path], context: Context
    ) -> None:
        """Unpack tarballs into Julia's depot, and tell it which Artifacts.toml files use them."""
        rows = [(each.tree_hash, each.path.resolve().as_uri(), each.sha256) for each in tarballs]
        script, words = (
            JULIA / "scripts/unpack.jl",
            (word for row in rows for word in row),
        )
        _run_julia(
            self.julia, [script, *bound_in, "tarballs", *words], "Unpacking the artifacts", context
        )

    def develop(self, packages: Mapping[str, str], context: Context) -> None:
        """Add packages, given by name with their relative paths, and leave all else as it is."""
        before = TomlFile.read(self.project_file, _MEND)
        with context.cache.workspace() as scratch:
            script = JULIA / "scripts/develop.jl"
            command: Command = [script, self.project_file, scratch, *packages.values()]
            _run_julia(self.julia, command, "Adding the packages", context)
        # Pkg writes the file anew, without its comments.
        after = TomlFile.read(self.project_file, _MEND).data
        document: Any = tomlkit.parse(before.text)
        for table in ("deps", "sources"):
            for name in packages:
                value = after.get(table, {}).get(name)
                if value is not None and value != before.data.get(table, {}).get(name):
                    document.setdefault(table, {})
                    document[table][name] = _inline(value)
        write_atomically(self.project_file.resolve(), before.encode(tomlkit.dumps(document)))

    def has(self, name: str, version: str, path: str) -> bool:
        """Tell whether the project depends on this version of a package, at this relative path."""
        return self.depends_on(name) and any(
            entry.get("version") == version
            and (self.manifest_file.parent / entry.get("path", "")).resolve() == self.folder / path
            for entry in self._entries(name)
        )

    def depends_on(self, name: str) -> bool:
        return name in TomlFile.read(self.project_file, _MEND).data.get("deps", {})

    def version_of(self, name: str) -> str | None:
        """Return the version of a package in the manifest, if that has it."""
        return next((str(e["version"]) for e in self._entries(name) if "version" in e), None)

    def cuda_toolkit(self, context: Context) -> Variant | None:
        """Ask CUDA_Runtime_jll for its choice, which is CPU for none. None if it cannot tell."""
        command: Command = [
            f"--project={self.project_file}",
            JULIA / "scripts/find_toolkit.jl",
        ]
        try:
            output = _run_julia(self.julia, command, "Asking CUDA_Runtime_jll", context, _OWN_PATH)
            return Variant.parse(output.splitlines()[-1])
        except (ToolchainError, InputError):
            return None

    @contextmanager
    def compiling(self, folders: Sequence[Path], context: Context) -> Iterator[None]:
        """Compile packages beside the block, if there is a core to spare.

        Pkg need not know them yet. A failure does no harm, as `load` compiles whatever is left.
        """
        if context.jobs == 1 or not folders:
            yield
            return
        script, names = JULIA / "scripts/compile.jl", (folder.name for folder in folders)
        command: Command = [self.julia, *_QUIET, f"--project={self.project_file}", script, *names]
        environment = _environment(context, (str(folders[0].parent), *_OWN_PATH))
        with started(command, context, {"JULIA_IMAGE_THREADS": "2"} | environment):
            yield

    def load(self, names: Sequence[str], context: Context) -> None:
        command = [f"--project={self.project_file}", "-e", f"using {', '.join(names)}"]
        _run_julia(self.julia, command, "Loading the packages", context, _OWN_PATH)

    def _entries(self, name: str) -> Any:
        manifest = TomlFile.read(self.manifest_file, _MEND).data
        # Julia 1.6 has the packages at the top.
        return manifest.get("deps", manifest).get(name, [])


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _environment(context: Context, load_path: Sequence[str]) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "JULIA_PROJECT"}
    environment |= {"JULIA_LOAD_PATH": os.pathsep.join(load_path), "JULIA_PKG_PRECOMPILE_AUTO": "0"}
    return environment | ({"JULIA_PKG_OFFLINE": "true"} if context.offline else {})


def _run_julia(
    julia: str, words: Command, task: str, context: Context, load_path: Sequence[str] = ("@stdlib",)
) -> str:
    outcome = run([julia, *_QUIET, *words], context, _environment(context, load_path))
    if outcome.status != 0:
        raise ToolchainError(
            f"{task} failed in Julia:\n{julia_error(outcome)}",
            "The project is as it was. Run with --verbose to see the whole output.",
        )
    return outcome.output
