"""One real CUDA build, on a machine that need have no GPU."""

import json
import os
import shutil
import sys
import tarfile
import zlib
from pathlib import Path

import pytest
import tomlkit

from support import cuda_start
from support.cli import COMMAND, torchart
from support.gpu_libraries import cubin_hashes, listed_by_cuobjdump
from support.libtorch import SHARED_CACHE, TRIPLE, wheel
from support.miniature import compile_library
from support.tools import julia, require, run
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.manifest import Manifest
from torchart.core.files import chunks
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.verifying.entries import CheckedEntry
from torchart.verifying.on_gpu import compute_on

pytestmark = pytest.mark.large
# Runs torchart, then prints the most memory that its own process ever held, in kB.
# getrusage would give pytest's peak where that is higher, as a child inherits it.
MEASURED = [
    *(sys.executable, "-c"),
    "import atexit, re, runpy, sys;"
    r"peak = lambda: re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1];"
    "atexit.register(lambda: print(peak(), file=sys.stderr));"
    f"runpy.run_module({COMMAND[-1]!r}, run_name='__main__')",
]
HAS_GPU = Path("/dev/nvidiactl").exists()


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    shutil.copy(build.folder / "Artifacts.toml", folder)
    yield folder
    shutil.rmtree(folder)


def arguments():
    return ("--variant", "cu130", "--triple", TRIPLE, "--libtorch", wheel("2.14.1", "cu130"))


@pytest.fixture(scope="module")
def cuda(folder):
    options = {"command": MEASURED, "cwd": folder, "TORCHART_CACHE_DIR": SHARED_CACHE}
    return torchart("build", *arguments(), "--json", LDFLAGS="-Wl,--as-needed", **options)


@pytest.fixture(scope="module")
def original(cuda):
    unpacked = SHARED_CACHE / "v1/unpacked" / cuda.json["manifest"]["source"]["sha256"]
    return unpacked / "torch/lib/libtorch_cuda.so"


def test_it_is_bound_beside_the_cpu_entry(cuda, folder):
    toml = ArtifactsToml.read(folder / "Artifacts.toml")
    assert [entry.triple.tags["cuda"] for entry in toml.entries("Torch")] == ["none", "13.0"]
    companions = {part["name"]: part for part in cuda.json["companions"]}
    assert {"Torch_cublas", "Torch_cudnn", "Torch_cusolver", "Torch_nvrtc"} < companions.keys()
    assert all(toml.data[name][0]["lazy"] for name in companions)
    assert max(part["size"] for part in [cuda.json, *companions.values()]) < 2 << 30
    assert cuda.err.count("NVIDIA's libraries. Its licences") == 1


def test_a_reused_build_holds_to_the_lock_file(cuda, folder):
    """Its search is not run again, so it has to pin the wheels that the search fetched."""
    Path("torchart.yaml").touch()
    again = ("build", *arguments(), "--json", "--config", Path("torchart.yaml").absolute())
    options = {"cwd": folder, "TORCHART_CACHE_DIR": SHARED_CACHE, "LDFLAGS": "-Wl,--as-needed"}
    assert torchart(*again, **options).json["cached"]
    lock = tomlkit.parse(Path("torchart.lock").read_text())
    (cudnn,) = (pin for key, pin in lock["sources"].items() if "cudnn" in key)
    cudnn["sha256"] = "0" * 64
    Path("torchart.lock").write_text(tomlkit.dumps(lock))
    assert "cudnn" in torchart(*again, "--offline", expect=3, **options).err


