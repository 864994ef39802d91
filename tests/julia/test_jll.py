"""The JLLs in real Julia, with their tarballs on loopback and a stand-in for NVIDIA's driver."""

import shutil
from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact, loadable_pair, tiny_libtorch, tiny_wrapper
from support.cli import torchart
from support.gpu_libraries import JETSON_CASES, JETSON_CODE, STAND_IN_DRIVER
from support.julia import Julia, on_each_julia
from support.miniature import compile_library
from torchart.core.resources import JULIA

WHICH = "which(library) = unsafe_string(ccall(dlsym(dlopen(library), :which), Cstring, ()))"
REPORT = f"""using TorchCAPI_jll, Torch_jll, Libdl; {WHICH}
    print(which(libdoeye_caml), ", ", which(libtorch_c_api))"""
ON_CPU, ON_CUDA = (f"{v} on 2.13.0+{v}, {v} on 2.13.0+{v}" for v in ("cpu", "cu130"))


@pytest.fixture
def bind(context, server, tmp_path):
    """Each CUDA build needs a library of another artifact, and has one that nothing links."""
    blas = compile_library(tmp_path / "nvidia/libcublas.so.99")
    late = compile_library(tmp_path / "nvidia/libcudnn_ops.so.99", "", blas)
    compile_library(tmp_path / "driver/libcuda.so.1", STAND_IN_DRIVER)

    def bind(variant, home="Torch_cublas", **described):
        nvidias = {} if variant == "cpu" else {blas: home, late: home}
        for half in loadable_pair(variant, nvidias=nvidias, **described):
            shared = {key: described[key] for key in described.keys() & {"triple"}}
            bind_artifact(context, url_base=server.url, **half | shared)
        server.add_folder("artifacts")

    return bind


def packages(series):
    for name in ("Torch_jll", "TorchCAPI_jll"):
        torchart("jll", "--out", f"packages/{name}")
    return Julia(series).see_packages_in("packages")


def gpu(capability="090", driver=13000):
    return {"LD_LIBRARY_PATH": Path("driver").absolute(), "GPUS": capability, "DRIVER": driver}


def downloaded(server):
    names = sorted(
        path[1:].split(".v")[0] + path.split("cuda")[1][:-7] for path, _ in server.requests
    )
    server.requests.clear()
    return names


def test_the_choice_follows_the_machine_and_the_preference(bind, server):
    bind("cpu")
    bind("cu126", gpu_architectures=["sm_70", "sm_80", "sm_90"])
    bind("cu130", gpu_architectures=["sm_80", "sm_90", "compute_90"])
    julia = packages("1.6")
    assert julia.run(REPORT, **gpu("")).stdout == ON_CPU
    assert downloaded(server) == ["Torch+none", "TorchCAPI+none"]

    # The same depot, and so the same compiled packages, on one machine after another.
    julia.unpack()
    late = f'{REPORT}; print(" ", any(contains("libcudnn_ops"), dllist()))'
    assert julia.run(late, **gpu("086")).stdout == f"{ON_CUDA} true"
    assert julia.run(REPORT, **gpu("086", 12020)).stdout.endswith("cu126 on 2.13.0+cu126")
    choices = """
        using Torch_jll: Torch_jll, Driver, candidates
        for (version, gpus) in [(v"13.2", [70]), (v"13.0", [90, 70]), (v"13.0", [120]),
                                (v"12.9", [120]), (v"11.8", [80]), (v"13.0", [61])]
            print(first(first(candidates(driver=() -> Driver(version, gpus)))).variant, " ")
        end"""
    assert julia.run(choices).stdout == "cu126 cu126 cu130 cpu cpu cpu "

    cases = ", ".join(f'(v"{cuda[0]}.{cuda[1]}", {gpu})' for cuda, gpu, _ in JETSON_CASES)
    jetsons = f"""using Torch_jll: Torch_jll, BUILDS, Build, Driver, can_run
        more(cuda, n) = Torch_jll.MoreOfBuild(cuda, ["sm_$n"], v"0")
        with(cuda, n) = Build(ntuple(i -> getfield(BUILDS[1], i), 8)..., more(cuda, n))
        for (cuda, gpu) in [{cases}]
            runs(n) = can_run(Driver(cuda, [gpu]), with(cuda, n), gpu)
            println(join(filter(runs, {JETSON_CODE}), " "))
        end"""
    expected = [" ".join(map(str, runnable)) for *_, runnable in JETSON_CASES]
    assert julia.run(jetsons).stdout.splitlines() == expected

    # Julia shows a package only the preferences of those that the project names.
    for package in ("Torch_jll", "TorchCAPI_jll"):
        julia.prefer(package, variant="CPU")
        assert julia.run(REPORT, **gpu("086")).stdout == ON_CPU
    julia.prefer(variant="cu118")
    refused = julia.run("using TorchCAPI_jll; print(TorchCAPI_jll.is_available())")
    assert refused.stdout == "false"
    assert 'none for the variant preference "cu118"' in refused.stderr
    assert "cu126: x86_64-linux-gnu-cxx11-cuda+12.6" in refused.stderr


