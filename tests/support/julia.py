"""Real Julia with a depot of its own, and small packages for it."""

import os
import subprocess
from pathlib import Path
from uuid import UUID

import pytest
import tomlkit

from support.tools import interpreting_julia, julia, run
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.julia_packages.jll_project import jll_uuid

SERIES = ("1.6", "1.10", "1.12")


def on_each_julia(usual):
    """Every run takes the usual series, if there is one, and the sweep the others."""
    marks = {series: () if series == usual else pytest.mark.sweep for series in SERIES}
    return pytest.mark.parametrize("series", [pytest.param(s, marks=marks[s]) for s in SERIES])


class Julia:
    """Runs in the project `project` of the current folder. It can reach no registry.

    Unless it `compiles`, it interprets, which halves the time of a test that computes little.
    """

    def __init__(self, series, depot="depot", compiles=False):
        self.series, self.depot = series, Path(depot).absolute()
        self.program = julia(series) if compiles else interpreting_julia(series)
        # Julia's own compiled code, but not the user's depot and its registries.
        bundled = Path(julia(series)).resolve().parents[1] / "share/julia"
        self.variables = {
            "JULIA": self.program,
            "JULIA_DEPOT_PATH": f"{self.depot}{os.pathsep}{bundled}",
            "JULIA_PKG_SERVER": "",
            "JULIA_PKG_PRECOMPILE_AUTO": "0",
        }

    def run(self, script, *arguments, options=(), project="project", fails=False, **variables):
        words = [self.program, "--startup-file=no", f"--project={project}", *options, "-e", script]
        done = subprocess.run(
            [*map(str, words), *map(str, arguments)],
            env=os.environ | self.variables | {k: str(v) for k, v in variables.items()},
            capture_output=True,
            text=True,
            check=False,
        )
        # A signal, such as that of an abort, is never the failure that a test expects.
        assert done.returncode == int(fails), done.stdout + done.stderr
        return done

    def pkg(self, script, *arguments, **options):
        """With an empty registry, if there is no other, so that Pkg does not look for General."""
        if not any(self.depot.glob("registries/[!.]*")):
            (self.depot / "registries/Empty").mkdir(parents=True)
            index = {"name": "Empty", "uuid": str(UUID(int=9)), "repo": "", "packages": {}}
            (self.depot / "registries/Empty/Registry.toml").write_text(tomlkit.dumps(index))
        start = "using Pkg; Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true"
        return self.run(f"{start}\n{script}", *arguments, options=["-O0"], **options)

    def add_as_a_newcomer(self, address, **options):
        """With no registry at all, and no other program."""
        script = """using Pkg
            empty!((VERSION < v"1.7" ? Pkg.Types : Pkg.Registry).DEFAULT_REGISTRIES)
            Pkg.add(url=ARGS[1], rev=isempty(ARGS[2]) ? nothing : ARGS[2])"""
        # Before 1.12, the `pkg>` prompt takes a port for a folder.
        url, _, branch = address.partition("#")
        return self.run(script, url, branch, options=["-O0"], PATH="", **options)

    def develop_packages_in(self, folder, project="project"):
        # Without the project's folder, Pkg 1.10 misses weak dependencies behind a relative path.
        Path(project).mkdir(parents=True, exist_ok=True)
        script = "Pkg.develop([PackageSpec(path=p) for p in readdir(ARGS[1]; join=true)])"
        self.pkg(script, folder, project=project)

    def see_packages_in(self, folder):
        """Quicker than Pkg, for the tests that are not about it."""
        self.variables["JULIA_LOAD_PATH"] = os.pathsep.join(
            ["@", str(Path(folder).absolute()), "@stdlib"]
        )
        self.prefer()
        return self

    def prefer(self, package="Torch_jll", **preferences):
        Path("project").mkdir(exist_ok=True)
        # Julia 1.6 does not look in extras, and later ones want a manifest for deps.
        section = "deps" if self.series == "1.6" else "extras"
        Path("project/Project.toml").write_text(f'[{section}]\n{package} = "{jll_uuid(package)}"\n')
        table = {name: str(value) for name, value in preferences.items()}
        Path("project/LocalPreferences.toml").write_text(tomlkit.dumps({package: table}))

    def unpack(self, toml="Artifacts.toml", tarballs="artifacts", cuda=None):
        """Put bound artifacts into the depot: all, or those with one cuda tag."""
        bound = ArtifactsToml.read(Path(toml))
        for entry in (entry for name in bound.data for entry in bound.entries(name)):
            if cuda in (None, entry.triple.tags["cuda"]):
                folder = self.depot / "artifacts" / entry.tree_hash
                folder.mkdir(parents=True, exist_ok=True)
                name = entry.downloads[0].url.rpartition("/")[2]
                run("tar", "-xzf", Path(tarballs, name), "-C", folder)
        return self


def write_package(folder, source, number=1, version="0.1.0", bounds=None, **deps):
    name = Path(folder).name
    Path(folder, "src").mkdir(parents=True)
    Path(folder, f"src/{name}.jl").write_text(f"module {name}\n{source}\nend\n")
    project = {"name": name, "uuid": f"00000000-0000-4000-8000-{number:012}", "version": version}
    project |= {"deps": deps, "compat": bounds or {}}
    Path(folder, "Project.toml").write_text(tomlkit.dumps(project))
    return Path(folder).absolute()


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    return run("git", "-C", folder, *identity, *arguments).strip()


def commit_all(folder):
    """Commit everything, and push it to a bare repository beside the folder, which is returned."""
    remote = Path(f"{folder}.git").absolute()
    if not remote.exists():
        git(".", "init", "-q", "--bare", "-b", "main", remote)
        git(folder, "init", "-q", "-b", "main")
        git(folder, "remote", "add", "origin", remote)
    git(folder, "add", "--all")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")
    git(folder, "push", "-q", "origin", "HEAD")
    return remote
