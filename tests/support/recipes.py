"""Writing recipes from tiny libtorchs, evaluating them in Julia, and running their scripts."""

import os
import shutil
from pathlib import Path

import tomlkit

from support.cli import torchart
from support.julia import git
from support.miniature import (
    compile_dll,
    compile_dylib,
    compile_library,
    miniature_libtorch,
    zip_of,
)
from support.tools import julia, require, run
from torchart.core.triple import Triple
from torchart.platforms.cmake import cmake_program
from torchart.wrapper.schemas import SCHEMA_HEADER

PUBLIC = ("--source-url", "https://example.invalid/", "--license", "LICENSE")


def recipe(*arguments, **options):
    return torchart("recipe", "--out", "Yggdrasil", "--json", *arguments, **options)


def write_targets(targets):
    rows = (f"- {{triple: {triple}, libtorch: {archive}}}\n" for triple, archive in targets)
    Path("torchart.yaml").write_text("license: LICENSE\ntargets:\n" + "".join(rows))


def wrapper_repo(remote="git@example.org:me/TorchWrapper.git"):
    git(".", "init", "-q", "-b", "main", "TorchWrapper")
    git("TorchWrapper", "remote", "add", "origin", remote)
    return "--wrapper-repo", "TorchWrapper"


def evaluate(*arguments, name="Torch"):
    """Each call of build_tarballs, by its triple."""
    environment = {"JULIA_LOAD_PATH": f"{Path.cwd()}/Yggdrasil/packages:@stdlib"}
    environment |= {"JULIA_DEPOT_PATH": f"{Path.cwd()}/depot:"}
    command = (julia(), "--startup-file=no", "--compile=min", "build_tarballs.jl", *arguments)
    printed = run(*command, cwd=f"Yggdrasil/T/{name}", env=os.environ | environment)
    calls = {
        str(Triple.parse(call["triple"])): call for call in tomlkit.parse(printed).unwrap()["call"]
    }
    for triple in (triple for triple in calls if triple.endswith("cuda+none")):
        with_cuda = [t for t in calls if t.startswith(triple.removesuffix("none")) and t != triple]
        assert with_cuda or arguments, "Yggdrasil has cuda+none only beside a CUDA build"
    return calls


def small_zip(variant, version="2.13.0", schemas=("abs(Tensor self) -> Tensor",), arch="x86_64"):
    """It holds some of what it links, as PyTorch's zips do. `arch` may be macos or windows."""
    root = Path(arch, f"{version}+{variant}").absolute()
    miniature_libtorch(root, root.name, extra_libraries=["libc10_cuda.so"] * (variant != "cpu"))
    (root / SCHEMA_HEADER).write_text("".join(f'// {{"schema": "aten::{s}"}}\n' for s in schemas))
    lib, compiler = root / "lib", "aarch64-linux-gnu-g++" if arch == "aarch64" else "c++"
    if arch == "macos":
        shutil.rmtree(lib)
        openmp = compile_dylib(
            lib / "libomp.dylib", "int two;", "-install_name", "/opt/libomp.dylib"
        )
        core = compile_dylib(lib / "libc10.dylib", "int one;")
        compile_dylib(lib / "libtorch.dylib", "", core, openmp)
    elif arch == "windows":
        shutil.rmtree(lib)
        for name in ("c10", "torch_cpu", "torch"):
            compile_dll(lib / f"{name}.dll", "__declspec(dllexport) int one;")
    else:
        source = "#include <string>\nnamespace c10 { void use(std::string) {} }"
        needs = [compile_library(lib / "libc10.so", source, compiler=compiler)]
        paths = [lib / "libgomp-0a1b2c3d.so.1"]
        if variant != "cpu":
            paths += [lib / "libcublas.so.13", lib / "libcufile.so.0"]
            paths += [root.parent / f"lib{name}" for name in ("cudnn.so.9", "nvshmem_host.so.3")]
        needs += [compile_library(path, compiler=compiler) for path in paths]
        compile_library(lib / "libtorch.so", "", *needs, compiler=compiler)
    return zip_of(root, Path(f"libtorch-{arch}-{root.name}.zip"))


def run_script(call, workspace, compiler, archive=None, operators=None, published=None):
    """Run a call's script in a workspace like BinaryBuilder's, and return its prefix."""
    prefix, sources = workspace / "destdir", workspace / "srcdir"
    sources.mkdir(parents=True)
    for source in call["sources"]:
        target = source.get("target", "")
        if source["kind"] == "folder":
            shutil.copytree(source["path"], sources / target)
        elif source["kind"] == "git":
            git(sources, "clone", Path("TorchWrapper").absolute())
            git(sources / "TorchWrapper", "checkout", source["commit"])
        elif source["kind"] == "archive":
            shutil.unpack_archive(published if target else archive, sources / target)
        else:
            require("unzip")
            shutil.copy(operators if target.startswith("operators") else archive, sources / target)
    (workspace / "target.cmake").write_text(f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR x86_64)
        set(CMAKE_CXX_COMPILER {compiler})
        set(CMAKE_FIND_ROOT_PATH {prefix})
        set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)""")
    tools = [
        str(Path(tool).parent) for tool in (cmake_program(), require("make" if compiler else "git"))
    ]
    variables = {
        **{"PATH": os.pathsep.join([*tools, os.defpath]), "nproc": "2"},
        **{"prefix": prefix, "libdir": prefix / "lib", "includedir": prefix / "include"},
        **{"WORKSPACE": workspace, "SRC_NAME": call["name"], "bb_full_target": call["triple"]},
        "CMAKE_TARGET_TOOLCHAIN": workspace / "target.cmake",
    }
    commands = 'install_license() { install -D -t "$prefix/share/licenses/$SRC_NAME" "$1"; }\n'
    run("bash", "-ec", commands + call["script"], env=variables, cwd=workspace / "srcdir")
    return prefix
