"""Finding, staging and packing NVIDIA's libraries, with tiny ones for a CUDA 99 in their place."""

import json
import random
import tarfile
import zipfile
from dataclasses import replace

import pytest

from support.libtorch import obtain
from support.miniature import compile_library, miniature_libtorch
from torchart.binary.elf_edit import redirect_needed
from torchart.binary.library import read_linkage
from torchart.core.errors import DownloadError, InputError
from torchart.core.files import require_space
from torchart.core.sizes import parse_size
from torchart.libraries.resolve import Library, LibraryFinder
from torchart.libtorch.request import Request
from torchart.pipeline.pack import Packer
from torchart.pipeline.stage import Stage

GEMM = 'extern "C" void gemm() {}'


def versioned(path, source, tmp_path):
    script = tmp_path / "versions"
    script.write_text("V1 { global: *; };")
    return compile_library(path, source, f"-Wl,--version-script={script}")


@pytest.fixture
def nvidia(tmp_path):
    """The libraries, where no search looks."""
    folder = tmp_path / "hidden"
    versioned(folder / "libcublas.so.99", GEMM, tmp_path)
    compile_library(folder / "libcudnn.so.98")
    compile_library(folder / "libcudnn_ops.so.98", "", compile_library(tmp_path / "libz.so.1"))
    compile_library(folder / "libcudnn_drv.so.98", "", compile_library(tmp_path / "libcuda.so.1"))
    compile_library(folder / "libcudnn_old.so.97")
    compile_library(folder / "libcusolver.so.99")
    return folder


@pytest.fixture
def torch(tmp_path, nvidia, monkeypatch):
    """An installed torch that needs them, and a pip that sees only the wheels that a test makes."""
    root = miniature_libtorch(
        tmp_path / "site/torch", "2.13.0+cu990", extra_libraries=["libc10_cuda.so"]
    )
    (root / "version.py").touch()
    needs = (nvidia / "libcublas.so.99", nvidia / "libcudnn.so.98")
    cuda = compile_library(
        root / "lib/libtorch_cuda.so", 'extern "C" void gemm(); void f() { gemm(); }', *needs
    )
    compile_library(root / "lib/libtorch.so", "", cuda)
    compile_library(root / "lib/libtorch_cuda_linalg.so", "", nvidia / "libcusolver.so.99")
    compile_library(root / "lib/libtorch_python.so")
    (root.parent / "torch-2.13.0.dist-info").mkdir()
    (root.parent / "torch-2.13.0.dist-info/METADATA").write_text(
        "Requires-Dist: sympy\nRequires-Dist: nvidia-cudnn-cu99==1; platform_system == 'Linux'\n"
        "Requires-Dist: cuda-toolkit[cublas,cusolver]==1\nRequires-Dist: nvidia-unused==1\n"
    )
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return root


def write_wheel(folder, name, libraries=(), requires=()):
    stem = f"{name.replace('-', '_')}-1"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-manylinux_2_27_x86_64.whl", "w") as wheel:
        for library in libraries:
            wheel.write(library, f"nvidia/x/lib/{library.name}")
        fields = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1"]
        fields += [f"Requires-Dist: {requirement}" for requirement in requires]
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(f"{stem}.dist-info/License.txt", f"terms of {name}")


def resolve(torch, context, *cuda_paths):
    libtorch, _ = obtain(Request.parse(location=str(torch)), context)
    return LibraryFinder(libtorch, context, cuda_paths).resolve()


def by_name(resolution):
    return {library.name: library for library in resolution.libraries}


@pytest.mark.quick
def test_the_closure_has_what_is_linked_and_what_is_opened_in_load_order(torch, nvidia, context):
    found = resolve(torch, context, nvidia)
    assert list(by_name(found)) == [
        *("libcublas.so.99", "libcudnn.so.98", "libtorch_cuda.so", "libtorch.so"),
        *(
            "libcudnn_drv.so.98",
            "libcudnn_ops.so.98",
            "libcusolver.so.99",
            "libtorch_cuda_linalg.so",
        ),
    ]
    assert [library.name for library in found.libraries if library.links_driver] == [
        "libcudnn_drv.so.98"
    ]
    assert found.from_host == ("libz.so.1",)


@pytest.mark.parametrize(
    "place", ["sys.path", "beside torch", "CONDA_PREFIX", "CUDA_HOME", "the system"]
)
@pytest.mark.quick
def test_every_place_is_searched(torch, nvidia, context, tmp_path, monkeypatch, place):
    prefix = tmp_path / "site" if place == "beside torch" else tmp_path / "prefix"
    folder = {
        "CONDA_PREFIX": prefix / "targets/x86_64-linux/lib",
        "CUDA_HOME": prefix / "lib64",
        "the system": prefix / "lib/x86_64-linux-gnu",
    }.get(place, prefix / "nvidia/cu99/lib")
    folder.parent.mkdir(parents=True)
    nvidia.rename(folder)
    if place == "sys.path":
        monkeypatch.syspath_prepend(prefix)
    elif place == "the system":
        monkeypatch.setattr("torchart.libraries.nvidia.search.SYSTEM_ROOTS", [prefix])
    elif place.isupper():
        monkeypatch.setenv(place, str(prefix))
    cublas = by_name(resolve(torch, context))["libcublas.so.99"]
    assert (cublas.where, cublas.package.name) == (str(folder), "cublas")


