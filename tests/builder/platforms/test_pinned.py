"""The compilers that torchart fetches, on a PATH that has no compiler and no binutils."""

import hashlib
import shutil
from pathlib import Path

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.tools import require, run
from torchart.core.triple import Triple
from torchart.platforms.pinned import _pins
from torchart.platforms.toolchain import Toolchain


@pytest.fixture
def bare():
    Path("bin").mkdir()
    for name in ("sh", "env", "uname"):
        Path("bin", name).symlink_to(shutil.which(name))
    return {"PATH": Path("bin").absolute(), "CXX": None, "CC": None}


@pytest.mark.quick
def test_there_is_none_for_windows():
    arguments = ("--triple", "x86_64-w64-mingw32", "--toolchain", "pinned")
    assert "no pinned compiler" in torchart("build", *arguments, expect=4).err


def test_offline_it_is_not_fetched(tiny, bare):
    assert "No C++ compiler is on PATH" in torchart(*tiny, "--offline", expect=4, **bare).err
    assert "not in the cache" in torchart(*tiny, "--offline", "--toolchain=pinned", expect=4).err


@pytest.mark.large
def test_it_stands_in_for_no_compiler_and_for_an_old_one_and_repeats_its_bytes(tiny, bare):
    first = torchart(*tiny, **bare)
    assert "No C++ compiler" in first.err
    assert "GCC 13.4.0 with glibc 2.28 into its cache, which is a download of 178.2 MB" in first.err
    assert (first.json["manifest"]["compiler"]["version"], first.json["load_test"]) == (
        "13.4.0",
        "run",
    )
    assert (
        b"/compilers/" not in run("tar", "-xOf", first.json["tarball"], errors="replace").encode()
    )

    Path("bin/c++").write_text(f'#!/bin/sh\nexec {require("c++")} -U__GNUC__ -D__GNUC__=8 "$@"')
    Path("bin/c++").chmod(0o755)
    shutil.rmtree("cache/v1/builds")
    again = torchart(*tiny, "--offline", **bare)
    assert ("GCC 13.4.0" in again.err, "download of" in again.err) == (True, False)

    elsewhere = {"TORCHART_CACHE_DIR": Path("another cache").absolute()}
    asked = torchart(*tiny, "--toolchain", "pinned", **elsewhere)
    assert first.json["sha256"] == again.json["sha256"] == asked.json["sha256"]
    torchart("cache", "clean", **elsewhere)
    assert not list(Path().glob("another cache/*/compilers/*"))
    shutil.rmtree("cache")


@pytest.mark.large
def test_a_file_that_is_not_the_pinned_one_is_refused(tiny, bare, server):
    """Every file is a sound package, but of other content."""
    package = Path("other.conda")
    Path("info").mkdir()
    Path("info/index.json").write_text("{}")
    run("python3", "-m", "zipfile", "-c", package, "info")
    for file, _, sha256 in _pins()["gcc"]["packages"]["x86_64 linux"]:
        assert sha256 != hashlib.sha256(package.read_bytes()).hexdigest()
        server.add(f"/mirror/{file}", package)
    done = torchart(*tiny, expect=3, TORCHART_CONDA_CHANNEL=f"{server.url}/mirror", **bare)
    assert "hash mismatch" in done.err
    assert "not in the cache" in torchart(*tiny, "--offline", "--toolchain=pinned", expect=4).err


@pytest.mark.large
def test_a_mac_without_apples_tools_gets_zig(context, monkeypatch):
    """The Mac is a stand-in, which runs the zig that is pinned for Linux."""
    mac = Triple.parse("aarch64-apple-darwin")
    monkeypatch.setattr(Triple, "host", lambda: mac)
    monkeypatch.setattr("torchart.platforms.pinned._host", lambda: "x86_64 linux")
    monkeypatch.setenv("PATH", "")
    compiler = Toolchain.find(mac, None, context).compiler
    assert (compiler.is_zig, compiler.target.matches(mac)) == (True, True)
    assert "There is no clang++. torchart fetches zig" in context.progress.notices[0]


@pytest.mark.sweep
def test_two_machines_give_the_same_real_build(bare):
    arguments = ("build", "--libtorch", wheel(), "--json")
    one = torchart(*arguments, TORCHART_CACHE_DIR=Path("a cache").absolute(), **bare).json
    other = torchart(*arguments, "--toolchain", "pinned", TORCHART_CACHE_DIR=SHARED_CACHE).json
    assert (one["sha256"], one["load_test"], one["oldest_julia"]) == (other["sha256"], "run", "1.6")
