"""The standalone package, from tarballs to `pkg> add`, with real Pkg and tiny libraries."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import tomlkit
import yaml

from support.artifacts import TINY_BINDINGS, bind_artifact, loadable_pair
from support.cli import torchart
from support.github import HOME
from support.gpu_libraries import STAND_IN_DRIVER
from support.julia import SERIES, Julia, commit_all, git
from support.miniature import compile_library
from support.tools import actionlint, run

WHICH = "using LibTorchCApi; print(LibTorchCApi.which())"


@pytest.fixture
def clone(github, monkeypatch):
    Path("ours").mkdir()
    github.remote = commit_all("ours")
    return Path("ours")


def bind_split(context, variant="cpu", version="2.13.0", **described):
    if variant != "cpu":
        described["gpu_architectures"] = ["sm_90"]
    for half in loadable_pair(variant, version, bindings=TINY_BINDINGS, **described):
        bind_artifact(context, **half)


def publish(folder, *arguments, **options):
    words = ("publish", "--repo", HOME[1:], "--standalone", folder, "--json", *arguments)
    return torchart(*words, **options)


def address_of(done):
    return done.json["releases"][0]["address"]


@pytest.mark.parametrize("series", SERIES)
def test_one_add_takes_the_build_that_fits_and_lives_beside_the_jll(context, github, clone, series):
    bind_split(context)
    bind_split(context, "cu130")
    address = address_of(publish(clone))
    assert (address, list(github.published)) == (github.url + HOME, ["LibTorchCApi-v0.1.0"])
    torchart("jll", "--out", "jlls/Torch_jll")
    shutil.rmtree("artifacts")

    def downloads():
        return [path for _, path in github.requests if "/download/" in path]

    github.requests.clear()
    julia = Julia(series)
    julia.add_as_a_newcomer(address)
    assert ["cuda+none" in path for path in downloads()] == [True, True]
    assert julia.run(WHICH, PATH="").stdout == "cpu on 2.13.0+cpu"
    compile_library(Path("driver/libcuda.so.1"), STAND_IN_DRIVER)
    gpu = {"LD_LIBRARY_PATH": Path("driver").absolute(), "DRIVER": 13000, "GPUS": "090"}
    assert julia.run(WHICH, **gpu).stdout == "cu130 on 2.13.0+cu130"
    assert len(downloads()) == 4

    julia.variables["JULIA_LOAD_PATH"] = os.pathsep.join(
        ["@", str(Path("jlls").absolute()), "@stdlib"]
    )
    for script in (f"using Torch_jll; {WHICH}", f"{WHICH}; using Torch_jll"):
        assert julia.run(script).stdout == "cpu on 2.13.0+cpu"


def test_its_version_steps_only_when_it_changes(context, github, clone):
    def tag():
        return publish(clone).json["tag"].removeprefix("LibTorchCApi-v")

    bind_split(context)
    assert [tag(), tag()] == ["0.1.0", "0.1.0"]
    assert git(github.remote, "rev-list", "--count", "HEAD") == "2"
    # Only libtorch's own artifact differs.
    bind_artifact(context, **loadable_pair()[0], license_name="COPYING")
    assert tag() == "0.1.1"
    bind_split(context, version="2.14.1")
    assert tag() == "0.2.0"
    assert f"pkg> add {github.url}{HOME}\n" in (clone / "README.md").read_text()
    assert [release.commit for release in github.releases][-1] == github.head()


def test_in_the_folder_of_the_builds_only_the_package_is_committed(
    context, github, clone, monkeypatch
):
    monkeypatch.chdir(clone)
    Path(".gitignore").write_bytes(b"/built/\r\n/trees/\r\n/Torch*")
    bind_split(context)
    publish(".")
    assert git(".", "status", "--porcelain") == ""
    assert Path(".gitignore").read_bytes().startswith(b"/built/\r\n/trees/\r\n/Torch*\r\n/Man")
    assert "file:" not in git(github.remote, "show", "HEAD:Artifacts.toml")
    assert "artifacts" not in git(github.remote, "ls-tree", "--name-only", "HEAD").split()


def test_the_two_kinds_of_package_do_not_mix(context):
    bind_split(context)
    torchart("bindings", "--out", "LibTorchCApi")
    assert "works only here" in torchart("bindings", "--standalone", "--out", "LibTorchCApi").err
    project = tomlkit.parse(Path("LibTorchCApi/Project.toml").read_text())
    assert "TorchCAPI_jll" not in {*project["deps"], *project["compat"]}
    assert "Give --standalone" in torchart("bindings", "--out", "LibTorchCApi", expect=2).err


def test_what_could_not_be_added_is_refused_before_the_upload(context, github, clone):
    bind_split(context)
    assert "not in a git repository" in publish("elsewhere", expect=2).err
    assert "needs no JLL" in publish(clone, "--jll", "Torch_jll", expect=2).err
    assert "Give --repo" in torchart("publish", "--standalone", clone, expect=2).err
    git(clone, "remote", "set-url", "origin", "git@github.com:someone/Else.git")
    assert "a clone of someone/Else" in publish(clone, expect=2).err
    git(clone, "remote", "set-url", "origin", f"https://github.com{HOME}.git")
    github.is_private = True
    assert f"{HOME[1:]} is not public" in torchart("publish", "--standalone", clone, expect=2).err
    assert (github.writes, os.listdir(clone)) == ([], [".git"])


@pytest.mark.parametrize("branch", [None, "julia"])
def test_the_workflow_builds_for_three_systems_and_publishes(context, github, clone, branch):
    torchart("init", "--api", "torch_c_api", cwd=clone)
    options = ("--branch", branch) if branch else ()
    torchart("workflow", "--standalone", "--install", ".", *options, cwd=clone)
    commit_all(clone)
    file = clone / ".github/workflows/torchart.yml"
    assert run(actionlint(), file) == ""
    workflow = yaml.safe_load(file.read_text())
    rows = workflow["jobs"]["build"]["strategy"]["matrix"]["include"]
    assert [row["runner"].partition("-")[0] for row in rows] == ["ubuntu", "macos", "windows"]

    variables = os.environ | workflow["env"] | {"GITHUB_REPOSITORY": HOME[1:]}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    steps = [step for step in workflow["jobs"]["release"]["steps"] if "name" in step]
    for release in ("2.13.0", "2.14.1"):
        git(".", "clone", "--depth=1", github.remote.as_uri(), release)
        bind_split(context, version=release, toml="artifacts/Artifacts.toml")
        shutil.move("artifacts", f"{release}/torchart-results/target-0")
        for step in steps:
            run("bash", "-ec", step["run"], env=variables, cwd=release)
    assert list(github.published) == ["LibTorchCApi-v0.1.0", "LibTorchCApi-v0.2.0"]
    on_main = git(github.remote, "ls-tree", "--name-only", "main").split()
    assert ("Project.toml" in on_main) == (branch is None)
    if branch:
        readme = git(github.remote, "show", "julia:README.md")
        julia = Julia("1.10")
        julia.add_as_a_newcomer(readme.partition("pkg> add ")[2].split()[0])
        assert julia.run(WHICH).stdout == "cpu on 2.14.1+cpu"
