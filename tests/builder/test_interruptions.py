"""Every command that writes over a user's files, on a full disk and when it is killed."""

import shutil
from pathlib import Path

import pytest

from support.artifacts import bind_pair
from support.cli import torchart
from support.julia import commit_all, git
from support.recipes import PUBLIC, small_zip
from support.sabotage import after_each, content_of


def package(command):
    def prepare(context, _server):
        arguments = (
            command,
            "--out",
            f"mine/{'Torch_jll' if command == 'jll' else 'LibTorchCApi'}",
        )
        bind_pair(context, bindings="answer = 1")
        torchart(*arguments)
        commit_all("mine")
        bind_pair(context, bindings="answer = 2", version="2.14.1")
        return arguments

    return prepare


def generated(*words):
    def prepare(_context, _server):
        Path("LICENSE").write_text("terms")
        torchart(*words, "--libtorch", small_zip("cpu"))
        # Only in git does a second `recipe` still know what the first has replaced.
        commit_all("mine")
        return (*words, "--libtorch", small_zip("cpu", "2.14.0"))

    return prepare


def settings(*words):
    def prepare(context, _server):
        Path("mine").mkdir()
        torchart("init", "--config", "mine/torchart.yaml")
        bind_pair(context)
        Path("mine/Artifacts.toml").write_text("# Mine\n")
        return (*words, "--config", "mine/torchart.yaml")

    return prepare


COMMANDS = {
    "jll": package("jll"),
    "bindings": package("bindings"),
    "generate": generated("generate", "--out", "mine", "--license", "LICENSE"),
    "recipe": generated("recipe", "--out", "mine", *PUBLIC, "--force", "--offline"),
    "init": settings("init", "--force", "--split"),
    "update": settings("update", "--to", "2.9.1"),
    "merge": settings("merge", "Artifacts.toml", "--artifacts-toml", "mine/Artifacts.toml"),
    "workflow": settings("workflow", "--out", "mine/w.yml", "--install", ".", "--watch"),
}
USUAL = ("jll", "workflow")


@pytest.mark.parametrize("fault", ["full", "kill"])
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in USUAL else pytest.mark.sweep) for n in COMMANDS]
)
def test_a_failure_changes_nothing_and_after_a_kill_the_next_run_finishes(
    context, server, name, fault
):
    def visible(folder, hidden=True):
        return {n: c for n, c in content_of(folder, hidden).items() if not n.endswith(".lock")}

    arguments = COMMANDS[name](context, server)
    before = visible("mine")
    shutil.copytree("mine", "kept")
    torchart(*arguments)
    after = visible("mine")
    shutil.rmtree("mine")
    shutil.move("kept", "mine")
    assert after != before
    for _ in after_each(fault, "mine", *arguments):
        if fault == "full":
            assert visible("mine") == before
            continue
        assert all(c in (before.get(n), after.get(n)) for n, c in visible("mine", False).items())
        torchart(*arguments)
        assert visible("mine") == after


@pytest.mark.parametrize("fault", ["full", "kill"])
def test_register_commits_once_or_not_at_all(context, server, fault):
    bind_pair(context, url_base=server.url)
    server.add_folder("artifacts")
    torchart("jll", "--out", "Torch_jll")
    commit_all("Torch_jll")
    Path("mine").mkdir()
    arguments = ("register", "Torch_jll", "--registry", "mine/Team")
    for _ in after_each(fault, "mine", *arguments, every=2):
        if fault == "full":
            assert not list(Path("mine").iterdir())
            continue
        torchart(*arguments)
        assert git("mine/Team", "log", "--format=%s") == "Register Torch_jll 2.13.0+1000"
        assert git("mine/Team", "status", "--porcelain") == ""