def test_another_libtorch_on_the_loaders_path_is_not_used(bind):
    bind("cpu")
    other = tiny_libtorch("other", "another")[0].parent
    assert packages("1.6").unpack().run(REPORT, LD_LIBRARY_PATH=other).stdout == ON_CPU


@on_each_julia("1.12")
@pytest.mark.sweep
def test_instantiate_downloads_this_machines_build_which_then_loads_offline(bind, server, series):
    bind("cpu")
    bind("cu130", gpu_architectures=["sm_90"])
    packages(series)
    julia = Julia(series)
    julia.develop_packages_in("packages")
    assert downloaded(server) == ["Torch+none", "TorchCAPI+none"]

    shutil.rmtree("depot/artifacts")
    julia.pkg("Pkg.instantiate()", **gpu())
    # Julia 1.6 runs no selector, and so takes the CPU build everywhere.
    has_selector = series != "1.6"
    for_gpu = ["Torch+13.0", "TorchCAPI+13.0", "Torch_cublas+13.0"]
    assert downloaded(server) == (for_gpu if has_selector else ["Torch+none", "TorchCAPI+none"])
    server.files.clear()
    assert julia.run(REPORT, **gpu()).stdout == (ON_CUDA if has_selector else ON_CPU)
    assert not has_selector or downloaded(server) == []


def test_the_selector_serves_other_platforms_and_entries_added_by_hand(bind):
    bind("cpu")
    bind("cpu", triple="aarch64-linux-gnu-cxx11")
    bind("cu130", gpu_architectures=["sm_90"])
    julia = packages("1.12")
    with Path("packages/Torch_jll/Artifacts.toml").open("a") as toml:
        toml.write(f'[Data]\ngit-tree-sha1 = "{"1" * 40}"\ndownload = [{{url = "x"}}]\n')

    def selected(triple, **variables):
        script = 'include(abspath("packages/Torch_jll/.pkg/select_artifacts.jl"))'
        done = julia.run(script, triple, options=["--compile=min"], **gpu(), **variables)
        return {k: (v.get("arch"), v.get("cuda")) for k, v in tomlkit.parse(done.stdout).items()}

    data = {"Data": (None, None)}
    assert selected("aarch64-linux-gnu") == data | {"Torch": ("aarch64", "none")}
    assert selected("x86_64-linux-gnu-cuda+none") == data | {"Torch": ("x86_64", "none")}
    assert selected("x86_64-linux-gnu").keys() == {"Data", "Torch", "Torch_cublas"}
    julia.unpack(cuda="none")
    assert selected("x86_64-linux-gnu", JULIA_PKG_OFFLINE="true")["Torch"] == ("x86_64", "none")


@on_each_julia(None)
def test_a_build_that_cannot_be_downloaded_gives_way_to_an_installed_one(bind, server, series):
    bind("cpu")
    bind("cu130", gpu_architectures=["sm_90"])
    julia = packages(series)
    # The first download happens while TorchCAPI_jll is being compiled.
    assert julia.run(REPORT).stdout == ON_CPU
    server.files.clear()
    done = julia.run(REPORT, **gpu())
    assert done.stdout == ON_CPU
    assert "cannot download its cu130 build, and takes the installed cpu one" in done.stderr
    shutil.rmtree("depot/artifacts")
    assert "Torch" in julia.run("using Torch_jll", fails=True, **gpu()).stderr


@on_each_julia(None)
def test_it_loads_from_a_system_image_with_no_package_folder(bind, series):
    bind("cpu")
    bind("cu130", gpu_architectures=["sm_90"])
    julia = packages(series).unpack()
    image = julia.run("print(unsafe_string(Base.JLOptions().image_file))").stdout
    making = """Base.reinit_stdio(); Base.init_depot_path(); Base.init_load_path()
        Sys.__init__(); using TorchCAPI_jll, Torch_jll, Libdl
        empty!(LOAD_PATH); empty!(DEPOT_PATH)"""
    julia.run("using TorchCAPI_jll")
    julia.run(making, options=["--output-ji=app.ji", f"--sysimage={image}", "-O0"])
    shutil.rmtree("packages")
    shutil.rmtree("depot/compiled")
    using = REPORT.partition(";")[2]
    options = ["--sysimage=app.ji", "--compile=min", "-O0"]
    assert julia.run(using, options=options, **gpu()).stdout == ON_CUDA


