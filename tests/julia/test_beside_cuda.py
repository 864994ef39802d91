"""The JLLs in one process with CUDA.jl's, on tiny libraries. test_cuda_jlls.py has real ones."""

import shutil
from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact, loadable_pair, tiny_result
from support.cli import torchart
from support.cuda_jlls import write_cuda_jlls
from support.gpu_libraries import STAND_IN_DRIVER
from support.julia import Julia, on_each_julia, write_package
from support.miniature import ORIGIN, compile_library
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.core.errors import InputError
from torchart.installing import install
from torchart.installing.julia_project import JuliaProject
from torchart.julia_packages.jll_project import jll_uuid

BOUNDS = {"CUDA_Runtime_jll": "0.19", "CUDNN_jll": "9.24"}
REPORT = """using Libdl
    theirs(name) = occursin("/theirs/", only(filter(contains(name * ".so"), dllist())))
    print(Torch_jll.variant, " ", theirs.(["libcublas", "libcublasLt", "libnvrtc-builtins"]), " ",
          CUDA_Driver_jll.WAS_FIRST[])"""
ALL_THEIRS = "cu130 Bool[1, 1, 1] true"


def nvidia_libraries(folder, minor):
    folder = Path(folder).absolute()
    source = f'extern "C" void since_{minor}() {{}}'
    helper = compile_library(folder / "libcublasLt.so.13", source)
    source = f'extern "C" void since_{minor}(); void gemm() {{ since_{minor}(); }}'
    blas = compile_library(folder / "libcublas.so.13", source, helper, ORIGIN, "-Wl,-z,now")
    others = ("libnvrtc.so.13", f"libnvrtc-builtins.so.13.{minor}", "libcudnn.so.9")
    return [helper, blas, *(compile_library(folder / name) for name in others)]


def halves(cuda_libs, **described):
    home = "Torch_nvidia" if cuda_libs == "bundle" else None
    nvidias = dict.fromkeys(nvidia_libraries("ours", 0), home)
    jlls = BOUNDS if cuda_libs == "jll" else {}
    described = {"gpu_architectures": ["sm_90"]} | described
    return loadable_pair("cu130", nvidias=nvidias, jlls=jlls, **described)


@pytest.fixture
def gpu():
    write_cuda_jlls("packages", nvidia_libraries("theirs", 3))
    folder = compile_library(Path("driver/libcuda.so.1").absolute(), STAND_IN_DRIVER).parent
    return {"LD_LIBRARY_PATH": folder, "GPUS": "090", "DRIVER": 13030}


def packages(context, series, cuda_libs, **described):
    for half in (*loadable_pair(), *halves(cuda_libs, **described)):
        bind_artifact(context, **half)
    for name in ("Torch_jll", "TorchCAPI_jll"):
        torchart("jll", "--out", f"packages/{name}")
    return Julia(series).see_packages_in("packages").unpack()


@on_each_julia("1.12")
@pytest.mark.sweep
def test_a_bundle_build_lets_cuda_jls_jlls_go_first_in_any_order(context, gpu, series):
    julia = packages(context, series, "bundle")
    # It needs none of its own copies, and so must not download them.
    for library in Path("depot/artifacts").glob("*/lib/libcublas.so.13"):
        shutil.rmtree(library.parents[1])
    shutil.rmtree("artifacts")
    names = ("TorchCAPI_jll", "CUDA_Runtime_jll")
    write_package("packages/Both", f"using {', '.join(names)}", **{n: jll_uuid(n) for n in names})
    for first in ("Torch_jll", "CUDNN_jll", "Both"):
        script = f"using {first}; using Torch_jll, CUDNN_jll, CUDA_Driver_jll; {REPORT}"
        done = julia.run(script, **gpu)
        assert done.stdout == ALL_THEIRS
        assert "Warning" not in done.stderr


def test_a_toolkit_that_does_not_fit_is_named_with_the_remedy(context, gpu):
    julia = packages(context, "1.6", "bundle")
    script = "using Torch_jll; print(Torch_jll.variant)"
    done = julia.run(script, TOOLKIT="12.9", **gpu)
    assert done.stdout == "cpu"
    assert "has chosen CUDA 12.9, whose libraries do not fit the cu130 build" in done.stderr
    assert 'CUDA.set_runtime_version!(v"13.0")' in done.stderr

    script = f"using Torch_jll, CUDA_Driver_jll; {REPORT}"
    assert julia.run(script, TOOLKIT="none", **gpu).stdout == "cu130 Bool[0, 0, 0] true"
    local = {"LOCAL_TOOLKIT": "true", "CUDA_HOME": Path("theirs").absolute()}
    assert julia.run(script, **local, **gpu).stdout == ALL_THEIRS
    on_path = gpu | {"LD_LIBRARY_PATH": f"{gpu['LD_LIBRARY_PATH']}:{local['CUDA_HOME']}"}
    assert julia.run(script, LOCAL_TOOLKIT="true", **on_path).stdout == ALL_THEIRS


