"""Odd input gets a message that names the cause. `torchart` fails a test on any traceback."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.artifacts import bind_artifact
from support.cli import COMMAND, torchart
from support.github import TOKEN, GitHub
from support.julia import commit_all, git
from support.miniature import compile_library
from support.server import answer
from torchart.julia_packages.jll_project import jll_uuid


def in_shell(redirection):
    return ("sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND)


@pytest.mark.parametrize(
    "key", ["libtorch", "out", "artifacts_toml", "wrapper", "license", "toolchain"]
)
def test_the_home_of_a_user_who_does_not_exist(key):
    Path("torchart.yaml").write_text(f"{key}: ~nobody-here/x.cmake")
    assert "nobody-here" in torchart("build", expect=2).err


def test_the_same_in_a_flag_or_a_variable():
    assert "nobody-here" in torchart("fetch", "--libtorch", "~nobody-here/x", expect=2).err
    assert "nobody-here" in torchart("cache", expect=2, TORCHART_CACHE_DIR="~nobody-here").err


@pytest.mark.parametrize("words", ["list --json", "list", "--version", "--help", "audit --schema"])
def test_output_to_a_full_disk(words):
    done = torchart(*words.split(), command=in_shell(">/dev/full"), expect=2)
    assert "Standard output: No space left" in done.err


def test_closed_standard_input():
    assert "tandard input" in torchart("doctor", "-", command=in_shell("<&-"), expect=2).err


@pytest.mark.parametrize("location", ["http://[oops", "http://127.0.0.1:port/", "gopher:x"])
def test_a_redirect_to_nowhere(server, location):
    server.script += [answer(302, Location=location)] * 5
    assert "redirect" in torchart("fetch", "--libtorch", f"{server.url}/a.zip", expect=3).err


@pytest.mark.parametrize("words", ["build --artifacts-toml", "verify --artifacts-toml", "merge"])
def test_a_link_to_itself(words):
    Path("loop").symlink_to("loop")
    assert "loop" in torchart(*words.split(), "loop", expect=2).err


@pytest.mark.parametrize(
    "text",
    ["targets:\n- &a\n  <<: *a", "targets: &a [*a]", "targets: " + "[" * 2000 + "]" * 2000],
    ids=["merges itself", "holds itself", "deep"],
)
def test_yaml_without_an_end(text):
    Path("torchart.yaml").write_text(text)
    assert "torchart.yaml" in torchart("build", expect=2).err


@pytest.mark.parametrize("line", ["deps = 1", "compat = []"])
def test_a_project_file_with_a_value_of_the_wrong_kind(context, line):
    bind_artifact(context)
    Path("Torch_jll").mkdir()
    own = f'name = "Torch_jll"\nuuid = "{jll_uuid("Torch_jll")}"'
    Path("Torch_jll/Project.toml").write_text(f"{own}\n{line}")
    assert line.split()[0] in torchart("jll", "--out", "Torch_jll", expect=2).err
    assert os.listdir("Torch_jll") == ["Project.toml"]


def test_jll_names_the_uuid_and_the_option_that_it_means(context):
    bind_artifact(context)
    Path("Torch_jll").mkdir()
    other = "00000000-0000-4000-8000-000000000001"
    Path("Torch_jll/Project.toml").write_text(f'name = "Torch_jll"\nuuid = "{other}"')
    assert other in torchart("jll", "--out", "Torch_jll", expect=2).err
    Path("artifacts").rename("moved")
    assert "--tarballs" in torchart("jll", "--out", "J", "--offline", expect=1).err


def test_an_interrupt_while_it_starts():
    codes = set()
    for delay in (0.05, 0.1, 0.15):
        with subprocess.Popen(
            [*COMMAND, "doctor", "-"],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            # Python's own start, before any of torchart runs, is out of its reach.
            assert "torchart/cli" not in process.communicate()[1]
        codes.add(process.returncode)
    assert 0 not in codes


INTERRUPTED_IMPORT = """
import signal, sys

def interrupt(*_):
    signal.raise_signal(signal.SIGTERM)

class Interrupts:
    def find_spec(self, name, *_):
        if name == "torchart.auditing.rules":
            {}

sys.meta_path.insert(0, Interrupts())
"""


@pytest.mark.parametrize(
    "statement",
    [
        'type("Made", (), {"field": type("Field", (), {"__set_name__": interrupt})()})',
        'exec("interrupt()")',
        'type("Dropped", (), {"__del__": interrupt})()',
    ],
    ids=["wrapped in another error", "remembered until the exit", "ignored"],
)
def test_an_interrupt_that_python_would_mishandle_during_an_import(tmp_path, statement):
    Path("sitecustomize.py").write_text(INTERRUPTED_IMPORT.format(statement))
    library = compile_library(Path("liba.so"))
    done = torchart("audit", "--load", library, "--json", expect=130, PYTHONPATH=tmp_path)
    assert done.json["error"]["message"] == "Interrupted."


def test_stray_files_in_the_cache():
    library = compile_library(Path("liba.so"))
    for part in ("work", "builds", "blobs", "unpacked", "leases"):
        Path("cache/v1", part).mkdir(parents=True)
        Path("cache/v1", part, ".DS_Store").write_text("x")
    assert torchart("audit", library, "--json").json["ok"]
    assert "Freed" in torchart("cache", "clean").out


@pytest.mark.parametrize("words", ["build --api x", "build --nonsense", "audit", "api diff 1"])
def test_a_usage_error_is_json_too(words):
    assert torchart(*words.split(), "--json", expect=2).json["error"]["exit_code"] == 2


def test_archs_reads_an_artifact(tiny):
    assert torchart("archs", torchart(*tiny).json["tarball"], "--json").json["libraries"] == []


def test_a_cut_connection_to_github_is_a_failed_upload(context, server):
    bind_artifact(context)
    server.script += [answer(200, b"{", length=99)] * 20
    where = {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": TOKEN}
    assert "permissions" not in torchart("publish", "--repo", "a/b", expect=3, **where).err


def test_a_remote_that_is_not_on_github(context, server):
    bind_artifact(context)
    Path("Torch_jll").mkdir()
    commit_all("Torch_jll")
    git("Torch_jll", "remote", "set-url", "origin", "git@gitlab.invalid:a/b.git")
    where = {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": TOKEN}
    arguments = ("publish", "--repo", "git@gitlab.invalid:a/b.git")
    assert "gitlab.invalid" in torchart(*arguments, expect=2, **where).err
    assert server.requests == []
    with GitHub() as github:
        where["GITHUB_API_URL"] = github.url
        arguments = ("publish", "--repo", "me/Torch_jll.jl", "--jll", "Torch_jll")
        assert "gitlab.invalid" in torchart(*arguments, expect=2, **where).err
        assert not github.releases
