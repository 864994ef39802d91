"""A user's Julia project: its files, and running Julia in it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.artifact.tarball import Tarball
from torchart.core.errors import InputError, ToolchainError
from torchart.core.files import as_text, expand_home, require_writable
from torchart.core.resources import JULIA
from torchart.core.toml_file import TomlFile
from torchart.host.context import Context
from torchart.host.julia import find_julia, julia_error
from torchart.host.process import Command, Outcome, run, started
from torchart.installing.record import PACKAGES

MEND = "Mend it. torchart has not changed the project."
PROJECT_NAMES = ("JuliaProject.toml", "Project.toml")
_QUIET = ("--startup-file=no", "--color=no")


def folder_of(given: str | Path | None) -> Path:
    """Return the given project or else, as Julia's `@.` does, the nearest one up to the home."""
    if given is not None:
        return Path(given)
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any((folder / name).is_file() for name in PROJECT_NAMES):
            return folder
        if folder == Path.home():
            break
    raise InputError(
        f"There is no Julia project in {Path.cwd()}, or above it.",
        "Name its folder, as in MyProject. To start a project here, give a dot.",
    )


@dataclass(frozen=True)
class JuliaProject:
    """The files of a Julia project, and the X.Y of the Julia that runs it.

    Neither file need exist yet. In a workspace, the manifest lies in a folder above.
    """

    julia: str
    project_file: Path
    manifest_file: Path
    series: str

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
        folder = _as_julia_sees(expand_home(path.parent if path.name in PROJECT_NAMES else path))
        require_writable(folder, "--project", is_folder=True)
        present = (folder / name for name in PROJECT_NAMES if (folder / name).is_file())
        project_file = next(present, folder / "Project.toml")
        TomlFile.read(project_file, MEND)
        julia = find_julia()
        command: Command = [julia, *_QUIET, JULIA / "scripts/find_manifest.jl", project_file]
        outcome = run(command, context, _environment(context, is_in_project=False))
        *_, series, manifest = _output_of(outcome, f"Reading {folder}").splitlines()
        for file in (project_file, Path(manifest)):
            require_writable(file, "--project", is_folder=False)
        project = cls(julia, project_file, Path(manifest), series)
        entries = project.entries
        if lost := {name for each in entries.values() for name in each.get("deps", ())} - {
            *entries
        }:
            raise InputError(
                f"{manifest} is not whole: it has no entry for {min(lost)}.",
                "Restore it from your version control, or delete it to have it resolved anew.",
            )
        return project

    @property
    def project(self) -> dict[str, Any]:
        return TomlFile.read(self.project_file, MEND).data

    @property
    def entries(self) -> dict[str, Any]:
        """The manifest's entry for each package, by name."""
        manifest = TomlFile.read(self.manifest_file, MEND).data
        # Julia 1.6 has the packages at the top.
        listed = manifest.get("deps", {}) if "manifest_format" in manifest else manifest
        return {name: each[0] for name, each in listed.items() if each and isinstance(each, list)}

    def depends_on(self, name: str) -> bool:
        return name in self.project.get("deps", {})

    def path_of(self, name: str) -> Path | None:
        """Return the folder of a package that the manifest has by its path."""
        path = self.entries.get(name, {}).get("path")
        return None if path is None else self._beside_manifest(path).resolve()

    def _beside_manifest(self, path: str) -> Path:
        return Path(os.path.normpath(self.manifest_file.parent / path))

    @property
    def other_members(self) -> list[Path]:
        """The folders of the projects that share its manifest, as those of a workspace do."""
        members = [self.manifest_file.parent]
        for folder in members:
            inner = project_in(folder).get("workspace", {}).get("projects", ())
            members += {Path(os.path.normpath(folder / each)) for each in inner} - {*members}
        return [folder for folder in members if folder != self.folder]

    @property
    def packages_folder(self) -> Path:
        """A manifest has a package only once, so a workspace's members share the first one's."""
        path = self.entries.get("Torch_jll", {}).get("path")
        shared = self._beside_manifest(path).parent if path else None
        others = [member / PACKAGES for member in self.other_members]
        return shared if shared and shared in others else self.folder / PACKAGES

    def is_resolved_with(self, packages: Mapping[Path, Mapping[str, Any]]) -> bool:
        """Tell whether the manifest has all dependencies, and these packages as they now are."""
        entries, deps = self.entries, self.project.get("deps", {})
        return deps.keys() <= entries.keys() and all(
            package["name"] in deps
            and self.path_of(package["name"]) == folder.resolve()
            and entries[package["name"]].get("version") == package["version"]
            and {*entries[package["name"]].get("deps", ()), *package.get("weakdeps", ())}
            >= {*package["deps"]}
            for folder, package in packages.items()
        )

    def manifest_warnings(self) -> Iterator[str]:
        stated = str(TomlFile.read(self.manifest_file, MEND).data.get("julia_version", ""))
        series = ".".join(stated.split(".")[:2]) or ("1.6" if self.entries else self.series)
        if series != self.series:
            yield (
                f"{self.manifest_file} is from Julia {series}, and this is {self.series}. "
                "Name that Julia in the variable JULIA, or run `Pkg.resolve()` with this one first."
            )
        for other in sorted(self.manifest_file.parent.glob("*Manifest*.toml")):
            if other != self.manifest_file and not other.name.startswith("."):
                yield (
                    f"Julia {self.series} does not use {other}, so that is left as it is. "
                    "Run this command again with the Julia that uses it."
                )

    def lacking(self, tarballs: Sequence[Tarball], context: Context) -> dict[Path, Tarball]:
        """Return the tarballs that are in no depot, each by the folder that it belongs in."""
        words: Command = [JULIA / "scripts/find_artifacts.jl", *(t.tree_hash for t in tarballs)]
        found = self.run(words, "Finding the artifacts", context, is_in_project=False)
        folders = map(Path, found.splitlines()[-len(tarballs) :])
        return {
            path: each for path, each in zip(folders, tarballs, strict=True) if not path.is_dir()
        }

    def load(self, names: Sequence[str], bound_in: Sequence[Path], context: Context) -> None:
        """Load packages, and tell Pkg which Artifacts.toml files keep artifacts in use."""
        script = JULIA / "scripts/note_artifacts.jl"
        noting: Command = [self.julia, *_QUIET, "-O0", "--compile=min", script, *bound_in]
        with started(noting, context, _environment(context, is_in_project=False)) as outcome:
            # The last needs the others, so Julia compiles them all in one go.
            self.run(["-e", f"using {', '.join(reversed(names))}"], "Loading the packages", context)
        _output_of(outcome.result(), "Noting the artifacts")

    def run(self, words: Command, task: str, context: Context, is_in_project: bool = True) -> str:
        own = [f"--project={self.project_file}"] if is_in_project else []
        environment = _environment(context, is_in_project)
        return _output_of(run([self.julia, *_QUIET, *own, *words], context, environment), task)