def test_it_is_complete(cuda):
    manifest = cuda.json["manifest"]
    order = [library["name"] for library in manifest["libraries"]]
    assert {"libtorch_cuda_linalg.so", "libcudnn_ops.so.9", "libnvrtc-builtins.so.13.0"} < set(
        order
    )
    assert (
        order.index("libnvJitLink.so.13")
        < order.index("libcusparse.so.12")
        < order.index("libtorch.so")
    )
    assert all(library["origin"] for library in manifest["libraries"])
    # It uses libc10_cuda without linking it.
    assert [row["name"] for row in manifest["libraries"] if not row["open"]] == [
        "libtorch_nvshmem.so"
    ]
    assert manifest["host_libraries"] == ["libz.so.1"]
    assert manifest["gpu_architectures"] == ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
    assert 290e6 < cuda.json["cuda_arch_would_save"]["9.0"] < 320e6


def test_audit_gives_no_false_alarm(cuda):
    (part,) = (part for part in cuda.json["companions"] if part["name"] == "Torch_cusparse")
    for tarball in (cuda.json["tarball"], part["tarball"]):
        findings = torchart("audit", tarball, "--json").json["findings"]
        assert {f["code"] for f in findings if f["severity"] != "note"} <= {"floor-raised"}


def test_torchart_itself_stays_small(cuda):
    assert int(cuda.err.split()[-1]) < 300_000


def test_the_wrapper_keeps_libtorch_cuda_and_nvidias_files_are_untouched(cuda, tmp_path):
    run("tar", "-xzf", cuda.json["tarball"], "--occurrence", "lib/libdoeye_caml.so")
    assert "[libtorch_cuda.so]" in run(require("readelf"), "-d", "lib/libdoeye_caml.so")
    (part,) = (part for part in cuda.json["companions"] if part["name"] == "Torch_cufile")
    with tarfile.open(part["tarball"]) as archive:
        assert b"NVIDIA" in archive.extractfile("share/licenses/Torch_cufile/License.txt").read()
        shipped = archive.extractfile("lib/libcufile.so.0").read()
    assert shipped in [
        path.read_bytes() for path in SHARED_CACHE.glob("v1/unpacked/*/nvidia/*/lib/libcufile.so.0")
    ]


def test_the_device_check_computes_with_the_artifacts_on_the_cpu(cuda, folder):
    toml = ArtifactsToml.read(folder / "Artifacts.toml")
    manifest = Manifest.parse(json.dumps(cuda.json["manifest"]).encode())
    parts = [
        CheckedEntry(toml.entries(part["name"])[-1], Path(part["tarball"]), manifest, ())
        for part in [cuda.json, *cuda.json["companions"]]
    ]
    outcome = compute_on("cpu", parts, "doeye_caml", Context(Cache(folder / "cache")))
    assert outcome.output.startswith("On cpu, these agree with the CPU: a matrix product, a conv")


