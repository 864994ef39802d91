"""NVIDIA's real cuDNN, NVRTC and cuRAND: sets that are not whole, and those of another CUDA."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.cli import torchart
from support.libtorch import SHARED_CACHE, nvidia_wheels, obtain
from support.miniature import ORIGIN, compile_library, miniature_libtorch
from torchart.core.errors import InputError
from torchart.host.cache import Cache
from torchart.libraries.resolve import LibraryFinder
from torchart.libtorch.request import Request

pytestmark = pytest.mark.large
LINKED = ("libcudnn.so.9", "libnvrtc.so.13", "libcurand.so.10")


def real(name):
    return nvidia_wheels().wheel_of(name).library(name)


@pytest.fixture
def libtorch():
    """As the official zips from 2.14 on: NVIDIA's files by the needed lists, and no licence."""
    root = miniature_libtorch(Path("libtorch").absolute(), "2.14.1+cu130", 1, ["libc10_cuda.so"])
    for name in LINKED:
        (root / "lib" / name).symlink_to(real(name))
    compile_library(root / "lib/libtorch.so", "", *(root / "lib" / n for n in LINKED), ORIGIN)
    return root


def resolve(root, context, *cuda_paths):
    context = replace(context, cache=Cache(SHARED_CACHE))
    probed, _ = obtain(Request.parse(location=str(root)), context)
    return {
        each.name: each for each in LibraryFinder(probed, context, cuda_paths).resolve().libraries
    }


def gaps(*arguments, expect):
    findings = torchart("audit", *arguments, "--json", expect=expect).json["findings"]
    return [f"{f['file']} {f['cause']}" for f in findings if f["code"] == "nvidia-incomplete"]


def test_a_zips_sets_are_completed_and_its_libraries_get_their_licences(libtorch, context):
    found = resolve(libtorch, context)
    cudnn = {each.origin for name, each in found.items() if "cudnn" in name}
    assert cudnn == {"the wheel nvidia-cudnn-cu13 9.24.0.43"}
    assert {"libcudnn_graph.so.9", "libcudnn_ext.so.9", "libnvrtc-builtins.so.13.0"} < found.keys()
    assert found["libcurand.so.10"].origin == "the libtorch archive"
    own = nvidia_wheels().wheel_of("libcurand").package("").licenses["License.txt"]
    assert [p.read_bytes() for p in found["libcurand.so.10"].package.licenses.values()] == [
        own.read_bytes()
    ]


def test_audit_and_the_load_test_each_find_the_gap_with_no_gpu(libtorch, context):
    found = resolve(libtorch, context)
    for name in LINKED:
        (libtorch / "lib" / name).unlink()
        shutil.copy(real(name), libtorch / "lib" / name)
    static, cudnn, nvrtc = (
        gaps(libtorch, expect=1),
        *sorted(gaps(libtorch, "--load", expect=1)[2:]),
    )
    assert ["libcudnn_adv.so.9" in static[0], "libnvrtc-builtins" in static[1]] == [True, True]
    assert cudnn.startswith("libcudnn.so.9 it loads, but cudnnCreate fails")
    assert "nvrtcCompileProgram gave the error 7" in nvrtc
    assert len(gaps(libtorch / "lib/libtorch.so", expect=1)) == 2

    for name in found.keys() - {path.name for path in (libtorch / "lib").iterdir()}:
        shutil.copy(found[name].path, libtorch / "lib" / name)
    assert gaps(libtorch, "--load", expect=0) == gaps(libtorch / "lib/libtorch.so", expect=0) == []


def test_a_set_is_not_completed_from_another_version(libtorch, context):
    later = nvidia_wheels().get(Requirement("nvidia-cuda-nvrtc==13.3.33"))
    (libtorch / "lib/libnvrtc.so.13").unlink()
    (libtorch / "lib/libnvrtc.so.13").symlink_to(later.library("libnvrtc.so.13"))
    with pytest.raises(InputError) as failure:
        resolve(libtorch, context)
    assert "the one in the libtorch archive lacks libnvrtc-builtins" in failure.value.message
    assert (
        "nvidia-cuda-nvrtc 13.0.88 is another version than the archive's" in failure.value.message
    )
    folder = later.library("libnvrtc-builtins.so.13.3").parent
    assert resolve(libtorch, context, folder)["libnvrtc-builtins.so.13.3"].where == str(folder)


@pytest.mark.parametrize(
    ("name", "older"),
    [
        ("libcurand.so.10", "nvidia-curand-cu12==10.3.10.19"),
        pytest.param("libcudnn.so.9", "nvidia-cudnn-cu12==9.10.2.21", marks=pytest.mark.sweep),
    ],
)
def test_a_library_of_cuda_12_is_passed_over_although_its_soname_is_the_same(
    libtorch, context, monkeypatch, name, older
):
    (libtorch / "lib" / name).unlink()
    place = nvidia_wheels().get(Requirement(older))
    (folder,) = {place.library(each).parent for each in place.names if ".so" in each}
    monkeypatch.setenv("CUDA_HOME", str(folder))
    assert resolve(libtorch, context)[name].origin.startswith("the wheel")
    assert resolve(libtorch, context, folder, real(name).parent)[name].where == str(
        real(name).parent
    )
