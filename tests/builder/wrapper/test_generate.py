"""The generated project, built without torchart."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from support.cli import torchart
from support.client import Client
from support.libtorch import SHARED_CACHE, wheel
from support.miniature import compile_library
from support.tools import require, run
from torchart.platforms.cmake import cmake_program, ninja_program

ODD_NAME = "it's $HOME, é"


def generate(out, *arguments, expect=0):
    arguments = ("generate", "--libtorch", wheel(), "--out", out, "--json", *arguments)
    return torchart(*arguments, expect=expect, TORCHART_CACHE_DIR=SHARED_CACHE)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("project") / ODD_NAME).json


@pytest.fixture
def toolkit(tmp_path):
    """Enough of a CUDA toolkit and of cuDNN for a look-up to find."""
    root = tmp_path / "toolkit"
    (root / "include/crt").mkdir(parents=True)
    (root / "include/crt/host_config.h").touch()
    (root / "include/cuda_runtime_api.h").write_text("#define CUDART_VERSION  12080\n")
    (root / "include/cudnn.h").touch()
    numbers = {"MAJOR": 9, "MINOR": 7, "PATCHLEVEL": 1}
    version = "".join(f"#define CUDNN_{part} {number}\n" for part, number in numbers.items())
    (root / "include/cudnn_version.h").write_text(version)
    for name in ("libcudart.so.12", "libcudnn.so.9"):
        compile_library(root / "lib" / name)
    return root


def look_ups(project, toolkit, tmp_path, gpu):
    """Configure, and give CMake's output and each traced command that searches or loads."""
    trace = tmp_path / "trace.json"
    torch_root = tmp_path / "libtorch"
    (torch_root / "lib").mkdir(parents=True)
    (torch_root / "include").symlink_to(Path(project["torch_root"]) / "include")
    for name in ("torch", "torch_cpu", "c10", "torch_cuda", "c10_cuda"):
        (torch_root / f"lib/lib{name}.so").touch()
    output = run(
        *(cmake_program(), "-S", project["out"], "-B", tmp_path / "build", "-GNinja"),
        *(f"-DCMAKE_MAKE_PROGRAM={ninja_program()}", f"-DTORCH_ROOT={torch_root}", *gpu),
        *("--trace-expand", "--trace-format=json-v1", f"--trace-redirect={trace}"),
        env=os.environ | {"CUDA_HOME": str(toolkit)},
    )
    events = [json.loads(line) for line in trace.read_text().splitlines()[1:]]
    searches = re.compile(r"find_|include$|enable_language|check_language|target_|add_")
    return output, [
        f"{event['cmd']} {' '.join(event['args'])}".replace(str(tmp_path), "")
        for event in events
        # To identify the C++ compiler, CMake reads a description of every vendor's.
        if searches.match(event["cmd"]) and not event["args"][0].endswith("DetermineCompiler.cmake")
    ]


def test_with_gpu_off_nothing_looks_for_cuda(project, toolkit, tmp_path):
    _, commands = look_ups(project, toolkit, tmp_path, gpu=[])
    assert any(command.startswith("find_library") for command in commands)
    assert [c for c in commands if re.search("cuda|cudnn|nvidia|toolkit", c, re.IGNORECASE)] == []
    assert "USE_CUDA" not in (tmp_path / "build/build.ninja").read_text()


def test_with_gpu_on_the_same_file_finds_cuda_and_cudnn(project, toolkit, tmp_path):
    output, commands = look_ups(project, toolkit, tmp_path, gpu=["-DGPU=ON"])
    assert "find_package CUDNN" in commands
    assert f'Found CUDARuntime: {toolkit}/lib/libcudart.so.12 (found version "12.8")' in output
    assert f'Found CUDNN: {toolkit}/lib/libcudnn.so.9 (found version "9.7.1")' in output
    rules = (tmp_path / "build/build.ninja").read_text()
    assert "-DUSE_CUDA" in rules
    assert "libtorch_cuda.so" in rules


def test_standard_and_string_abi_come_from_the_libtorch(project):
    text = (Path(project["out"]) / "CMakeLists.txt").read_text()
    assert "set(CMAKE_CXX_STANDARD 20)" in text
    assert "set(TORCH_CXX11_ABI 1 " in text


@pytest.mark.large
def test_build_script_runs_plain_cmake_in_a_binarybuilder_like_workspace(project, doeye, tmp_path):
    workspace = tmp_path / "workspace"
    prefix = workspace / "destdir"
    (workspace / "srcdir").mkdir(parents=True)
    (workspace / "srcdir/libtorch").symlink_to(project["torch_root"])
    toolchain = tmp_path / "target.cmake"
    toolchain.write_text(f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_CXX_COMPILER {require("c++")})
        set(CMAKE_FIND_ROOT_PATH {prefix})
        set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
    """)
    tools = [str(Path(tool).parent) for tool in (cmake_program(), ninja_program())]
    variables = {
        "PATH": os.pathsep.join([*tools, os.environ["PATH"]]),
        "CMAKE_GENERATOR": "Ninja",
        "WORKSPACE": str(workspace),
        "prefix": str(prefix),
        "libdir": str(prefix / "lib"),
        "nproc": "2",
        "bb_full_target": "x86_64-linux-gnu-cxx11-cuda+none",
        "CMAKE_TARGET_TOOLCHAIN": str(toolchain),
    }
    run(Path(project["out"]) / "build.sh", env=variables, cwd=workspace / "srcdir")

    assert "GPU:BOOL=OFF" in (workspace / "build/CMakeCache.txt").read_text()
    assert sorted(os.listdir(prefix / "lib")) == sorted(os.listdir(doeye.path.parent))
    assert "Facebook" in (prefix / "share/licenses/Torch/LICENSE").read_text()
    built = Client(prefix, "doeye_caml")
    assert built.compute("matmul", np.eye(2) * 2, np.ones((2, 1))).tolist() == [[2], [2]]


def test_generating_again_keeps_edits_unless_forced(tmp_path):
    out = tmp_path / "out"
    generate(out)
    generate(out)
    (out / "CMakeLists.txt").write_text("mine")
    assert "CMakeLists.txt" in generate(out, expect=2).err
    assert (out / "CMakeLists.txt").read_text() == "mine"
    generate(out, "--force")
    assert "option(GPU" in (out / "CMakeLists.txt").read_text()