@on_each_julia("1.10")
@pytest.mark.sweep
def test_a_second_libtorch_is_used_or_refused_but_never_loaded(context, series):
    base, _ = loadable_pair()
    bind_artifact(context, **base)
    own = tiny_libtorch("whole", "its own")
    whole = dict.fromkeys([*own, tiny_wrapper(own, "torch_c_api", "cpu")], "TorchCAPI")
    bind_artifact(context, artifact="TorchCAPI", libraries=whole)
    julia = packages(series).unpack()
    assert julia.run(REPORT).stdout == "cpu on its own, cpu on its own"

    def other(folder, clue, text):
        library = tiny_libtorch(f"{folder}/lib", folder)[-1]
        Path(folder, clue).write_text(text)
        return library

    same = other("wheel", "version.py", "__version__ = '2.13.0+cpu'")
    older = other("zip", "build-version", "2.7.1+cpu")
    alone = f"using Torch_jll, Libdl; {WHICH}; print(which(libdoeye_caml), ' ', libtorch)"
    opened_first = f"Base.Libc.Libdl.dlopen(ARGS[1]); {alone}"
    assert julia.run(opened_first, same).stdout == f"cpu on wheel {same}"
    refusal = julia.run(opened_first, older, fails=True).stderr
    assert (
        f"libtorch 2.13.0, but this process has already loaded libtorch 2.7.1, at {older.parent}"
        in refusal
    )
    unknown = other("bare", "notes", "")
    assert "libtorch of unknown release" in julia.run(opened_first, unknown, fails=True).stderr

    julia.prefer(libtorch_path=same)
    assert julia.run(alone).stdout == f"cpu on wheel {same}"
    julia.prefer(libtorch_cpu_path=older.with_name("libtorch_cpu.so"))
    assert "a preference names libtorch 2.7.1" in julia.run(alone, fails=True).stderr


def test_the_bare_name_works_where_the_loader_does_not_know_it(context):
    """As on macOS, which goes by an install name with a folder in it."""
    source = 'extern "C" int at_dim() { return 7; }'
    wrapper = compile_library(Path("own/libdoeye_caml.so"), source, soname=False)
    bind_artifact(context, libraries={wrapper: "Torch"})
    torchart("jll", "--out", "packages/Torch_jll")
    script = "using Torch_jll; print(ccall((:at_dim, :libdoeye_caml), Cint, ()))"
    assert Julia("1.6").see_packages_in("packages").unpack().run(script).stdout == "7"


def test_libraries_left_to_the_host_are_searched_for_and_named(bind, tmp_path):
    bind("cpu")
    bind("cu130", home=None, gpu_architectures=["sm_90"])
    julia = packages("1.6").unpack()
    lacking = julia.run(REPORT, **gpu())
    assert lacking.stdout == ON_CPU
    assert "needs libcublas.so.99, libcudnn_ops.so.99" in lacking.stderr
    shutil.copytree("nvidia", "toolkit/lib64")
    assert julia.run(REPORT, CUDA_HOME=tmp_path / "toolkit", **gpu()).stdout == ON_CUDA


@pytest.mark.parametrize(
    ("described", "reason"),
    [
        ({"triple": "aarch64-linux-gnu-cxx11"}, "there is none for x86_64-linux-gnu"),
        ({"floors": {"glibc": "9.99", "glibcxx": "3.4"}}, "is too old"),
    ],
)
def test_with_no_build_that_can_load_it_says_why_and_what_exists(bind, described, reason):
    bind("cpu", **described)
    done = packages("1.6").run("using Torch_jll; print(Torch_jll.is_available())")
    assert done.stdout == "false"
    assert reason in done.stderr
    assert "linux-gnu-cxx11-cuda+none, glibc" in done.stderr


@on_each_julia("1.6")
def test_the_code_passes_its_own_tests(series):
    shutil.copytree(JULIA / "TorchJLL", "project")
    tested = Julia(series).pkg("Pkg.test()")
    assert "TorchJLL tests passed" in tested.stdout + tested.stderr
