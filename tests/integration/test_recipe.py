"""The Yggdrasil recipe, evaluated by Julia against a stand-in, and its script really run."""

import hashlib
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import tomlkit

from support.cli import torchart
from support.libtorch import SHARED_CACHE, TRIPLE, ZIP_PATH, official_zip, wheel
from support.miniature import compile_library, miniature_libtorch, zip_of
from support.tools import REPOSITORY, conda_environment, julia, require, run
from torchart.binary.min_versions import version_floors
from torchart.checks.load_test import LoadTest, load_test
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.config.targets import one_target
from torchart.core.triple import Triple
from torchart.libtorch.catalogue import load_catalogue
from torchart.platforms.cmake import cmake_program, ninja_program
from torchart.platforms.toolchain import Toolchain
from torchart.release.recipe import make_recipe
from torchart.wrapper.schemas import SCHEMA_HEADER

RECIPE = Path("Yggdrasil/T/Torch")
ODD_URL = 'https://example.invalid/"$(run)\\/'


@pytest.fixture(autouse=True)
def _checkout():
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    Path("LICENSE").write_text("PyTorch's terms")


def recipe(*arguments, **options):
    return torchart("recipe", "--out", "Yggdrasil", "--json", *arguments, **options)


def evaluate(*arguments):
    """Each call of build_tarballs."""
    environment = {"JULIA_LOAD_PATH": f"{Path.cwd()}/Yggdrasil/packages:@stdlib"}
    environment |= {"JULIA_DEPOT_PATH": f"{Path.cwd()}/depot:"}
    command = (julia(), "--startup-file=no", "build_tarballs.jl", *arguments)
    return tomlkit.parse(run(*command, cwd=RECIPE, env=os.environ | environment)).unwrap()["call"]


def small_zip(variant, version="2.13.0", schemas=("abs(Tensor self) -> Tensor",)):
    root = Path(f"{version}+{variant}").absolute()
    miniature_libtorch(root, root.name, extra_libraries=["libc10_cuda.so"] * (variant != "cpu"))
    (root / SCHEMA_HEADER).write_text("".join(f'// {{"schema": "aten::{s}"}}\n' for s in schemas))
    needs = []
    if variant != "cpu":
        needs = [
            compile_library(root / f"lib/lib{name}") for name in ("cublas.so.13", "cufile.so.0")
        ]
        needs += [
            compile_library(root.parent / f"lib{name}")
            for name in ("cudnn.so.9", "nvshmem_host.so.3")
        ]
    compile_library(root / "lib/libtorch.so", "", root / "lib/libc10.so", *needs)
    return zip_of(root, Path(f"libtorch-{root.name}.zip"))


def test_a_matrix_with_cuda():
    cpu, cuda = small_zip("cpu"), small_zip("cu130")
    Path("torchart.yaml").write_text(f"""
        license: LICENSE
        targets:
          - {{triple: {TRIPLE}, variant: cpu, libtorch: {cpu}}}
          - {{triple: {TRIPLE}, variant: cu130, libtorch: {cuda}}}
          - {{triple: x86_64-w64-mingw32, variant: cpu}}""")
    done = recipe("--source-url", ODD_URL)
    first, second = evaluate("--verbose", "--register")
    assert [call["triple"] for call in (first, second)] == [
        f"{TRIPLE}-cuda+none",
        f"{TRIPLE}-cuda+13.0",
    ]
    assert (first["flags"], second["flags"]) == (["--verbose"], ["--verbose", "--register"])
    assert second["sources"][0]["url"] == f"{ODD_URL}libtorch-2.13.0%2Bcu130.zip"
    assert second["sources"][0]["sha256"] == hashlib.sha256(cuda.read_bytes()).hexdigest()
    assert all(
        call["augmented"] and call["lazy"] and call["dont_dlopen"] for call in (first, second)
    )
    assert set(second["dependencies"]) - set(first["dependencies"]) == {
        "CUDNN_jll",
        "CUDA_SDK_jll",
        "CUDA_Runtime_jll",
    }
    assert "lib/libcufile.so.0" in second["script"]
    assert "libcublas" not in second["script"]
    assert [call["triple"] for call in evaluate(f"{TRIPLE}-cuda+13.0")] == [second["triple"]]

    assert done.json["title"] == "[Torch] Add v2.13.0"
    for text in (Path(done.json["body"]).read_text(), done.err):
        assert "will not load: it needs libnvshmem_host.so.3" in text
        assert "ships NVIDIA's libcufile.so.0" in text
        assert "x86_64-w64-mingw32 is left out" in text


def test_a_cuda_target_gets_its_cpu_twin_and_a_mirror_needs_a_public_url(server):
    server.add(ZIP_PATH, small_zip("cpu"))
    server.add(ZIP_PATH.replace("cpu", "cu130"), small_zip("cu130"))
    arguments = ("--variant", "cu130", "--triple", TRIPLE, "--license", "LICENSE")
    assert "--source-url" in recipe(*arguments, expect=2, TORCHART_MIRROR=server.url).err
    assert not RECIPE.exists()
    recipe(*arguments, "--source-url", "https://example.invalid/", TORCHART_MIRROR=server.url)
    assert re.findall(r'cuda="(.*?)"', (RECIPE / "build_tarballs.jl").read_text()) == [
        "none",
        "13.0",
    ]


