"""The scripts of the recipes, really run in a workspace like BinaryBuilder's."""

import os
import shutil
from pathlib import Path

import pytest

from support.libtorch import SHARED_CACHE, TRIPLE, official_zip, wheel
from support.miniature import compile_library, zip_of
from support.recipes import (
    PUBLIC,
    evaluate,
    recipe,
    run_script,
    small_zip,
    wrapper_repo,
    write_targets,
)
from support.tools import conda_environment, require, run
from torchart.auditing.load_test import LoadTest, load_test
from torchart.binary.library import read_linkage
from torchart.binary.min_versions import version_floors
from torchart.core.files import size_below
from torchart.core.triple import Triple
from torchart.platforms.cmake import cmake_program
from torchart.platforms.toolchain import Toolchain

pytestmark = pytest.mark.usefixtures("yggdrasil")


@pytest.mark.debian
@pytest.mark.parametrize("shape", ["--split", "--no-split"])
def test_the_cuda_script_builds_the_placeholder_and_points_libtorch_at_it(tmp_path, shape):
    require("patchelf")
    root, toolkit = Path("x86_64/2.13.0+cu130"), tmp_path / "workspace/destdir/cuda"
    archive = small_zip("cu130")
    for name in ("torch_cpu", "torch_cuda"):
        compile_library(root / f"lib/lib{name}.so")
    (root / "share/cmake").mkdir(parents=True)
    (root / "share/cmake/TorchConfig.cmake").touch()
    write_targets([(TRIPLE, small_zip("cpu")), (TRIPLE, zip_of(root, archive))])
    recipe(*PUBLIC, shape)
    call = evaluate()[f"{TRIPLE}-cuda+13.0"]
    # A toolkit and a wrapper that take no time to compile.
    compile_library(toolkit / "lib/libcudart.so")
    (toolkit / "include/crt").mkdir(parents=True)
    (toolkit / "include/crt/host_config.h").touch()
    (toolkit / "include/cuda_runtime_api.h").write_text("#define CUDART_VERSION 13000\n")
    emptying = 'for f in $(find wrapper/runtime wrapper/generated -name "*.cpp"); do :>$f; done\n'
    call["script"] = call["script"].replace("export TORCH_ROOT", f"{emptying}export TORCH_ROOT")
    prefix = run_script(call, tmp_path / "workspace", require("c++"), archive)
    needed = read_linkage(prefix / "lib/libtorch.so").needed
    assert {"libtaomit.so", "libgomp.so.1", "libcublas.so.13"} < set(needed)
    assert not {"libcufile.so.0", "libnvshmem_host.so.3"} & set(needed)
    assert read_linkage(prefix / "lib/libtaomit.so").soname == "libtaomit.so"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("archive", "names"), [(official_zip, ["Torch", "TorchCAPI"]), (wheel, ["Torch"])]
)
def test_the_scripts_build_with_the_gcc_they_ask_for_and_glibc_2_17(
    tmp_path, context, archive, names
):
    shape = ("--split", *wrapper_repo()) if len(names) == 2 else ()
    recipe(*shape, "--libtorch", archive(), *PUBLIC, TORCHART_CACHE_DIR=SHARED_CACHE)
    assert max(map(size_below, Path("Yggdrasil/T").iterdir())) < (5000 if shape else 3.6e6)
    body = Path("Yggdrasil/Torch-pull-request.md").read_text()
    assert "Intel Simplified Software License. **It is not open source.**\n" in body
    assert "MKL is linked statically" in body
    prefix, gcc_asked = None, evaluate(name=names[-1])[TRIPLE]["gcc"]
    packages = (f"gxx_linux-64={gcc_asked}", "sysroot_linux-64=2.17")
    gcc = conda_environment(f"gcc-{gcc_asked}", *packages) / "bin/x86_64-conda-linux-gnu-g++"
    for name in names:
        call = evaluate(name=name)[TRIPLE]
        if prefix:
            shutil.copytree(prefix, tmp_path / name / "destdir", copy_function=os.link)
        prefix = run_script(call, tmp_path / name, gcc, archive())

        assert (prefix / "share/licenses" / name / "LICENSE").exists()
        assert (prefix / "share/licenses/Torch/components/mkl/LICENSE.txt").exists()
        assert not list(prefix.glob("lib/libgomp*"))
        headers = {path.name for path in (prefix / "include").iterdir() if path.suffix != ".h"}
        assert headers == {"ATen", "c10", "caffe2", "torch"}
        products = [prefix / "lib" / f"{product}.so" for product in call["products"]]
        assert all(path.exists() for path in products)

    assert not [
        name for name in read_linkage(prefix / "lib/libtorch_cpu.so").needed if "mkl" in name
    ]
    assert "GPU:BOOL=OFF" in (tmp_path / name / "build/CMakeCache.txt").read_text()
    assert [*map(int, version_floors(products[:1])["glibc"].split("."))] <= [2, 17]
    tools = Toolchain.find(Triple.host(), None, context)
    assert load_test(products[:1], True, (), tools, tmp_path, context) == LoadTest("run", [])

    # As another recipe would build against it.
    Path("other").mkdir()
    Path("other/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(other CXX)\nfind_package(Torch REQUIRED)\n"
    )
    run(cmake_program(), "-S", "other", "-B", "other/build", f"-DCMAKE_PREFIX_PATH={prefix}")
