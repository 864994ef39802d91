"""`install` and `uninstall` lose nothing of a user's. Real Julia, on tiny libraries."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
import tomlkit

from support.artifacts import loadable_pair, tiny_result
from support.cli import torchart
from support.gpu_libraries import STAND_IN_DRIVER
from support.julia import Julia, on_each_julia, write_package
from support.miniature import compile_library
from support.released import SECOND, THIRD
from support.sabotage import after_each, content_of
from torchart.core.errors import CheckError, InputError
from torchart.installing.install import add_results
from torchart.installing.julia_project import JuliaProject
from torchart.installing.remembering import to_remember, with_remembered
from torchart.installing.resolving import _without_scratch_registry
from torchart.julia_packages.jll_project import jll_uuid

WHICH = "using TorchCAPI_jll; print(unsafe_string(ccall((:which, libtorch_c_api), Cstring, ())))"
# The real command, with the results of tiny builds in place of a build.
TINY_BUILDS = """import contextlib, pickle, sys
if "install" in sys.orig_argv:
    from torchart.installing import choosing
    results = pickle.load(open("results.pickle", "rb"))
    choosing.results_of = lambda *_: contextlib.nullcontext(results)"""


def results_of(*arguments, **described):
    return [tiny_result(**half) for half in loadable_pair(*arguments, **described)]


@pytest.fixture
def julia(request, monkeypatch):
    julia = Julia(request.getfixturevalue("series") if "series" in request.fixturenames else "1.6")
    for name, value in julia.variables.items():
        monkeypatch.setenv(name, value)
    return julia


@pytest.fixture
def install(julia, context):
    def install(*arguments, folder="project", force=False, **described):
        project = JuliaProject.open(Path(folder), context)
        return add_results(results_of(*arguments, **described), project, context, force)

    return install


def users_project(julia):
    write_package("Other", "answer = 42")
    julia.pkg('Pkg.develop(path="Other")')
    project = Path("project/Project.toml")
    project.write_bytes(b"# Mine\r\n" + project.read_bytes().replace(b"\n", b"  # mine\r\n"))
    return content_of("project")


@pytest.mark.parametrize("fault", ["full", "kill"])
@pytest.mark.parametrize("every", [29, pytest.param(1, marks=pytest.mark.sweep)])
def test_whatever_stops_it_the_project_loads_and_keeps_its_comments(julia, install, fault, every):
    users_project(julia)
    install(version="2.7.1")
    before = content_of("project")
    Path("results.pickle").write_bytes(pickle.dumps(results_of()))
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(TINY_BUILDS)
    arguments = ("install", "--project", "project", "--variant", "cpu", "--offline")
    states = set()
    for _ in after_each(fault, "project", *arguments, every=every, PYTHONPATH="site"):
        if fault == "full":
            assert content_of("project") == before
        else:
            assert content_of("project")["Project.toml"] == before["Project.toml"]
            states.add(julia.run(f"using Other; {WHICH}").stdout)
    assert states <= {"cpu on 2.7.1+cpu", "cpu on 2.13.0+cpu"}
    assert julia.run(WHICH).stdout == "cpu on 2.13.0+cpu"
    assert content_of("project") == content_of("project", hidden=False)


@on_each_julia("1.12")
def test_uninstall_leaves_the_project_as_it_was(julia, install, series):
    before = users_project(julia)
    install(bindings="answer = 1")
    assert julia.run("using Other, LibTorchCApi; print(Other.answer)").stdout == "42"
    assert len(torchart("uninstall", "--project", "project", "--json").json["packages"]) == 3
    assert content_of("project") == before
    assert not Path("project/torchart-packages").exists()
    assert not torchart("uninstall", "--project", "project", "--json").json["changed"]


def test_uninstall_keeps_what_is_the_users_and_what_is_needed(julia, install):
    install(folder="new")
    torchart("uninstall", "--project", "new")
    assert not Path("new").exists()

    install()
    client = write_package("Client", "using Torch_jll", Torch_jll=jll_uuid("Torch_jll"))
    julia.pkg("Pkg.develop(path=ARGS[1])", client)
    assert "Client in the project" in torchart("uninstall", "--project", "project", expect=2).err
    julia.pkg('Pkg.rm("Client")')
    for name in ("notes.txt", "Torch_jll/src/loading.jl"):
        Path("project/torchart-packages", name).write_text("mine")
    kept = torchart("uninstall", "--project", "project", "--json").json["kept"]
    assert list(content_of("project/torchart-packages")) == kept
    assert kept == ["Torch_jll/src/loading.jl", "notes.txt"]


# Only the third release has recorded that it made the project.
@pytest.mark.parametrize(
    ("release", "left"), [(SECOND, ["Manifest.toml", "Project.toml"]), (THIRD, [])]
)
def test_a_project_of_an_earlier_release_can_be_uninstalled(release, left):
    shutil.copytree(release / "project", "project")
    torchart("uninstall", "--project", "project", **Julia("1.12").variables)
    assert sorted(content_of("project")) == left
    assert len([*Path("cache").glob("*/logs/*/Torch_jll/src/builds.toml")]) == (release is SECOND)
    assert b"Torch" not in b"".join(content_of("project").values())


def test_the_record_of_the_third_release_tells_a_users_edit():
    shutil.copytree(THIRD / "project", "project")
    Path("project/torchart-packages/Torch_jll/src/builds.toml").write_text("# mine")
    torchart("uninstall", "--project", "project", **Julia("1.12").variables)
    assert [*content_of("project/torchart-packages").values()].count(b"# mine") == 1
    assert not Path("project/torchart-packages/TorchCAPI_jll").exists()


def test_an_edited_file_is_kept_and_a_cut_manifest_is_noticed(julia, install, context):
    install(bindings="answer = 1")
    source = Path("project/torchart-packages/LibTorchCApi/src/LibTorchCApi.jl")
    source.write_text(source.read_text().replace("answer = 1", "answer = 7"))
    assert not install(bindings="answer = 1").changed
    assert f"{source} has your edits, which are kept" in context.progress.warnings[-1]
    with pytest.raises(InputError, match="this build needs another version"):
        install(bindings="answer = 2")
    assert "answer = 7" in source.read_text()
    install(bindings="answer = 2", force=True)
    assert "answer = 2" in source.read_text()

    manifest = Path("project/Manifest.toml")
    whole = manifest.read_text()
    manifest.write_text(whole[: whole.index("[[UUIDs]]")])
    with pytest.raises(InputError, match="is not whole"):
        install(bindings="answer = 2")
    manifest.unlink()
    assert install(bindings="answer = 2").changed
    assert manifest.read_text() == whole


def test_other_julias_manifests_are_named(julia, context):
    Path("project").mkdir()
    Path("project/Project.toml").touch()
    for name in ("Manifest.toml", "Manifest-v1.12.toml"):
        Path("project", name).write_text('julia_version = "1.12.5"\nmanifest_format = "2.0"\n')
    first, second = JuliaProject.open(Path("project"), context).manifest_warnings()
    assert "Manifest.toml is from Julia 1.12, and this is 1.6" in first
    assert "Manifest-v1.12.toml, so that is left as it is" in second


@pytest.mark.parametrize("series", ["1.12"])
def test_a_project_in_a_workspace_with_a_package_by_its_source(julia, install, series):
    write_package("top/Other", "answer = 42")
    Path("top/project").mkdir()
    Path("top/Project.toml").write_text('[workspace]\nprojects = ["project"]\n')
    other = {"deps": {"Other": f"00000000-0000-4000-8000-{1:012}"}}
    other["sources"] = {"Other": {"path": "../Other"}}
    Path("top/project/Project.toml").write_text(tomlkit.dumps(other))
    install(folder="top/project")
    assert julia.run(f"using Other; {WHICH}", project="top/project").stdout == "cpu on 2.13.0+cpu"
    assert "cache" not in Path("top/Manifest.toml").read_text()


@pytest.mark.parametrize("series", ["1.12"])
@pytest.mark.parametrize("leaving", ["ba", pytest.param("ab", marks=pytest.mark.sweep)])
def test_a_member_of_a_workspace_leaves_the_other_working(julia, install, series, leaving):
    for name in "ab":
        Path("top", name).mkdir(parents=True)
        Path("top", name, "Project.toml").write_text("# mine\n")
    Path("top/Project.toml").write_text('[workspace]\nprojects = ["a", "b"]\n')
    install(folder="top/a"), install(folder="top/b")
    first, last = (f"top/{name}" for name in leaving)
    torchart("uninstall", "--project", first, **julia.variables)
    assert julia.run(WHICH, project=last).stdout == "cpu on 2.13.0+cpu"
    torchart("uninstall", "--project", last, **julia.variables)
    assert [[*content_of(each).values()] for each in (first, last)] == [[b"# mine\n"]] * 2
    assert "Torch" not in Path("top/Manifest.toml").read_text()


def test_a_linked_project_finds_a_package_beside_the_link(julia, install):
    users_project(julia)
    Path("elsewhere").mkdir()
    Path("project").symlink_to(Path("project").rename("elsewhere/real").absolute())
    install()
    assert julia.run(f"using Other; {WHICH}").stdout == "cpu on 2.13.0+cpu"


@pytest.mark.parametrize("series", ["1.12"])
def test_what_may_be_edited_in_a_project_with_no_record_is_kept(install, series):
    shutil.copytree(SECOND / "project", "project")
    Path("project/torchart-packages/Torch_jll/src/loading.jl").write_text("# mine")
    install()
    assert (
        Path("project/torchart-packages/earlier/Torch_jll/src/loading.jl").read_text() == "# mine"
    )


@pytest.mark.quick
def test_the_options_of_the_last_install_hold_again(context):
    for name in ("old/ops", "old/more", "old/project"):
        Path(name).mkdir(parents=True)
    given = {"operators": ["old/ops"], "variant": "cu130", "cuda_arch": "8.6", "strip": False}
    asked = json.loads(json.dumps(to_remember(given, Path("old/project").absolute())))
    moved = Path("old").rename("new").absolute()

    def again(**options):
        return with_remembered(options, asked, moved / "project", context.progress)

    assert again(strip=None) == given | {"operators": [f"{moved}/ops"]}
    assert "--variant=cu130" in context.progress.notices[-1]
    assert again(variant="cpu", operators=["new/more"]) == {
        "variant": "cpu",
        "strip": False,
        "operators": [f"{moved}/ops", "new/more"],
    }
    assert again(operators=["new/ops"])["operators"] == ["new/ops"]
    (moved / "ops").rmdir()
    with pytest.raises(InputError, match="is not there"):
        again()
    asked = to_remember({"libtorch": "https://me:secret@example.invalid/a.zip"}, moved)
    assert "secret" not in str(asked)
    with pytest.raises(InputError, match="was not kept"):
        again()


def test_a_gpu_that_fails_undoes_the_install_and_none_is_reported_as_tried(install, monkeypatch):
    described = {"gpu_architectures": ["sm_90"]}
    assert install("cu130", **described).gpu == "not tried: There is no NVIDIA driver"
    before = content_of("project")
    folder = compile_library(Path("driver/libcuda.so.1").absolute(), STAND_IN_DRIVER).parent
    for name, value in {"LD_LIBRARY_PATH": folder, "DRIVER": 13000, "GPUS": "090"}.items():
        monkeypatch.setenv(name, str(value))
    failing = 'at_manual_seed(_) = error("CUDA error: no kernel image is available")'
    failing += "\natc_cuda_device_count() = 1"
    with pytest.raises(CheckError, match="no kernel image") as failure:
        install("cu130", bindings=failing, **described)
    assert "The build has no code for this GPU" in failure.value.remedy
    assert "Try --variant cu129, or else --variant cu126" in failure.value.remedy
    assert content_of("project") == before


@pytest.mark.quick
def test_our_scratch_registry_stays_out_of_a_manifest_of_julia_1_13():
    ours = '[registries.Manifest]\nuuid = "00000000-0000-0000-0000-000000000001"\n'
    Path("Manifest.toml").write_text(
        f'[[deps.A]]\nregistries = "Manifest"\nversion = "1"\n\n{ours}'
    )
    left = tomlkit.parse(_without_scratch_registry(Path("Manifest.toml")))
    assert left == {"deps": {"A": [{"version": "1"}]}}