def test_a_licence_comes_from_the_toolkit_the_installed_wheel_or_conda(
    torch, nvidia, context, tmp_path
):
    def package():
        found = by_name(resolve(torch, context, nvidia))["libcudnn_ops.so.98"].package
        return found.name, [path.read_text() for path in found.licenses.values()]

    (tmp_path / "LICENSE").write_text("some project's own")
    (tmp_path / "EULA.txt").write_text("NVIDIA toolkit")
    assert package() == ("cudnn", ["NVIDIA toolkit"])

    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "pkg/info/licenses").mkdir(parents=True)
    (tmp_path / "pkg/info/licenses/LICENSE").write_text("conda")
    record = {"name": "libcudnn", "files": ["lib/libcudnn_ops.so.98"]}
    (tmp_path / "conda-meta/a.json").write_text(
        json.dumps(record | {"extracted_package_dir": "pkg"})
    )
    assert package() == ("cudnn", ["conda"])

    info = tmp_path / "nvidia_cudnn_cu99-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: nvidia-cudnn-cu99\n")
    (info / "License.txt").write_text("wheel")
    (info / "RECORD").write_text(f"hidden/libcudnn_ops.so.98,,\n{info.name}/License.txt,,\n")
    assert package() == ("cudnn", ["wheel"])


def test_what_is_missing_or_too_old_comes_from_the_required_wheels(
    torch, nvidia, context, tmp_path
):
    stale = versioned(tmp_path / "old/libcublas.so.99", "", tmp_path).parent
    extras = [f"nvidia-{name}==1; extra == '{name}'" for name in ("cublas", "cusolver", "cufft")]
    write_wheel(tmp_path, "cuda-toolkit", requires=extras)
    for name in ("cublas", "cusolver", "cudnn-cu99", "unused"):
        write_wheel(tmp_path, f"nvidia-{name}", nvidia.glob(f"lib{name.split('-')[0]}*"))
    found = by_name(resolve(torch, context, stale))
    assert found["libcublas.so.99"].origin == "the wheel nvidia-cublas 1"
    assert found["libcudnn_ops.so.98"].package.licenses["License.txt"].read_text().endswith("cu99")
    assert list(context.cache.root.rglob("nvidia_unused*")) == []
    assert by_name(resolve(torch, replace(context, offline=True))) == found


@pytest.mark.quick
def test_libraries_that_belong_together_come_from_one_place(torch, nvidia, context, tmp_path):
    helper = compile_library(nvidia / "libcublasLt.so.99")
    compile_library(torch / "lib/libtorch.so", "", helper, torch / "lib/libtorch_cuda.so")
    first = compile_library(tmp_path / "first/libcublasLt.so.99").parent
    found = by_name(resolve(torch, context, first, nvidia))
    assert {found[name].where for name in ("libcublas.so.99", helper.name)} == {str(nvidia)}


def test_cuda_path_supplies_the_licence_of_a_library_in_the_archive(torch, nvidia, context):
    (torch / "lib/libcublas.so.99").write_bytes((nvidia / "libcublas.so.99").read_bytes())
    (nvidia / "EULA.txt").write_text("NVIDIA toolkit")
    found = by_name(resolve(torch, context, nvidia))["libcublas.so.99"]
    assert (found.origin, [*found.package.licenses]) == ("the libtorch archive", ["EULA.txt"])


def test_with_jlls_a_hashed_name_gives_way_to_the_soname(torch, context, tmp_path):
    hashed = compile_library(torch / "lib/libcudart-0a1b2c3d.so.99")
    compile_library(torch / "lib/libtorch.so", "", hashed)
    compile_library(hashed, "", "-Wl,-soname,libcudart.so.99", soname=False)
    libtorch, _ = obtain(Request.parse(location=str(torch)), context)
    found = LibraryFinder(libtorch, context, cuda_libs="jll").resolve()
    stage = Stage(tmp_path / "stage", "Torch", context, redirects=found.redirects)
    cudart, own = stage.add_libraries(found.libraries)
    assert (cudart.artifact, cudart.library.jll) == (None, "CUDA_Runtime_jll")
    assert cudart.library.name == read_linkage(own.library.path).needed[0] == "libcudart.so.99"