def _as_julia_sees(given: Path) -> Path:
    """Julia takes a package's `../Foo` from the link to a project, if that is how it came."""
    folder = Path(os.path.abspath(given))  # noqa: PTH100
    files = (*folder.glob("*Manifest*.toml"), *folder.glob("*Project.toml"))
    texts = (as_text(file.read_bytes()) for file in files if file.is_file())
    paths = [path for text in texts for path in re.findall(r'\bpath = "(\.\.[^"]*)"', text)]
    is_by_link = paths and all(Path(os.path.normpath(folder / path)).exists() for path in paths)
    return folder if is_by_link else folder.resolve()


def project_in(folder: Path) -> dict[str, Any]:
    present = (folder / name for name in PROJECT_NAMES if (folder / name).is_file())
    return TomlFile.read(next(present, folder / "Project.toml"), MEND).data


def _environment(context: Context, is_in_project: bool) -> dict[str, str]:
    """In the project, Julia sees what it will see for the user: the default environment too."""
    environment = {name: value for name, value in os.environ.items() if name != "JULIA_PROJECT"}
    users = environment.get("JULIA_LOAD_PATH", "")
    environment |= {
        # An empty entry stands for Julia's default path.
        "JULIA_LOAD_PATH": os.pathsep.join(["@", users]) if is_in_project else "@stdlib",
        "JULIA_PKG_PRECOMPILE_AUTO": "0",
        "JULIA_IMAGE_THREADS": str(context.jobs),
    }
    return environment | ({"JULIA_PKG_OFFLINE": "true"} if context.offline else {})


def _output_of(outcome: Outcome, task: str) -> str:
    if outcome.status != 0:
        raise ToolchainError(
            f"{task} failed in Julia:\n{julia_error(outcome)}",
            "The project is as it was. Run with --verbose to see the whole output.",
            outcome.output,
        )
    return outcome.output
