import os
import sys
from pathlib import Path

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.tools import REPOSITORY, require, run
from torchart.platforms.cmake import cmake_program, ninja_program


@pytest.mark.sweep
def test_a_million_calls_and_a_million_failures_leave_memory_flat(doeye, tmp_path):
    flags = [f"-I{doeye.prefix}/include", f"-Wl,-rpath,{doeye.path.parent}", "-pthread"]
    run(require("cc"), REPOSITORY / "tests/runtime/endurance.c", doeye.path, *flags)
    growths = [int(word) for word in run(tmp_path / "a.out").split()]
    assert len(growths) == 2
    # A leak of the smallest block in one call in a hundred would be 320,000 bytes.
    assert max(growths) < 50_000


# A sanitizer's own allocator does not survive a fork among threads.
@pytest.mark.large
@pytest.mark.parametrize(
    ("sanitizer", "forks"), [("undefined", 300), ("address", 0), ("thread", 0)]
)
def test_the_allocator_among_threads_and_forks(sanitizer, forks):
    arguments = ("generate", "--libtorch", wheel(), "--out", ".", "--json")
    root = torchart(*arguments, TORCHART_CACHE_DIR=SHARED_CACHE).json["torch_root"]
    sources = ["runtime/core/memory.cpp", "runtime/core/errors.cpp", "runtime/gpu/none.cpp"]
    sources.append(REPOSITORY / "tests/runtime/allocating.cpp")
    Path("unity.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
    flags = ["-std=c++20", f"-fsanitize={sanitizer}", "-Igenerated", "-Iruntime", "-pthread"]
    flags += [f"-isystem{root}/include", f"-isystem{root}/include/torch/csrc/api/include"]
    flags += ["-ffunction-sections", "-Wl,--gc-sections"]
    flags += [f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lc10"]
    run(require("g++"), "unity.cpp", *flags)
    # The thread sanitizer cannot start where addresses are as random as newer kernels make them.
    assert run("setarch", "-R", "./a.out", input=str(forks)) == "0 forks and 0 bytes are left\n"


@pytest.mark.large
def test_the_runtimes_tests_pass_under_address_sanitizer(tmp_path):
    arguments = ("generate", "--api", "torch_c_api", "--libtorch", wheel(), "--out", "source")
    root = torchart(*arguments, "--json", TORCHART_CACHE_DIR=SHARED_CACHE).json["torch_root"]
    compiler, prefix = require("g++"), tmp_path / "prefix"
    run(
        *(cmake_program(), "-GNinja", "-S", "source", "-B", "build", f"-DTORCH_ROOT={root}"),
        *(f"-DCMAKE_MAKE_PROGRAM={ninja_program()}", f"-DCMAKE_CXX_COMPILER={compiler}"),
        *("-DCMAKE_BUILD_TYPE=None", "-DCMAKE_CXX_FLAGS=-fsanitize=address"),
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
    )
    run(ninja_program(), "-C", "build", "install")
    assert "__asan_report" in run(require("nm"), "-D", prefix / "lib/libtorch_c_api.so")

    # The sanitizer has to load first, and needs libstdc++ then to follow exceptions.
    first = [run(compiler, f"-print-file-name={n}").strip() for n in ("libasan.so", "libstdc++.so")]
    environment = {
        "LD_PRELOAD": " ".join(first),
        "LD_LIBRARY_PATH": f"{root}/lib",
        # The tests keep their handles, and the test above looks for leaks.
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
    }
    names = ("aten", "c_api", "errors", "sharing", "tensors", "training", "adapters", "operators")
    tests = [REPOSITORY / f"tests/runtime/test_{name}.py" for name in names]
    selection = (
        "-k",
        "c_api and not own_name",
        "--basetemp=" + str(tmp_path / "inner"),
        f"--prefix={prefix}",
    )
    output = run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *selection, *tests),
        env=os.environ | environment,
        cwd=REPOSITORY,
    )
    assert int(output.split(" passed")[0].split()[-1]) > 150
