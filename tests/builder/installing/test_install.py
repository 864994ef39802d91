"""`install`, with real Julia and no registry: on real libtorch, and on tiny libraries."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit

from support.artifacts import loadable_pair, tiny_result
from support.cli import torchart
from support.gpu_libraries import STAND_IN_DRIVER
from support.julia import Julia, commit_all, on_each_julia, write_package
from support.libtorch import SHARED_CACHE, TRIPLE, ZIP_PATH, pytorch_site
from support.miniature import compile_library
from support.released import SECOND, THIRD, lost_keys
from support.second_device import LIKE_APPLES, LIKE_CUDA, second_device
from support.tools import REPOSITORY
from torchart.core.errors import ToolchainError
from torchart.core.files import files_below
from torchart.core.gpu import Architectures
from torchart.core.variant import Variant
from torchart.installing.beside_cuda import CudaInProject, _old_gpu
from torchart.installing.gpu_trial import try_device
from torchart.installing.install import _plans, add_results
from torchart.installing.julia_project import JuliaProject
from torchart.installing.variant_choice import describe_download, variants_for_this_machine
from torchart.julia_packages.jll_project import jll_uuid
from torchart.julia_packages.package import apply_plan
from torchart.libraries.nvidia.driver import Driver
from torchart.libraries.nvidia.jlls import admits
from torchart.libtorch.request import Request

USE = REPOSITORY / "tests/julia/use_jll.jl"
# Torch.jl calls the wrappers while it precompiles, and again when it is used: its main branch
# by the JLL's variable, and 0.1.2 by the bare name.
CLIENT = """
using Torch_jll, TorchCAPI_jll
function failures()
    statuses = (ccall((:at_dim, :libdoeye_caml), Cint, (Ref{Cint}, Ptr{Cvoid}), 0, C_NULL),
                ccall((:at_device, libtorch_c_api), Cint, (Ref{Cint}, Ptr{Cvoid}), 0, C_NULL))
    return statuses, unsafe_string(unsafe_load(cglobal((:myerr, :libdoeye_caml), Cstring))),
           unsafe_string(unsafe_load(cglobal((:myerr, libtorch_c_api), Cstring)))