@pytest.mark.parametrize(
    ("needed", "gpus", "reason"),
    [("9.10", "061", "does not run on compute capability 6.1"), ("9.30", "090", "is older than")],
)
def test_a_cudnn_that_does_not_fit_the_build_or_the_gpu_is_not_used(
    context, gpu, needed, gpus, reason
):
    julia = packages(context, "1.6", "bundle", cudnn=needed, gpu_architectures=["sm_60", "sm_90"])
    script = """using Torch_jll, Libdl
        print(Torch_jll.variant, " ", any(contains("theirs/libcudnn"), dllist()))"""
    for first, result in (("", "cu130 false"), ("using CUDNN_jll;", "cpu true")):
        done = julia.run(first + script, **gpu | {"GPUS": gpus})
        assert (done.stdout, f"cuDNN 9.24 {reason}" in done.stderr) == (result, True)


def test_the_selector_loads_no_jll_whose_artifact_is_not_there_yet(context, gpu):
    julia = packages(context, "1.10", "bundle")
    entry = {"git-tree-sha1": "1" * 40, "download": [{"url": "", "sha256": "2" * 64}]}
    Path("packages/CUDA_Driver_jll/Artifacts.toml").write_text(
        tomlkit.dumps({"CUDA_Driver": entry})
    )
    Path("packages/CUDA_Driver_jll/src/CUDA_Driver_jll.jl").write_text('error("no artifact")')
    done = julia.run('include(abspath("packages/Torch_jll/.pkg/select_artifacts.jl"))', **gpu)
    selected = {name: each["cuda"] for name, each in tomlkit.parse(done.stdout).items()}
    assert (selected, done.stderr) == ({"Torch": "13.0"}, "")


def test_install_sees_cuda_jl_in_the_default_environment_as_the_jll_does(context, gpu, monkeypatch):
    julia = Julia("1.6")
    julia.develop_packages_in(Path("packages").absolute(), julia.depot / "environments/v1.6")
    for name, value in (julia.variables | gpu | {"TOOLKIT": "12.8"}).items():
        monkeypatch.setenv(name, str(value))
    project = JuliaProject.open(Path("project"), context)
    job, _ = install.choose_jobs(project, Config(), Settings(), False, context)[0]
    assert (str(job.request.variant), job.cuda_libs) == ("cu126", "bundle")


def test_a_library_that_lacks_a_symbol_is_an_error_as_the_package_loads(context, gpu):
    julia = packages(context, "1.6", "bundle")
    (core,) = (p for p in Path("depot").rglob("libc10.so") if b"cu130" in p.read_bytes())
    source = 'extern "C" void since_0(); void use() { since_0(); }'
    compile_library(core, source, Path("ours/libcublasLt.so.13"))
    said = julia.run("using Torch_jll", fails=True, **gpu).stderr
    assert "undefined symbol: since_0" in said
    assert "Update those packages" in said


@pytest.mark.sweep
def test_a_jll_build_depends_on_them_and_follows_their_toolkit(context, gpu):
    julia = packages(context, "1.10", "jll")
    project = Path("packages/Torch_jll/Project.toml")
    written = tomlkit.parse(project.read_text())
    assert written["deps"]["CUDNN_jll"] == "62b44479-cb7b-5706-934f-f13b2eb2e645"
    script = f"using TorchCAPI_jll, Torch_jll, CUDA_Driver_jll; {REPORT}"
    assert julia.run(script, **gpu).stdout == ALL_THEIRS
    # A preference gives CUDA_Runtime_jll a toolkit where there is no driver.
    assert julia.run(script).stdout == ALL_THEIRS
    variant = "using Torch_jll; print(Torch_jll.variant)"
    done = julia.run(variant, TOOLKIT="none")
    assert (done.stdout, done.stderr) == ("cpu", "")
    done = julia.run(variant, TOOLKIT="none", **gpu)
    assert done.stdout == "cpu"
    assert "takes libcublasLt.so.13 from CUDA_Runtime_jll, which has none here" in done.stderr

    selector = 'include(abspath("packages/TorchCAPI_jll/.pkg/select_artifacts.jl"))'
    for toolkit, tag in (("13.3", "13.0"), ("12.9", "none")):
        selected = julia.run(selector, options=["--compile=min"], TOOLKIT=toolkit, **gpu).stdout
        assert tomlkit.parse(selected)["TorchCAPI"]["cuda"] == tag

    bind_artifact(context, **halves("bundle")[0])
    torchart("jll", "--out", "packages/Torch_jll")
    assert "CUD" not in project.read_text()


