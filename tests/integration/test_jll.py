"""Torch_jll in real Julia, with its tarballs on loopback and a stand-in for NVIDIA's driver."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from support.artifacts import bind_artifact
from support.cli import torchart
from support.gpu_libraries import STAND_IN_DRIVER
from support.miniature import compile_library
from support.tools import REPOSITORY, julia
from torchart.release.jll import jll_uuid

USE = REPOSITORY / "tests/support/use_jll.jl"
# Torch.jl 0.1.2 does this while it precompiles, and again when it is used.
DEPENDENT = """
module Dependent
using Torch_jll
function failure()
    status = ccall((:at_dim, :libdoeye_caml), Cint, (Ref{Cint}, Ptr{Cvoid}), 0, C_NULL)
    return status, unsafe_string(unsafe_load(cglobal((:myerr, :libdoeye_caml), Cstring)))
end
ccall((:at_grad_set_enabled, :libdoeye_caml), Cint, (Cint,), 0)
const AT_PRECOMPILE = failure()
end
"""


class Environment:
    """A Julia project that has the packages in the current folder, and a depot of its own."""

    def __init__(self, series, *packages):
        self.program = julia(series)
        registry = Path("depot/registries/Empty")
        registry.mkdir(parents=True)
        (registry / "Registry.toml").write_text(
            'name = "Empty"\nuuid = "00000000-0000-4000-8000-000000000000"\nrepo = ""\n[packages]\n'
        )
        script = """using Pkg
            Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
            Pkg.develop([PackageSpec(path=path) for path in ARGS])"""
        self.run(script, *packages, JULIA_PKG_PRECOMPILE_AUTO="0")

    def prefer(self, **preferences):
        lines = [f'{name} = "{value}"' for name, value in preferences.items()]
        Path("project/LocalPreferences.toml").write_text("\n".join(["[Torch_jll]", *lines]))

    def run(self, script, *arguments, **variables):
        variables |= {"JULIA_DEPOT_PATH": f"{Path.cwd()}/depot:", "JULIA_PKG_SERVER": ""}
        done = subprocess.run(
            [
                self.program,
                "--startup-file=no",
                "--project=project",
                "-t3",
                "-e",
                script,
                *arguments,
            ],
            env=os.environ | {"JULIA_PKG_OFFLINE": "true"} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@pytest.fixture(scope="module")
def real_jll(build, mirror, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jll")
    mirror.add(f"/{build.tarball.name}", build.tarball)
    text = (build.folder / "Artifacts.toml").read_text()
    (folder / "Artifacts.toml").write_text(text.replace(build.tarball.parent.as_uri(), mirror.url))
    torchart("jll", "--out", "Torch_jll", "--tarballs", build.tarball.parent, cwd=folder)
    return folder / "Torch_jll"


@pytest.mark.parametrize("series", ["1.6", "1.10", "1.12"])
def test_bare_names_threads_blas_and_a_clean_exit(real_jll, series):
    Path("Dependent/src").mkdir(parents=True)
    Path("Dependent/src/Dependent.jl").write_text(DEPENDENT)
    Path("Dependent/Project.toml").write_text(
        'name = "Dependent"\nuuid = "00000000-0000-4000-8000-000000000001"\nversion = "0.1.0"\n'
        f'[deps]\nTorch_jll = "{jll_uuid("Torch_jll")}"\n'
    )
    assert (
        Environment(series, real_jll, "Dependent").run(f"include({json.dumps(str(USE))})").stdout
        == "true\n" * 5
    )


class TestSelection:
    @pytest.fixture
    def bind(self, context, server, tmp_path):
        """Each CUDA build needs a library of another artifact, and has one that nothing links."""
        blas = compile_library(tmp_path / "nvidia/libcublas.so.99")
        late = compile_library(tmp_path / "nvidia/libcudnn_ops.so.99", "", blas)
        compile_library(tmp_path / "driver/libcuda.so.1", STAND_IN_DRIVER)

        def bind(variant, home="Torch_cublas", **described):
            needs = [] if variant == "cpu" else [blas]
            names = ("libtorch_cpu.so", "libtorch.so", "libdoeye_caml.so")
            own = {
                compile_library(tmp_path / variant / name, "", *needs): "Torch" for name in names
            }
            nvidias = {blas: home, late: home} if needs else {}
            bind_artifact(
                context, variant, libraries=nvidias | own, url_base=server.url, **described
            )
            for tarball in Path("artifacts").iterdir():
                server.add(f"/{quote(tarball.name, safe='+')}", tarball.read_bytes())

        return bind

    def environment(self, series):
        torchart("jll", "--out", "Torch_jll")
        return Environment(series, "Torch_jll")

    def load(self, environment, gpus=None, driver=0, **variables):
        if gpus is not None:
            variables |= {"LD_LIBRARY_PATH": str(Path("driver").absolute())}
        script = """using Torch_jll, Libdl
            print(Torch_jll.variant, " ", any(contains("libcudnn_ops"), dllist()))"""
        return environment.run(script, GPUS=gpus or "", DRIVER=str(driver), **variables)

    def test_the_choice_follows_the_machine_and_the_preference(self, bind, server):
        bind("cpu")
        bind("cu126", gpu_architectures=["sm_70", "sm_80", "sm_90"])
        bind("cu130", gpu_architectures=["sm_80", "sm_90", "compute_90"])
        environment = self.environment("1.6")
        assert self.load(environment, gpus="").stdout == "cpu false"
        assert [path for path, _ in server.requests if "cuda+none" not in path] == []

        # The same depot, and so the same compiled package, on one machine after another.
        assert self.load(environment, "086", 13000).stdout == "cu130 true"
        assert self.load(environment, "086", 12020).stdout == "cu126 true"
        choices = """
            using Torch_jll: Torch_jll, Driver, candidates
            for (version, gpus) in [(v"13.2", [70]), (v"13.0", [90, 70]), (v"13.0", [120]),
                                    (v"12.9", [120]), (v"11.8", [80]), (v"13.0", [61])]
                print(first(first(candidates(driver=() -> Driver(version, gpus)))).variant, " ")
            end"""
        assert environment.run(choices).stdout.split() == [
            "cu126",
            "cu126",
            "cu130",
            "cpu",
            "cpu",
            "cpu",
        ]

        environment.prefer(variant="CPU")
        assert self.load(environment, "086", 13000).stdout == "cpu false"
        environment.prefer(variant="cu118")
        refused = self.load(environment)
        assert refused.stdout == "nothing false"
        assert 'none for the variant preference "cu118"' in refused.stderr
        assert "cu126: x86_64-linux-gnu-cxx11-cuda+12.6" in refused.stderr

    def test_the_bare_name_works_where_the_loader_does_not_know_it(self, context):
        """As on macOS, which goes by an install name with a folder in it."""
        source = 'extern "C" int at_dim() { return 7; }'
        wrapper = compile_library(Path("own/libdoeye_caml.so"), source, soname=False)
        bind_artifact(context, libraries={wrapper: "Torch"})
        script = "using Torch_jll; print(ccall((:at_dim, :libdoeye_caml), Cint, ()))"
        assert self.environment("1.6").run(script).stdout == "7"

    def test_libraries_left_to_the_host_are_searched_for_and_named(self, bind, server, tmp_path):
        bind("cpu")
        bind("cu130", home=None, gpu_architectures=["sm_90"])
        environment = self.environment("1.12")
        lacking = self.load(environment, "090", 13000)
        assert lacking.stdout == "cpu false"
        assert "needs libcublas.so.99, libcudnn_ops.so.99" in lacking.stderr
        assert [path for path, _ in server.requests if "cuda+none" not in path] == []
        shutil.copytree("nvidia", "toolkit/lib64")
        found = self.load(environment, "090", 13000, CUDA_HOME=str(tmp_path / "toolkit"))
        assert found.stdout == "cu130 true"

    @pytest.mark.parametrize(
        ("described", "reason"),
        [
            ({"triple": "aarch64-linux-gnu-cxx11"}, "there is none for x86_64-linux-gnu"),
            ({"floors": {"glibc": "9.99", "glibcxx": "3.4"}}, "is too old"),
        ],
    )
    def test_with_no_build_that_can_load_it_says_why_and_what_exists(self, bind, described, reason):
        bind("cpu", **described)
        done = self.environment("1.10").run("using Torch_jll; print(Torch_jll.is_available())")
        assert done.stdout == "false"
        assert reason in done.stderr
        assert "linux-gnu-cxx11-cuda+none, glibc" in done.stderr
