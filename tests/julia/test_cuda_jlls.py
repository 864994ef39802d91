"""Real libtorch with the optional libraries omitted, beside NVIDIA's wheels of a later CUDA."""

import json
import re
import shutil
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.cli import torchart
from support.cuda_jlls import write_cuda_jlls
from support.julia import Julia
from support.libtorch import SHARED_CACHE, nvidia_wheels, wheel
from support.miniature import compile_library
from support.tools import julia, require, run
from torchart.libraries.nvidia.rules import jll_of, package_of

pytestmark = pytest.mark.large
# Those of CUDA 13.3. Its cuBLAS needs 12 symbols that the cuBLASLt of torch's pin lacks.
LATER = ("nvidia-cublas==13.6.0.2", "nvidia-cuda-runtime==13.3.29", "nvidia-cuda-nvrtc==13.3.33")
# This function needs no GPU, so it takes an exception through libtorch's own code.
CALLER = """#include <exception>
    #include <string>
    namespace torch::cuda::nccl { struct ncclUniqueId; void get_unique_id(ncclUniqueId&); }
    extern "C" const char* use_nccl(torch::cuda::nccl::ncclUniqueId* id) {
      static std::string said;
      try { get_unique_id(*id); } catch (const std::exception& error) { said = error.what(); }
      return said.c_str();
    }"""
USE = """using Libdl
    foreach(name -> Core.eval(Main, :(using $(Symbol(name)))), split(ARGS[1]))
    mapped = unique(last(split(line)) for line in eachline("/proc/self/maps"))
    foreach(println, filter(contains(r"/lib(cu[^r]|cura|nv|nccl)"), mapped))
    blas = dlopen(ARGS[2])
    println("resolves ", all(split(ARGS[3])) do name
        dlsym(dlopen("libcublasLt.so.13"), name) == dlsym(blas, name)
    end)
    result = Ref{Ptr{Cvoid}}()
    ccall(dlsym(dlopen(Main.Torch_jll.libdoeye_caml), :aten__cslt_compress), Cint,
          (Ref{Ptr{Cvoid}}, Ptr{Cvoid}), result, C_NULL)
    println(unsafe_string(unsafe_load(Ptr{Cstring}(dlsym(dlopen("libdoeye_caml"), :myerr)))))
    use_nccl = dlsym(dlopen(ARGS[4]), :use_nccl)
    println(unsafe_string(ccall(use_nccl, Cstring, (Ptr{UInt8},), zeros(UInt8, 128))))"""


@pytest.fixture(scope="module", params=["jll", pytest.param("bundle", marks=pytest.mark.sweep)])
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    omit = [] if request.param == "jll" else ["--cuda-omit", "optional"]
    arguments = ("--libtorch", wheel("2.14.1", "cu130"), "--cuda-arch", "9.0", *omit, "--json")
    options = {"cwd": folder, "TORCHART_CACHE_DIR": SHARED_CACHE}
    yield torchart("build", "--cuda-libs", request.param, *arguments, **options).json
    shutil.rmtree(folder)


@pytest.mark.sweep
def test_it_is_small_and_the_manifest_says_what_is_left_out(built):
    manifest, size = built["manifest"], sum(p["size"] for p in [built, *built["companions"]])
    assert manifest["omitted"] == {
        "cufile": ["libcufile.so.0"],
        "cusparselt": ["libcusparseLt.so.0"],
        "nccl": ["libnccl.so.2"],
        "nvshmem": ["libnvshmem_host.so.3"],
    }
    assert not re.search("nccl|cufile|Lt.so.0|shmem_host", json.dumps(manifest["libraries"]))
    assert manifest["host_libraries"] == ["libz.so.1"]
    if manifest["options"]["cuda_libs"] == "jll":
        bounds = {"CUDA_Runtime_jll": "0.19", "CUDNN_jll": "9.24"}
        assert (manifest["jlls"], built["companions"]) == (bounds, [])
    assert size <= (210e6 if "jlls" in manifest else 1800e6)


@pytest.mark.sweep
def test_in_either_order_one_copy_of_each_library_is_mapped_and_all_resolves(built):
    wheels = nvidia_wheels()
    later = [nvidia_wheels().get(Requirement(text)) for text in LATER]
    theirs = []
    for name in filter(jll_of, (row["name"] for row in built["manifest"]["libraries"])):
        place = next((p for p in later if package_of(name) in map(package_of, p.names)), None)
        own = name.replace("builtins.so.13.0", "builtins.so.13.3")
        theirs.append((place or wheels.wheel_of(name)).library(own))
    write_cuda_jlls("packages", theirs)
    torchart("jll", "--out", "packages/Torch_jll", "--artifacts-toml", built["artifacts_toml"])
    runner = Julia("1.12").see_packages_in("packages")
    runner.prefer(variant="cu130")
    main = runner.depot / "artifacts" / built["git_tree_sha1"]
    main.mkdir(parents=True)
    run("tar", "-xzf", built["tarball"], "-C", main)
    assert "[libtaomit.so]" in run(require("readelf"), "-d", main / "lib/libtaomit.so")

    (blas,) = (path for path in theirs if path.name == "libcublas.so.13")
    wanted = re.findall(r"U (cublasLt\w+)", run("nm", "-D", blas))
    assert sum(name.endswith("ForStream") for name in wanted) >= 12
    caller = compile_library(
        Path("libcaller.so").absolute(), CALLER, "-std=c++17", main / "lib/libtorch_cuda.so"
    )
    for order in ("Torch_jll CUDNN_jll", "CUDNN_jll Torch_jll"):
        done = runner.run(USE, order, blas, " ".join(wanted), caller, LD_BIND_NOW=1)
        *mapped, resolves, sparse, nccl = done.stdout.splitlines()
        assert sorted(mapped) == sorted(str(path.resolve()) for path in theirs)
        assert resolves == "resolves true"
        assert "needs NVIDIA's cuSPARSELt, which --cuda-omit has left out" in sparse
        assert nccl.startswith("ncclGetUniqueId is in NVIDIA's NCCL, which --cuda-omit")


@pytest.mark.sweep
def test_verify_computes_with_it_in_julia(built):
    options = {"TORCHART_CACHE_DIR": SHARED_CACHE, "JULIA": julia()}
    done = torchart("verify", "--julia", "--artifacts-toml", built["artifacts_toml"], **options)
    assert "multiplied two matrices" in done.out
