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
    assert read("T/Torch_jll/Versions.toml") == {"2.13.0+1000": {"git-tree-sha1": tree}}
    assert read("T/Torch_jll/Package.toml")["repo"] == str(remote)
    assert not register().json["packages"][0]["is_new"]
    assert git("Team", "log", "--format=%s") == "Register Torch_jll 2.13.0+1000"
    assert git("Team", "status", "--porcelain") == ""


def test_a_version_that_an_earlier_release_registered_keeps_its_number(release):
    release()
    register()
    versions = Path("Team/T/Torch_jll/Versions.toml")
    versions.write_text(versions.read_text().replace("+1000", "+0"))
    git("Team", "commit", "-qam", "As it was")
    assert not register().json["packages"][0]["is_new"]
    assert list(read("T/Torch_jll/Versions.toml")) == ["2.13.0+0"]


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
    assert list(read("T/Torch_jll/Versions.toml")) == ["2.13.0+1000", "2.13.0+1001"]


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
    git("Team", "commit", "-qam", "Another tool's")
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


def address():
    return tomlkit.parse(git("Team", "show", "HEAD:T/Torch_jll/Package.toml"))["repo"]


def test_only_the_option_changes_a_registered_address(release):
    release()
    register("--repo", "https://example.invalid/typo.git")
    (moved,) = register("--repo", "https://example.invalid/a.git").json["packages"]
    assert (moved["is_new"], moved["is_moved"], moved["repo"]) == (False, True, address())
    release("--jll-version", "2.13.0+1")
    assert register().json["packages"][0]["repo"] == address() == "https://example.invalid/a.git"
    git("Torch_jll", "remote", "set-url", "origin", "https://example.invalid/fork.git")
    assert "give --repo" in register().err
    assert address() == "https://example.invalid/a.git"


@pytest.mark.parametrize(("hook", "ending"), [("pre", "exit 1"), ("pre", "KILL"), ("post", "KILL")])
def test_a_commit_that_is_stopped_leaves_the_index_alone_and_is_made_next_time(
    release, hook, ending
):
    release()
    register()
    release(version="2.14.1")
    Path("Team/notes").write_text("mine")
    git("Team", "add", "notes")
    script = Path(f"Team/.git/hooks/{hook}-commit")
    killing = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat) $PPID"
    script.write_text(f"#!/bin/sh\n{ending.replace('KILL', killing)}\n")
    script.chmod(0o755)
    register(expect=(4, -9))
    if ending == "exit 1":
        assert git("Team", "status", "--porcelain") == "A  notes"
    script.unlink()
    assert register().json["packages"][0]["is_new"] == (hook == "pre")
    assert git("Team", "log", "--format=%s").count("2.14.1") == 1
    assert git("Team", "status", "--porcelain") == "A  notes"


def test_the_users_edits_are_never_committed(release):
    release()
    register()
    release(version="2.14.1")
    Path("Team/T/Torch_jll/Versions.toml").write_text("# half done\n")
    assert "has changes that are not committed" in register(expect=2).err
    git("Team", "checkout", ".")
    Path("Team/Registry.toml").write_text("[broken")
    register()
    assert git("Team", "status", "--porcelain") == "M Registry.toml"


def test_a_place_that_is_no_registrys_is_refused(release):
    release()
    Path("Team/src").mkdir(parents=True)
    Path("Team/src/other.c").touch()
    commit_all("Team")
    assert "with src/other.c in it, and no registry" in register(expect=2).err
    for place, message in (("Team/sub", "is inside the repository"), ("Torch_jll", "no registry")):
        assert message in torchart("register", "Torch_jll", "--registry", place, expect=2).err
    assert git("Team", "status", "--porcelain") + git("Torch_jll", "status", "--porcelain") == ""


def test_another_spelling_of_a_range_is_the_same_bound_and_stays(release):
    release()
    register()
    compat = Path("Team/T/Torch_jll/Compat.toml")
    text = compat.read_text().replace('"1.6.0-1"', '["1.6 - 1.9", "1.10.0 - 1"]')
    assert text != compat.read_text()
    compat.write_text(text)
    git("Team", "commit", "-qam", "Another tool's")
    release("--jll-version", "2.13.0+1")
    register()
    assert git("Team", "show", "--name-only", "--format=") == "T/Torch_jll/Versions.toml"
