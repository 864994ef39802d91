"""The repository that a recipe takes its sources from."""

import os
import shutil
from pathlib import Path

import pytest

from support.julia import git
from support.libtorch import TRIPLE
from support.recipes import PUBLIC, evaluate, recipe, run_script, small_zip, wrapper_repo
from support.tools import REPOSITORY

CLONE = Path("TorchWrapper")


@pytest.fixture
def write():
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    Path("LICENSE").write_bytes(b"PyTorch's terms\r\n")
    arguments = ("--libtorch", small_zip("cpu"), *PUBLIC, *wrapper_repo(), "--offline")
    return lambda *more, **options: recipe(*arguments, *more, **options)


def test_each_recipe_is_one_file_that_names_its_commit(write):
    git(CLONE, "config", "core.autocrlf", "input")
    (CLONE / "mine.txt").touch()
    assert write("--split").json["to_push"] == str(CLONE)
    commits = git(CLONE, "rev-list", "--reverse", "HEAD").split()
    for name, commit in zip(("Torch", "TorchCAPI"), commits, strict=True):
        assert os.listdir(f"Yggdrasil/T/{name}") == ["build_tarballs.jl"]
        url = "https://example.org/me/TorchWrapper.git"
        source = {"kind": "git", "url": url, "commit": commit}
        assert evaluate(name=name)[TRIPLE]["sources"][-1] == source
    assert not list(CLONE.glob("Torch/**/*.cpp"))
    assert git(CLONE, "status", "--porcelain") == "?? mine.txt"

    git(CLONE, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert write("--split").json["to_push"] is None
    assert git(CLONE, "rev-list", "--count", "HEAD") == "2"


def test_it_works_for_libdoeye_caml_and_commits_nothing_when_it_refuses(write):
    write("--api", "doeye_caml")
    assert evaluate()[TRIPLE]["products"][0] == "libdoeye_caml"
    assert (CLONE / "Torch/include/doeye_caml.h").is_file()
    assert "holds another recipe" in write("--split", expect=2).err
    assert git(CLONE, "rev-list", "--count", "HEAD") == "1"
    write("--split", "--force")
    assert not (CLONE / "Torch/runtime").exists()


def test_what_torchart_has_not_generated_is_refused_and_kept(write, tmp_path):
    write("--split")
    edited = CLONE / "Torch/licenses/LICENSE"
    edited.write_text("mine")
    assert "not committed" in write("--split", "--force", expect=2).err
    git(CLONE, "commit", "-qam", "Edit")
    assert "differ from what torchart generated" in write("--split", "--force", expect=2).err
    assert edited.read_text() == "mine"

    call = evaluate()[TRIPLE]
    call["sources"] = [call["sources"][-1] | {"commit": git(CLONE, "rev-parse", "HEAD")}]
    with pytest.raises(AssertionError, match=r"\)\ntorchart did not generate this commit"):
        run_script(call, tmp_path / "workspace", None)


def test_a_hook_that_changes_the_commit_is_noticed(write):
    hook = CLONE / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho more >> Torch/build.sh && git add Torch/build.sh\n")
    hook.chmod(0o755)
    assert "does not hold what torchart generated" in write(expect=2).err
    assert not Path("Yggdrasil/T").exists()


@pytest.mark.parametrize("remote", ["/srv/git/wrapper.git", "git@gitlab.internal:me/wrapper.git"])
def test_a_remote_that_yggdrasil_cannot_reach_is_refused(write, remote):
    git(CLONE, "remote", "set-url", "origin", remote)
    assert "is not a public URL" in write(expect=2).err