def test_with_no_gpu_nothing_of_cuda_is_opened_or_selected(context):
    write_cuda_jlls("packages", nvidia_libraries("theirs", 3), has_gpu=False)
    script = """using Torch_jll, Libdl
        include(abspath("packages/Torch_jll/.pkg/select_artifacts.jl"))
        @assert Torch_jll.variant == "cpu" && !any(contains("/theirs/"), dllist())
        @assert !any(id -> id.name == "CUDA_Compiler_jll", keys(Base.loaded_modules))"""
    selected = packages(context, "1.10", "jll").run(script, TOOLKIT="none").stdout
    assert {name: entry["cuda"] for name, entry in tomlkit.parse(selected).items()} == {
        "Torch": "none"
    }


def test_bounds_admit_later_releases_and_a_maintainers_stay(context):
    def compat():
        torchart("jll", "--out", "Torch_jll")
        return tomlkit.parse(project.read_text())["compat"]

    project = Path("Torch_jll/Project.toml")
    bind_artifact(context, "cu130", jlls=BOUNDS | {"CUDA_Compiler_jll": "0.5"})
    wanted = {"CUDA_Runtime_jll": ">= 0.19", "CUDNN_jll": "9.24", "julia": "1.10"}
    assert wanted.items() <= compat().unwrap().items()
    assert "CUDA_Compiler_jll" not in project.read_text()
    project.write_text(project.read_text().replace('"9.24"', '"9.20"'))
    bind_artifact(context, "cu126", jlls={"CUDA_Runtime_jll": "0.15", "CUDNN_jll": "9.10"})
    for _ in range(2):
        assert [compat()[name] for name in BOUNDS] == [">= 0.15", "9.20"]


def test_one_package_cannot_depend_on_two_major_versions_of_cudnn(context):
    for variant, bound in (("cu118", "8.7"), ("cu126", "9.1")):
        bind_artifact(context, variant, jlls={"CUDNN_jll": bound})
    assert "CUDNN_jll 8.7 and another 9.1" in torchart("jll", "--out", "Torch_jll", expect=2).err


@pytest.mark.sweep
def test_install_takes_the_jlls_and_the_toolkit_of_a_project_with_cuda_jl(
    context, gpu, monkeypatch
):
    julia = Julia("1.10")
    julia.develop_packages_in("packages")
    for name, value in (julia.variables | gpu).items():
        monkeypatch.setenv(name, str(value))

    def first_job(toolkit, **options):
        """The real steps of `install`, up to the download."""
        monkeypatch.setenv("TOOLKIT", toolkit)
        project = JuliaProject.open(Path("project"), context)
        job, choice = install.choose_jobs(
            project, Config(), Settings.parse(options), False, context
        )[0]
        return f"{job.request.variant} {job.cuda_libs} {len(job.cuda_omit)}", choice.reason

    assert first_job("12.8")[0] == "cu126 jll 4"
    assert first_job("13.1", cuda_libs="bundle", cuda_omit="none")[0] == "cu130 bundle 0"
    assert first_job("none")[1].endswith("that CUDA_Runtime_jll has chosen (none)")
    with pytest.raises(InputError, match=r"CUDA 12\.8, whose libraries do not fit the cu130"):
        first_job("12.8", variant="cu130")

    monkeypatch.setenv("TOOLKIT", "13.3")
    results = [tiny_result(**half) for half in halves("jll")]
    # These tiny builds cannot compute.
    monkeypatch.setattr(install, "try_gpu", lambda *_: None)
    install.add_results(results, JuliaProject.open(Path("project"), context), context)
    assert julia.run(f"using Torch_jll, CUDA_Driver_jll; {REPORT}").stdout == ALL_THEIRS