@pytest.mark.skipif(HAS_GPU, reason="the stub stands for the driver too")
def test_cuda_starts_while_another_thread_calls_and_each_card_is_waited_for(cuda, original):
    run("tar", "-xzf", cuda.json["tarball"], "--occurrence", "lib/libdoeye_caml.so")
    for part in cuda.json["companions"]:
        if part["name"] in ("Torch_cudart", "Torch_cupti"):
            run("tar", "-xzf", part["tarball"], "lib")
    stub = compile_library(Path("libcuda.so.1").absolute(), cuda_start.STUB)
    folders = ["lib", original.parent, *SHARED_CACHE.glob("v1/unpacked/*/nvidia/*/lib")]
    variables = {"LD_PRELOAD": str(stub), "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}
    command = (sys.executable, "-I", cuda_start.__file__, "lib/libdoeye_caml.so")
    for _ in range(3):
        output = run(*command, env=os.environ | variables)
        assert output == f"{2 * 4096} {1 << 31}\nwaits for 0\nwaits for 1\n"


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
def test_it_computes_on_the_gpu(cuda, folder):
    assert "On cuda, these agree" in torchart("verify", "--gpu", cwd=folder).out


@pytest.mark.sweep
@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_julia_loads_it_with_no_driver_and_verify_reports_no_device(cuda, folder):
    done = torchart("verify", "--julia", "--gpu", "--json", expect=1, cwd=folder, JULIA=julia())
    entry = done.json["entries"][1]
    assert "multiplied two matrices" in entry["julia"]
    assert ["no CUDA device" in finding["cause"] for finding in entry["findings"]] == [True]


@pytest.mark.sweep
def test_pruning_libtorch_cuda_for_one_gpu(original, tmp_path):
    listed = torchart("archs", original, "--json").json["libraries"][0]["code"]
    ours = {code.removesuffix("f"): facts["entries"] for code, facts in listed.items()}
    assert ours == listed_by_cuobjdump(original)

    out = tmp_path / "libtorch_cuda.so"
    torchart("prune", original, "--cuda-arch", "9.0", "--out", out)
    assert out.stat().st_size <= 230e6
    gzip = zlib.compressobj(1)
    with out.open("rb") as stream:
        assert sum(len(gzip.compress(chunk)) for chunk in chunks(stream)) <= 90e6
    assert listed_by_cuobjdump(out) == {code: ours[code] for code in ("sm_90", "sm_90a")}
    assert cubin_hashes(out, "sm_90a") == cubin_hashes(original, "sm_90a")


@pytest.mark.sweep
def test_own_wrapper_with_a_kernel_pruned_and_leaving_nvidias_libraries_to_the_host(cuda, tmp_path):
    require("nvcc")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.cpp").write_text("#ifndef USE_CUDA\n#error\n#endif\n#include <cudnn.h>\n")
    (tmp_path / "mine/k.cu").write_text(
        "__global__ void k(int* p) { *p = 1; }\nvoid f() { k<<<1, 1>>>(0); }"
    )
    done = torchart(
        *("build", "--libtorch", wheel("2.14.1", "cu130"), "--wrapper", "mine", "--offline"),
        *("--cuda-libs", "system", "--cuda-arch", "9.0+PTX", "--max-asset-size", "150MB"),
        TORCHART_CACHE_DIR=SHARED_CACHE,
    )
    assert "have not been run" in done.err
    assert "Its licences" not in done.err
    assert "not shipped" in done.out
    assert "libcublas.so.13" in done.out.split("\nNeeds")[1]
    main, second = sorted((tmp_path / "artifacts").iterdir())
    assert second.name.startswith("Torch_2.")
    run("tar", "-xzf", main, "lib/libdoeye_caml.so", "share/torchart")
    assert listed_by_cuobjdump(tmp_path / "lib/libdoeye_caml.so") == {"sm_90": 1, "compute_90": 1}
    manifest = (tmp_path / "share/torchart/manifest.json").read_text()
    assert '"cuda_arch": "9.0+PTX"' in manifest
    assert '"gpu_architectures": [\n    "sm_90"\n  ]' in manifest


@pytest.mark.sweep
def test_an_added_operators_kernel_gets_libtorchs_architectures(tmp_path):
    require("nvcc")
    Path("mine").mkdir()
    Path("mine/k.cu").write_text(
        """#include <ATen/core/Tensor.h>
        __global__ void set(float* first) { *first = 1; }
        void mark(const at::Tensor& t) { set<<<1, 1>>>(t.data_ptr<float>()); }"""
    )
    refused = torchart("build", *arguments(), "--operators", "mine", expect=2)
    assert "CPU builds leave .cu files out" in refused.err
    Path("mine/names.cpp").write_text(
        """#include <torch/library.h>
        void mark(const at::Tensor& t);
        TORCH_LIBRARY(mine, m) { m.def("mark", mark); }"""
    )
    small = ("--cuda-libs", "system", "--cuda-omit", "optional", "--operators", "mine")
    built = torchart("build", *arguments(), *small, "--json", TORCHART_CACHE_DIR=SHARED_CACHE).json
    (library,) = built["manifest"]["operators"]
    assert library["registers"] == ["mine::mark"]
    run("tar", "-xzf", built["tarball"], f"lib/{library['name']}")
    codes = listed_by_cuobjdump(tmp_path / "lib" / library["name"])
    assert {*codes} == {*built["manifest"]["gpu_architectures"]}
