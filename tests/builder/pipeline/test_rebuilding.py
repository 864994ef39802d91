"""A build is taken from the cache if, and only if, nothing that shapes it has changed."""

import os
import shutil
from pathlib import Path

import pytest

from support.artifacts import tiny_result
from support.cli import torchart
from support.miniature import ORIGIN, compile_library, zip_of
from support.tools import REPOSITORY, require, run
from torchart.artifact.tarball import Tarball
from torchart.pipeline import store
from torchart.pipeline.result import BuildResult


def append(path, text):
    with Path(path).open("a") as stream:
        stream.write(text)


def checkout(folder):
    for part in ("builder", "julia", "runtime", "templates"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / part, Path(folder, part), ignore=ignored)
    return {"PYTHONPATH": Path(folder, "builder").absolute()}


@pytest.mark.quick
def test_other_places_need_no_compiling_and_no_compressing(tiny):
    first = torchart(*tiny)
    untouched = [Path("Artifacts.toml"), Path(first.json["tarball"])]
    times = [path.stat().st_mtime_ns for path in untouched]
    assert torchart(*tiny, "--jobs", "1").json == first.json | {"cached": True}
    assert [path.stat().st_mtime_ns for path in untouched] == times

    shutil.copytree("mine", "moved/sources")
    moved = ("--libtorch", shutil.copy("libtorch.zip", "moved"), "--wrapper", "moved/sources")
    elsewhere = ("--out", "out", "--url-base", "https://example.invalid", *moved)
    again = torchart(*tiny, *elsewhere, "--verbose", **checkout("other"))
    assert (again.json["cached"], again.json["sha256"]) == (True, first.json["sha256"])
    assert Path(again.json["tarball"]).read_bytes() == untouched[1].read_bytes()
    assert ("ninja" in again.err, "lacks interface symbols" in again.err) == (False, True)