def test_a_name_that_shares_its_bytes_with_another_is_not_overwritten(tmp_path):
    (tmp_path / "versions").write_text("libnccl.so.2 { global: *; };")
    nccl = compile_library(tmp_path / "libnccl.so.2", GEMM, "-Wl,--version-script=versions")
    user = compile_library(
        tmp_path / "libuser.so", 'extern "C" void gemm(); void f() { gemm(); }', nccl
    )
    with pytest.raises(InputError, match=r"cannot be made to do without libnccl"):
        redirect_needed(user, {nccl.name: "libtaomit.so"})


def test_an_unresolved_library_names_who_needs_it_and_where_we_looked(torch, context, tmp_path):
    stale = versioned(tmp_path / "old/libcublas.so.99", "", tmp_path).parent
    with pytest.raises(DownloadError) as failure:
        resolve(torch, replace(context, offline=True), stale)
    message = failure.value.message
    assert f"libtorch_cuda.so -> libcublas.so.99; the one in {stale} lacks gemm" in message
    assert f"Looked in: the libtorch archive, {stale}, " in message
    assert "nvidia-cudnn-cu99==1 is not in the cache, and --offline" in message


def test_a_library_that_must_be_opened_may_not_link_the_driver(torch, nvidia, context, tmp_path):
    compile_library(nvidia / "libcudnn.so.98", "", tmp_path / "libcuda.so.1")
    with pytest.raises(InputError, match=r"driver.*libcudnn.so.98 -> libcuda.so.1"):
        resolve(torch, context, nvidia)


@pytest.mark.quick
def test_staging_gives_each_package_an_artifact_or_leaves_it_out(torch, nvidia, context, tmp_path):
    libraries = resolve(torch, context, nvidia).libraries
    stage = Stage(tmp_path / "bundle", "Torch", context, stripped=True)
    staged = stage.add_libraries(libraries)
    assert {item.artifact for item in staged} == {
        "Torch",
        "Torch_cublas",
        "Torch_cudnn",
        "Torch_cusolver",
    }
    shipped = tmp_path / "bundle/Torch_cublas/lib/libcublas.so.99"
    assert shipped.read_bytes() == (nvidia / "libcublas.so.99").read_bytes()
    assert (tmp_path / "bundle/Torch_cublas/share/licenses/Torch_cublas/NOTICE").exists()
    assert "No licence came with NVIDIA's cublas, cudnn" in stage.warnings[-1]

    staged = Stage(tmp_path / "system", "Torch", context, bundle_cuda=False).add_libraries(
        libraries
    )
    assert [path.name for path in (tmp_path / "system").iterdir()] == ["Torch"]
    assert [item.artifact for item in staged[:3]] == [None, None, "Torch"]


def test_a_library_with_a_hashed_name_stays_beside_its_users(torch, nvidia, context, tmp_path):
    hashed = compile_library(torch / "lib/libcudart-0a1b2c3d.so.99")
    compile_library(torch / "lib/libtorch.so", "", hashed)
    compile_library(hashed, "", "-Wl,-soname,libcudart.so.99", soname=False)
    staged = Stage(tmp_path / "stage", "Torch", context).add_libraries(
        resolve(torch, context).libraries
    )
    assert [(item.artifact, item.is_tied) for item in staged] == [("Torch", True)] * 2


class TestSizeLimit:
    def pack(self, tmp_path, context, limit):
        stage, libraries = Stage(tmp_path / "stage", "Torch", context), []
        for name in ("liba.so", "libb.so", "libc2.so", "libwrapper.so"):
            noise = ",".join(map(str, random.Random(name).randbytes(50_000)))
            path = compile_library(tmp_path / name, f"unsigned char noise[] = {{{noise}}};")
            libraries.append(Library(name, path, "", ""))
        stage.add_licenses({"LICENSE": b"terms"})
        packer = Packer(stage, tmp_path, "{}.tar.gz", limit)
        staged = packer.distribute(stage.add_libraries(libraries))
        return staged, {"Torch": packer.join_main({}), **packer.join_companions()}

    def test_artifacts_are_split_by_file(self, tmp_path, context):
        staged, tarballs = self.pack(tmp_path, context, parse_size("120 kB"))
        assert [item.artifact for item in staged] == ["Torch", "Torch_2", "Torch_2", "Torch"]
        assert all(tarball.path.stat().st_size < 120_000 for tarball in tarballs.values())
        with tarfile.open(tarballs["Torch_2"].path) as archive:
            assert archive.getnames() == [
                "share/licenses/Torch_2/LICENSE",
                "lib/libb.so",
                "lib/libc2.so",
            ]

    def test_one_file_that_is_too_large_stops_the_build(self, tmp_path, context):
        with pytest.raises(InputError, match="has to stay under") as failure:
            self.pack(tmp_path, context, 40_000)
        assert "--cuda-arch" in failure.value.remedy


def test_disk_space_is_checked(tmp_path):
    require_space(tmp_path / "not/yet/there", 1, "This")
    with pytest.raises(InputError, match=r"This needs .* MB are free"):
        require_space(tmp_path, 1 << 60, "This")
