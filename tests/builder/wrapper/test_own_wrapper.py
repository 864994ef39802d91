"""`--wrapper`: a maintainer's own sources."""

import ctypes
import tarfile

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.tools import run

SOURCE = """\
#include "mine.h"
#include <c10/core/ScalarType.h>
#ifdef USE_CUDA
#include <c10/cuda/CUDAStream.h>
#endif
int size_of(int dtype) { return c10::elementSize(static_cast<c10::ScalarType>(dtype)); }
"""


def build(tmp_path, files, expect=0):
    for name, text in {"mine.h": 'extern "C" int size_of(int);', **files}.items():
        (tmp_path / "my wrapper" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "my wrapper" / name).write_text(text)
    arguments = ("build", "--libtorch", wheel(), "--wrapper", "my wrapper", "--json")
    return torchart(*arguments, expect=expect, TORCHART_CACHE_DIR=SHARED_CACHE).json


def test_own_sources_are_built_checked_and_packed(tmp_path):
    unused = {
        "CMakeLists.txt": "message(FATAL_ERROR not-ours)",
        "kernel.cu": "not for a CPU build",
        "build/CMakeCache.txt": "",
        "build/left over.cpp": "not C++",
    }
    built = build(tmp_path, {"src/a file.cpp": SOURCE, "LICENSE": "mine", **unused})
    assert built["manifest"]["wrapper"] == "custom"
    with tarfile.open(built["tarball"]) as archive:
        assert {"include/mine.h", "share/licenses/Torch/wrapper/LICENSE"} < set(archive.getnames())
    run("tar", "-xzf", built["tarball"], "lib")
    assert ctypes.CDLL(str(tmp_path / "lib/libdoeye_caml.so")).size_of(7) == 8


@pytest.mark.parametrize(
    ("files", "places"),
    [
        (
            {"a.cpp": SOURCE.replace("#ifdef USE_CUDA", "").replace("#endif", "")},
            ["a.cpp:4: #include <c10/cuda/CUDAStream.h>"],
        ),
        (
            {"a.cpp": SOURCE + '#include "gpu.h"', "gpu.h": "\nvoid f() { cudaDeviceReset(); }"},
            ["gpu.h:2: void f() { cudaDeviceReset(); }"],
        ),
        (
            {"a.cpp": 'extern "C" int cudaFree(void*);\nvoid f() { cudaFree(0); }'},
            ['a.cpp:1: extern "C" int cudaFree(void*);', "a.cpp:2: void f() { cudaFree(0); }"],
        ),
        (
            {"a.cpp": "// cudaFree\n#include <ATen/native/cuda/Resize.h>"},
            ["a.cpp:2: #include <ATen/native/cuda/Resize.h>"],
        ),
    ],
    ids=["include", "call in a header", "link", "by way of another header"],
)
def test_cuda_in_a_cpu_build_is_traced_to_its_line(tmp_path, files, places):
    error = build(tmp_path, files, expect=4)["error"]
    assert error["message"].splitlines()[1:] == [f"  my wrapper/{place}" for place in places]
    assert f"#ifdef USE_CUDA\n  {places[0].split(': ', 1)[1]}\n  #endif" in error["remedy"]


def test_another_error_is_not_blamed_on_cuda(tmp_path):
    message = build(tmp_path, {"a.cpp": "int f() { return typo; }"}, expect=4)["error"]["message"]
    assert "typo" in message
    assert "CUDA" not in message


def test_a_folder_with_no_sources(tmp_path):
    assert "holds no .cpp file" in build(tmp_path, {}, expect=2)["error"]["message"]
