"""What `register` writes and refuses."""

from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact, bind_pair
from support.cli import torchart
from support.julia import commit_all, git


@pytest.fixture
def release(context, server):
    def release(*options, package="Torch_jll", **described):
        bind_pair(context, url_base=server.url, **described)
        server.add_folder("artifacts")
        torchart("jll", "--out", package, *options)
        return commit_all(package)

    return release


def register(*arguments, package="Torch_jll", **options):
    return torchart("register", package, "--registry", "Team", "--json", *arguments, **options)


def read(name):
    return tomlkit.parse(Path("Team", name).read_text()).unwrap()


def test_it_makes_the_registry_and_commits_the_version_once(release):
    remote = release()
    assert register().json["packages"][0]["is_new"]
    tree = git("Torch_jll", "rev-parse", "HEAD^{tree}")
    assert read("T/Torch_jll/Versions.toml") == {"2.13.0+0": {"git-tree-sha1": tree}}
    assert read("T/Torch_jll/Package.toml")["repo"] == str(remote)
    assert not register().json["packages"][0]["is_new"]
    assert git("Team", "log", "--format=%s") == "Register Torch_jll 2.13.0+0"
    assert git("Team", "status", "--porcelain") == ""


def test_a_registered_version_is_never_replaced(release):
    release()
    register()
    before = read("T/Torch_jll/Versions.toml")
    Path("Torch_jll/README.md").write_text("mine")
    assert "not committed" in register().err
    commit_all("Torch_jll")
    assert "never replaced" in register(expect=2).err
    assert read("T/Torch_jll/Versions.toml") == before
    release("--jll-version", "2.13.0+1")
    register()
    assert list(read("T/Torch_jll/Versions.toml")) == ["2.13.0+0", "2.13.0+1"]


def test_one_version_cannot_have_two_bounds(release):
    release("--jll-version", "0.2.5", package="TorchCAPI_jll")
    assert (
        "needs Torch_jll 2.13.0, which this registry lacks" in register(package="TorchCAPI_jll").err
    )
    release(package="TorchCAPI_jll", version="2.14.1")
    assert "differ only in +N" in register(package="TorchCAPI_jll", expect=2).err
    assert git("Team", "status", "--porcelain") == ""


def test_another_tools_open_ranges_do_not_reach_the_new_version(release):
    release(version="2.7.1")
    register()
    Path("Team/T/Torch_jll/Deps.toml").write_text('["2-*"]\nOld_jll = "1"\n')
    release()
    register()
    deps = read("T/Torch_jll/Deps.toml")
    assert (deps["2.7.1"], "Old_jll" in deps["2.13.0"]) == ({"Old_jll": "1"}, False)


def test_no_password_goes_into_the_registry(release):
    release()
    git("Torch_jll", "remote", "set-url", "origin", "https://me:secret@example.invalid/a.git")
    assert register().json["packages"][0]["repo"] == "https://example.invalid/a.git"


def test_what_a_colleague_could_not_install_is_refused(release, server, context):
    bind_artifact(context)
    torchart("jll", "--out", "Torch_jll")
    assert "not in a git repository" in register(expect=2).err
    git("Torch_jll", "init")
    assert "no committed Project.toml" in register(expect=2).err
    release()
    git("Torch_jll", "remote", "remove", "origin")
    assert "--repo" in register(expect=2).err
    server.files.clear()
    assert "there is no file at" in register("--repo", "git@example.invalid:a.git", expect=2).err
    assert not Path("Team").exists()


def test_a_folder_with_other_files_does_not_become_a_registry(release):
    release()
    Path("Team").mkdir()
    Path("Team/notes").touch()
    assert "neither a registry" in register(expect=2).err