@pytest.mark.sweep
def test_each_input_that_changes_makes_it_build_again(tiny, tmp_path):
    def script(name, program):
        Path(name).write_text(f'#!/bin/sh\nexec {require(program)} "$@"\n')
        Path(name).chmod(0o755)

    for folder in ("earlier", "system", "bin"):
        Path(folder).mkdir()
    Path("system/setting.h").write_text("int setting = 1;")
    append("mine/a.cpp", "#include <setting.h>\n")
    script("compiler", "c++")
    Path("terms").write_text("other terms")
    Path("tools.cmake").write_text("include(${CMAKE_CURRENT_LIST_DIR}/flags.cmake)")
    Path("flags.cmake").touch()
    headers = f"{tmp_path / 'earlier'}{os.pathsep}{tmp_path / 'system'}"
    variables = checkout("own") | {"CPATH": headers, "CXX": tmp_path / "compiler"}
    variables["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def repack():
        append("libtorch/LICENSE", "more")
        zip_of(Path("libtorch"), Path("libtorch.zip"))

    changes = {
        "nothing, at first": lambda: None,
        "a source": lambda: append("mine/a.cpp", "int more;\n"),
        "a system header": lambda: append("system/setting.h", "int more_settings;"),
        "one that hides it": lambda: Path("earlier/setting.h").write_text("int other;"),
        "a template": lambda: append("own/templates/cmake/CMakeLists.txt.j2", "# more\n"),
        "the runtime": lambda: append("own/runtime/cmake/portable.h", "// more\n"),
        "torchart": lambda: append("own/builder/torchart/pipeline/run.py", "# more\n"),
        "the compiler": lambda: append("compiler", "# more\n"),
        "the linker": lambda: script("bin/ld", "ld"),
        "CXXFLAGS": lambda: variables.update(CXXFLAGS="-O1"),
        "LDFLAGS": lambda: variables.update(LDFLAGS="-Wl,-O1"),
        "the archive": repack,
        "an option": lambda: tiny.append("--no-strip"),
        "a licence": lambda: tiny.extend(["--license", "terms"]),
        "its text": lambda: append("terms", "more"),
        "a folder": lambda: tiny.extend(["--libtorch", "libtorch"]),
        "a file in it": lambda: append("libtorch/include/ATen/ATen.h", "\n"),
        "a toolchain": lambda: tiny.extend(["--toolchain", "tools.cmake"]),
        "a file that it reads": lambda: append("flags.cmake", "add_compile_definitions(MORE)"),
    }
    for what, change in changes.items():
        change()
        assert not torchart(*tiny, **variables).json["cached"], what
        assert torchart(*tiny, **variables).json["cached"], what


def test_what_is_said_of_cuda_does_not_count_for_a_cpu_build(tiny):
    torchart(*tiny)
    assert torchart(*tiny, "--cuda-libs", "system", "--cuda-path", ".", CUDA_HOME="x").json[
        "cached"
    ]


def test_a_cuda_build_is_reused_with_no_search_until_the_search_would_differ(tiny):
    def toolkit(folder, mark):
        for name in ("libnvrtc.so.13", "libnvrtc-builtins.so.13.0", "libcudart.so.13"):
            library = compile_library(Path(folder, "lib", name), f"int {mark};")
        Path(folder, "include/crt").mkdir(parents=True, exist_ok=True)
        Path(folder, "include/crt/host_config.h").touch()
        Path(folder, "include/cuda_runtime_api.h").write_text("#define CUDART_VERSION 13000")
        return library

    lib, cudart = Path("libtorch/lib"), toolkit("toolkit", "first")
    cuda = [
        compile_library(lib / name, "", cudart, ORIGIN)
        for name in ("libc10_cuda.so", "libtorch_cuda.so")
    ]
    compile_library(lib / "libtorch.so", "", lib / "libtorch_cpu.so", *cuda, ORIGIN)
    Path("libtorch/build-version").write_text("2.13.0+cu130")
    zip_of(Path("libtorch"), Path("libtorch.zip"))
    Path("earlier").mkdir()
    tiny += ["--offline", "--cuda-path", "earlier", "--cuda-path", "toolkit"]

    changes = {
        "nothing, at first": lambda: None,
        "a library": lambda: compile_library(cudart, "int second;"),
        "one that hides it": lambda: toolkit("earlier", "third"),
        "who supplies them": lambda: tiny.extend(["--cuda-libs", "system"]),
    }
    for what, change in changes.items():
        change()
        assert not torchart(*tiny).json["cached"], what
        again = torchart(*tiny)
        assert (again.json["cached"], "Find the libraries" in again.err) == (True, False), what
    assert torchart(*tiny, "--cuda-libs", "bundle").json["cached"]


@pytest.mark.debian
def test_ccache_is_used_and_changes_no_byte(tiny, tmp_path):
    ccache = require("ccache")
    append("mine/a.cpp", "const char* where = __FILE__;\n")
    variables = {"CCACHE_DISABLE": None, "CCACHE_DIR": tmp_path / "ccache"}
    sums = set()
    for _ in range(2):
        sums.add(torchart(*tiny, **variables).json["sha256"])
        shutil.rmtree("cache/v1/builds")
    counts = run(ccache, "--dir", tmp_path / "ccache", "--print-stats").splitlines()
    assert sum(int(line.split()[1]) for line in counts if "_cache_hit" in line) == 1

    Path("bin").mkdir()
    for name in ("c++", "as", "ld"):
        Path("bin", name).symlink_to(require(name))
    assert sums == {torchart(*tiny, PATH=tmp_path / "bin").json["sha256"]}


@pytest.mark.parametrize(("room", "left"), [(10**6, {"old", "new"}), (2500, {"new"})])
def test_the_builds_used_longest_ago_make_room(context, monkeypatch, room, left):
    old = context.cache.folder("builds") / "old"
    old.mkdir()
    (old / "a.tar.gz").write_bytes(bytes(1000))
    os.utime(old, (0, 0))
    Path("b.tar.gz").write_bytes(bytes(1000))
    monkeypatch.setattr(store, "MOST_BYTES", room)
    product = BuildResult({"Torch": Tarball(Path("b.tar.gz"), "", "")}, tiny_result().manifest)
    store.store_result(context.cache, "new", product)
    assert set(os.listdir(old.parent)) == left


def test_a_triple_that_names_the_string_abi_takes_the_same_build_or_is_refused(tiny):
    assert not torchart(*tiny).json["cached"]
    assert torchart(*tiny, "--triple", "x86_64-linux-gnu-cxx11").json["cached"]
    assert "cxx11" in torchart(*tiny, "--triple", "x86_64-linux-gnu-cxx03", expect=2).err