end
const AT_PRECOMPILE = failures()
"""
PRODUCT = "using LibTorchCApi; print(Array(Tensor([1.0 2]) * Tensor([3.0, 4])))"
JLLS = {name: jll_uuid(name) for name in ("Torch_jll", "TorchCAPI_jll")}


def state_of(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files_below(Path(folder))
    }


def beside_the_builds(julia, mirror):
    return julia.variables | {"TORCHART_CACHE_DIR": SHARED_CACHE, "TORCHART_MIRROR": mirror.url}


@on_each_julia("1.10")
def test_from_one_command_to_a_package_with_torch_jls_bound(
    pair, mirror, series, context, monkeypatch
):
    julia = Julia(series, compiles=True)
    variables = beside_the_builds(julia, mirror)
    done = torchart("install", "--project", "My $Project", "--json", **variables)
    assert "Taking the cpu variant, as there is no NVIDIA driver. libtorch needs no" in done.err
    assert [(each["name"], each["version"]) for each in done.json["packages"]] == [
        ("Torch_jll", "2.13.0+0"),
        ("TorchCAPI_jll", "0.2.21300+0"),
        ("LibTorchCApi", "0.2.21300+0"),
    ]
    assert lost_keys("install", done.json) == set()
    # An empty one would keep Pkg from ever installing General.
    assert not (julia.depot / "registries").exists()

    before = state_of("My $Project")
    assert not torchart("install", "--project", "My $Project", "--json", **variables).json[
        "changed"
    ]
    assert state_of("My $Project") == before
    for place in (Path.cwd(), SHARED_CACHE):
        assert not any(bytes(place) in content for content, _ in before.values())

    # Before the project moves, after which Julia would compile the bindings again.
    assert julia.run(PRODUCT, project="My $Project").stdout == "[11.0]"
    project_file = Path("My $Project/Project.toml").absolute()
    project = JuliaProject(julia.program, project_file, Path(), series)
    for name, value in julia.variables.items():
        monkeypatch.setenv(name, value)
    assert try_device(project, "cpu", context).endswith("a kernel that is compiled at run time")
    with pytest.raises(ToolchainError, match="libtorch finds no CUDA device"):
        try_device(project, "cuda", context)
    for name, value in second_device().items():
        monkeypatch.setenv(name, value)
    Path("second.jl").write_text(
        'using LibTorchCApi; LibTorchCApi.load_operators(ENV["SECOND_DEVICE"])'
    )
    preload = ["--compile=min", "-L", Path("second.jl").absolute()]
    beside = SimpleNamespace(run=lambda words, *rest: project.run([*preload, *words], *rest))
    for device in (LIKE_CUDA, LIKE_APPLES):
        assert try_device(beside, device, context).startswith(f"on {device}, these agree")
    with pytest.raises(ToolchainError, match="a matrix product fails on second:3"):
        try_device(beside, "second:3", context)

    client = write_package("Client", CLIENT, bounds={"TorchCAPI_jll": "0.2"}, **JLLS)
    shutil.move("My $Project", "project")
    commit_all(client)
    julia.pkg("Pkg.add(url=ARGS[1])", client)
    Path("versions.map").write_text("OMP_5.0.1 { omp_fulfill_event; };")
    gomp = compile_library(
        Path("stub/libgomp.so.1"),
        'extern "C" void omp_fulfill_event() {}',
        "-Wl,--version-script=versions.map",
    )
    source = 'extern "C" void omp_fulfill_event(); void use() { omp_fulfill_event(); }'
    needs_openmp_5 = compile_library(Path("libuser.so").absolute(), source, gomp)
    used = julia.run(f"include({json.dumps(str(USE))})", needs_openmp_5, options=["-t3"])
    assert used.stdout == "true\n" * 7

    # PyTorch's own libtorch, as `import torch` leaves it in a process.
    theirs = pytorch_site() / "torch/lib/libtorch.so"
    script = """Base.Libc.Libdl.dlopen(ARGS[1])
        using Client, Torch_jll; print(libtorch, Client.failures()[1])"""
    assert julia.run(script, theirs).stdout == f"{theirs}(1, 1)"


@on_each_julia(None)
def test_the_installed_bindings_pass_their_tests_and_need_no_compiling(pair, mirror, series):
    julia = Julia(series, compiles=True)
    torchart("install", "--project", "My $Project", **beside_the_builds(julia, mirror))
    # From 1.11 on, Pkg wants the tests' Statistics from General.
    if series in ("1.6", "1.10"):
        # With bounds checks as usual, it need not be compiled a second time.
        flags = "--compile=min" + " --check-bounds=auto" * (series != "1.6")
        options = f'test_args=["differential"], julia_args=`{flags}`'
        tested = julia.pkg(
            f'Pkg.test("LibTorchCApi"; {options})', project="My $Project", TORCHART_CASES=30
        )
        assert "LibTorchCApi tests passed" in tested.stdout + tested.stderr
    shutil.move("My $Project", "project")
    assert julia.run(PRODUCT, options=["--compiled-modules=no", "--compile=min"]).stdout == "[11.0]"


@pytest.fixture
def install(context, monkeypatch):
    def install(julia, *arguments, **described):
        for name, value in julia.variables.items():
            monkeypatch.setenv(name, value)
        products = [tiny_result(**half) for half in loadable_pair(*arguments, **described)]
        done = add_results(products, JuliaProject.open(Path("project"), context), context)
        return done.packages, done.changed

    return install


@on_each_julia("1.6")
def test_it_keeps_all_else_changes_the_build_and_undoes_a_failure(install, series):
    julia = Julia(series)
    commit_all(write_package("Other", "answer = 42"))
    torchart("register", "Other", "--registry", "Team")
    julia.run('using Pkg; Pkg.Registry.add(RegistrySpec(path="Team")); Pkg.add("Other")')
    shutil.rmtree("depot/registries")
    project, manifest = Path("project/Project.toml"), Path("project/Manifest.toml")
    own = "# Mine\r\n" + project.read_text().replace("\n", "  # mine\r\n")
    project.write_bytes(own.encode())

    report = """using Other, TorchCAPI_jll
        print(Other.answer, unsafe_string(ccall((:which, libtorch_c_api), Cstring, ())))"""
    install(julia)
    assert project.read_bytes().decode().startswith(own)
    assert julia.run(report).stdout == "42cpu on 2.13.0+cpu"
    packages, changed = install(julia, "cu130", "2.14.1", gpu_architectures=["sm_90"])
    assert ([each.version for each in packages], changed) == (["2.14.1+0", "0.2.21401+0"], True)
    # It is the build that was asked for, although this machine has no GPU.
    assert julia.run(report).stdout == "42cu130 on 2.14.1+cu130"
    assert 'version = "0.2.21401+0"' in manifest.read_text()

    before = {path: content for path, (content, _) in state_of("project").items()}
    with pytest.raises(ToolchainError, match=r"(?s)Loading the packages.*glibc"):
        install(julia, version="2.7.1", floors={"glibc": "9.99", "glibcxx": "3.4"})
    assert {path: content for path, (content, _) in state_of("project").items()} == before

    # As on a colleague's machine, where the project is right already and Pkg has not seen it.
    shutil.rmtree("depot/logs")
    assert not install(julia, "cu130", "2.14.1", gpu_architectures=["sm_90"])[1]
    julia.pkg("using Dates; Pkg.gc(collect_delay=Day(0))")
    assert len(list(Path("depot/artifacts").iterdir())) == 2

    shutil.rmtree("depot/artifacts")
    julia.pkg("Pkg.instantiate()")
    command = (
        f"'torchart' 'install' '--project' '{project.parent.absolute()}' '--torch-version' '2.14.1'"
    )
    assert command.replace("'", "") in julia.run("using Torch_jll", fails=True).stderr.replace(
        "'", ""
    )


@pytest.mark.parametrize("release", [SECOND, THIRD], ids=lambda release: release.name)
def test_a_project_of_an_earlier_release_is_upgraded(install, release):
    shutil.copytree(release / "project", "project")
    julia = Julia("1.12")
    packages, _ = install(julia, version="2.14.1", bindings="answer = 42")
    assert [each.version for each in packages] == ["2.14.1+0", "0.2.21401+0", "0.2.21401+0"]
    report = """using TorchCAPI_jll, LibTorchCApi
        print(LibTorchCApi.answer, unsafe_string(ccall((:which, libtorch_c_api), Cstring, ())))"""
    assert julia.run(report).stdout == "42cpu on 2.14.1+cpu"


def test_a_bound_that_pkg_refuses_leaves_no_trace(install):
    Path("project").mkdir()
    text = tomlkit.dumps({"deps": JLLS, "compat": {"Torch_jll": "1.10"}})
    Path("project/Project.toml").write_text(text)
    with pytest.raises(ToolchainError, match=r"(?s)Adding the packages.*Torch_jll"):
        install(Julia("1.6"))
    assert [path.name for path in Path("project").iterdir()] == ["Project.toml"]
    assert Path("project/Project.toml").read_text() == text


@pytest.mark.parametrize(
    ("version", "driver", "gpus", "variants"),
    [
        ("2.13.0", 13020, "090", "cu132 cu130 cu129 cu126 cpu"),
        ("2.13.0", 13000, "090", "cu130 cu129 cu126 cu132 cpu"),
        ("2.13.0", 12080, "086", "cu126 cu129 cpu"),
        ("2.13.0", 13000, "061", "cu126 cpu"),
        ("2.13.0", 13000, "061 090", "cu126 cu130 cu129 cu132 cpu"),
        ("2.7.1", 12060, "120", "cu128 cpu"),
        ("2.13.0", 11080, "080", "cpu"),
        ("2.13.0", 13000, "", "cpu"),
    ],
)
@pytest.mark.quick
def test_auto_ranks_the_variants_that_can_run(
    context, monkeypatch, version, driver, gpus, variants
):
    folder = compile_library(Path("driver/libcuda.so.1").absolute(), STAND_IN_DRIVER).parent
    for name, value in {"LD_LIBRARY_PATH": folder, "DRIVER": driver, "GPUS": gpus}.items():
        monkeypatch.setenv(name, str(value))
    choices = variants_for_this_machine(Request.parse(TRIPLE, version), context)
    assert " ".join(str(choice.variant) for choice in choices) == variants


@pytest.mark.quick
def test_the_ranking_is_the_jlls():
    table = tomlkit.parse((REPOSITORY / "julia/TorchJLL/test/ranking.toml").read_text()).unwrap()
    builds = {
        Variant.parse(name): Architectures.parse(";".join(codes)).codes
        for name, codes in table["builds"].items()
    }
    for case in table["cases"]:
        driver = Driver(tuple(map(int, case["driver"].split("."))), tuple(case["gpus"]))
        assert [*map(str, driver.ranked(builds))] == case["best"]


@pytest.mark.quick
def test_the_rules_for_toolkits_and_cudnn_are_the_jlls(context, monkeypatch):
    path = REPOSITORY / "julia/TorchJLL/test/cuda_rules.toml"
    table = tomlkit.parse(path.read_text()).unwrap()
    for case in table["toolkits"]:
        toolkit, build = (Variant.parse(case[name]) for name in ("toolkit", "build"))
        assert CudaInProject(True, toolkit).fits(build) == case["fits"], case
    for case in table["cudnn_versions"]:
        assert admits(case["needed"], case["present"]) == case["fits"], case
    for case in table["cudnn_gpus"]:
        driver = Driver((13, 0), tuple(case["gpus"]))
        monkeypatch.setattr("torchart.installing.beside_cuda.find_driver", lambda _, d=driver: d)
        assert (_old_gpu(context) is None) == case["fits"], case


@pytest.mark.quick
def test_jetson_thor_gets_a_cuda_build(context, monkeypatch):
    monkeypatch.setattr(
        "torchart.installing.variant_choice.find_driver", lambda _: Driver((13, 0), (110,))
    )
    best, *_ = variants_for_this_machine(Request.parse("aarch64-linux-gnu"), context)
    assert str(best.variant) == "cu130"


@pytest.mark.quick
def test_the_size_of_the_download_comes_from_the_server(context, server, monkeypatch):
    assert "usually about" in describe_download(Request.parse(TRIPLE), context)
    server.add(ZIP_PATH, bytes(1_200_000))
    monkeypatch.setenv("TORCHART_MIRROR", server.url)
    assert describe_download(Request.parse(TRIPLE), context) == "The download is 1.2 MB."


def test_a_gpu_machine_that_can_fetch_no_cuda_build_is_not_left_with_the_cpu():
    folder = compile_library(Path("driver/libcuda.so.1").absolute(), STAND_IN_DRIVER).parent
    machine = Julia("1.6").variables | {"LD_LIBRARY_PATH": folder, "DRIVER": 12080, "GPUS": "086"}
    said = torchart("install", "--project", "new", "--offline", expect=3, **machine).err
    assert "Taking the cu126 variant, as it is the best that this machine's driver and GPU" in said
    assert "up to CUDA 12.8; GPUs: 8.6" in said
    assert "--variant cpu" in said
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--project", "@v1.10"], 2, "not a folder"),
        (["--project", "file"], 2, "is a file, not a folder"),
        (["--project", "broken"], 2, "not valid TOML"),
        (["--project", "new", "--triple", "aarch64-linux-gnu"], 2, "is for this machine"),
        (["--project", "new", "--variant", "gpu"], 2, "not a variant"),
    ],
)
def test_what_is_refused_before_any_download(arguments, code, message):
    Path("file").touch()
    Path("broken").mkdir()
    Path("broken/Project.toml").write_text("[deps")
    assert message in torchart("install", *arguments, expect=code, **Julia("1.6").variables).err
    assert not Path("new").exists()


def write_first_package(context):
    results = [tiny_result(**half) for half in loadable_pair(version="2.7.1")]
    apply_plan(_plans(results, JuliaProject.open(Path("project"), context))[0], context.progress)


@pytest.mark.parametrize(
    ("target", "release"), [("", "2.7.1"), (", torch_version: 2.8.0", "2.8.0")]
)
def test_the_projects_release_is_the_default_below_torchart_yaml(
    context, monkeypatch, target, release
):
    for name, value in Julia("1.6").variables.items():
        monkeypatch.setenv(name, value)
    write_first_package(context)
    Path("torchart.yaml").write_text(f"format: 1\ntargets:\n- {{triple: {TRIPLE}{target}}}\n")
    assert release in torchart("install", "--project", "project", "--offline", expect=3).err


def test_it_needs_julia():
    assert "Install Julia" in torchart("install", "--project", "new", expect=4, JULIA="none").err