def test_replacing_a_recipe_shows_the_diff_first_and_lists_the_operator_changes():
    old, new = small_zip("cpu"), small_zip("cpu", "2.14.0", ["relu(Tensor self) -> Tensor"])
    common = ("--source-url", "https://example.invalid/a.zip?x=1", "--license", "LICENSE")
    for _ in range(2):
        recipe("--libtorch", old, *common)
    before = (RECIPE / "build_tarballs.jl").read_text()
    assert (
        '-version = v"2.13.0"\n+version = v"2.14.0"'
        in recipe("--libtorch", new, "--since", old, *common, expect=2).err
    )
    assert (RECIPE / "build_tarballs.jl").read_text() == before

    done = recipe("--libtorch", new, "--since", old, "--force", *common).json
    assert done["title"] == "[Torch] Update to v2.14.0"
    body = Path(done["body"]).read_text()
    assert "Since 2.13.0: 1 operators added, 1 removed" in body
    assert "no longer work: `atg_abs`." in body
    assert evaluate()[0]["sources"][0]["kind"] == "file"


def test_an_official_zip_goes_in_under_its_own_url(server, context, monkeypatch):
    official = replace(load_catalogue(), base_url=server.url)
    monkeypatch.setattr("torchart.libtorch.fetch.load_catalogue", lambda: official)
    monkeypatch.delenv("TORCHART_MIRROR")
    url = server.add(ZIP_PATH, small_zip("cpu"))
    target = one_target(
        Config(), Settings.parse({"triple": TRIPLE, "source": "zip", "license": "LICENSE"})
    )
    text = make_recipe([target], Path(), None, context).files["build_tarballs.jl"].decode()
    assert f'ArchiveSource("{url}",' in text


def test_a_recipe_needs_a_licence():
    arguments = ("--libtorch", small_zip("cpu"), "--source-url", "https://example.invalid/")
    assert "--license" in recipe(*arguments, expect=2).err


@pytest.mark.parametrize("archive", [official_zip, pytest.param(wheel, marks=pytest.mark.sweep)])
def test_the_script_builds_with_the_gcc_it_asks_for_and_glibc_2_17(tmp_path, context, archive):
    arguments = (
        "--libtorch",
        archive(),
        "--source-url",
        "https://example.invalid/",
        "--license",
        "LICENSE",
    )
    recipe(*arguments, TORCHART_CACHE_DIR=SHARED_CACHE)
    (call,) = evaluate()
    gcc = conda_environment(
        f"gcc-{call['gcc']}", f"gxx_linux-64={call['gcc']}", "sysroot_linux-64=2.17"
    )

    workspace, prefix = tmp_path / "workspace", tmp_path / "workspace/destdir"
    remote, bundled = call["sources"]
    shutil.copytree(bundled["path"], workspace / "srcdir" / bundled["target"])
    if remote["kind"] == "archive":
        shutil.unpack_archive(archive(), workspace / "srcdir" / remote["target"])
    else:
        require("unzip")
        shutil.copy(archive(), workspace / "srcdir" / remote["target"])
    (workspace / "target.cmake").write_text(f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR x86_64)
        set(CMAKE_CXX_COMPILER {gcc}/bin/x86_64-conda-linux-gnu-g++)
        set(CMAKE_FIND_ROOT_PATH {prefix})
        set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)""")
    tools = [str(Path(tool).parent) for tool in (cmake_program(), ninja_program())]
    variables = {
        **{"PATH": os.pathsep.join([*tools, os.defpath]), "CMAKE_GENERATOR": "Ninja", "nproc": "2"},
        **{
            "WORKSPACE": workspace,
            "prefix": prefix,
            "libdir": prefix / "lib",
            "SRC_NAME": call["name"],
        },
        **{"bb_full_target": call["triple"], "CMAKE_TARGET_TOOLCHAIN": workspace / "target.cmake"},
    }
    commands = 'install_license() { install -D -t "$prefix/share/licenses/$SRC_NAME" "$1"; }\n'
    run("bash", "-ec", commands + call["script"], env=variables, cwd=workspace / "srcdir")

    assert "GPU:BOOL=OFF" in (workspace / "build/CMakeCache.txt").read_text()
    assert (prefix / "share/licenses/Torch/LICENSE").exists()
    products = [prefix / "lib" / f"{name}.so" for name in call["products"]]
    assert all(path.exists() for path in products)
    assert [*map(int, version_floors(products[:1])["glibc"].split("."))] <= [2, 17]
    tools = Toolchain.find(Triple.host(), None, context)
    assert load_test(products[:1], True, (), tools, tmp_path, context) == LoadTest("run", [])
