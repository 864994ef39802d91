"""What users have made or published survives whatever torchart does next."""

import ctypes
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.artifacts import bind_artifact
from support.cli import COMMAND, is_running, torchart
from support.github import TOKEN, GitHub
from support.miniature import compile_library
from support.tools import require
from torchart.binary.library import read_linkage
from torchart.core.files import files_below
from torchart.core.triple import Triple
from torchart.platforms import system_of

TOML = Path("Artifacts.toml")


def test_a_published_url_stays_until_the_tarball_changes(tiny):
    torchart(*tiny)
    with GitHub() as github:
        torchart(
            "publish", "--repo", "me/Torch_jll.jl", GITHUB_API_URL=github.url, GITHUB_TOKEN=TOKEN
        )
    published = TOML.read_text()
    torchart(*tiny)
    assert (TOML.read_text(), "file:" in published) == (published, False)
    Path("mine/b.cpp").write_text("int more;")
    torchart(*tiny)
    assert ("file:" in TOML.read_text(), github.url in TOML.read_text()) == (True, False)


@pytest.mark.parametrize(("usual", "odd"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
@pytest.mark.quick
def test_each_line_keeps_its_ending(context, usual, odd):
    bind_artifact(context, toml="other.toml")
    start = b"# one" + usual + b"# two" + odd + b"[Other]" + usual + b"x = 1" + usual
    TOML.write_bytes(start)
    torchart("merge", "other.toml")
    added = TOML.read_bytes().removeprefix(start)
    assert added.startswith(usual + b"[[Torch]]" + usual)


@pytest.mark.parametrize("last", ["spdlog", "xlibm.so.6", "log"])
def test_names_that_share_their_bytes_with_a_run_path_survive_its_editing(last):
    source = '#include <cmath>\nextern "C" double f(double x) { return log(x); }'
    original = compile_library(Path("in/liba.so"), source, f"-Wl,-rpath,$ORIGIN:/opt/build/{last}")
    system_of(Triple.host()).place(original, Path("liba.so"), True)
    assert read_linkage(Path("liba.so")).run_path == ("$ORIGIN",)
    function = ctypes.CDLL(Path("liba.so").absolute()).f
    function.restype = ctypes.c_double
    assert function(ctypes.c_double(1)) == 0


def test_four_runs_of_jll_at_once_give_one_version(context):
    bind_artifact(context)
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: torchart("jll", "--out", "Torch_jll", "--json"), range(4))
    assert [done.json["version"] for done in runs] == ["2.13.0+0"] * 4


def test_generating_below_ones_own_sources_does_not_take_the_output_for_sources(tiny):
    def generate():
        torchart("generate", *tiny[1:3], "--wrapper", ".", "--out", "gen", cwd="mine")
        return {path: path.read_bytes() for path in files_below(Path("mine/gen"))}

    assert generate() == generate()


def test_sigkill_ends_the_compiler_too(tiny, tmp_path, monkeypatch):
    waiting = f'case "$*" in *wrapper/a.cpp*) echo $$ $PPID >{tmp_path}/pids; sleep 60;; esac'
    Path("compiler").write_text(f'#!/bin/sh\n{waiting}\nexec {require("c++")} "$@"')
    Path("compiler").chmod(0o755)
    Path("pids").touch()
    monkeypatch.setenv("CXX", str(tmp_path / "compiler"))
    with subprocess.Popen([*COMMAND, *tiny], stderr=subprocess.DEVNULL) as process:
        while not (pids := Path("pids").read_text().split()) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert [is_running(pid) for pid in pids] == [False, False]
