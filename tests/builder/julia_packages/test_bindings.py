"""`bindings`, over tiny artifacts. Real Julia loads the package in the integration tests."""

import codecs
import shutil
from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact, bind_pair
from support.cli import torchart
from support.julia import commit_all
from support.released import SECOND
from torchart.core.resources import BINDINGS
from torchart.julia_packages.jll_project import jll_uuid

FILES = {name: (BINDINGS / name).read_bytes() for name in ("Project.toml", "test/runtests.jl")}
FILES["src/bindings.jl"] = b"answer = 42\n"


def project_of(folder):
    return tomlkit.parse(Path(folder, "Project.toml").read_text("utf-8-sig")).unwrap()


def write(folder="LibTorchCApi", *arguments):
    return torchart("bindings", "--out", folder, "--json", *arguments).json


@pytest.mark.parametrize(
    ("name", "uuid", "jll", "line", "library"),
    [
        (
            "LibTorchCApi",
            "1bde0d00-ecab-4818-a684-bebf099e8aea",
            "TorchCAPI_jll",
            "0.2.21300",
            "libtorch_c_api",
        ),
        (
            "LibDoeyeCaml",
            "be09f0e1-26a0-4d4e-98bf-b64e30790d35",
            "Torch_jll",
            "2.13.0",
            "libdoeye_caml",
        ),
    ],
)
@pytest.mark.quick
def test_the_package_has_a_fixed_identity_and_its_jll(context, name, uuid, jll, line, library):
    bind_pair(context, bindings="answer = 42")
    assert write(name)["version"] == "0.1.0"
    project = project_of(name)
    assert (project["name"], project["uuid"]) == (name, uuid)
    assert (project["deps"][jll], project["compat"][jll]) == (jll_uuid(jll), f"={line}")
    source = Path(name, f"src/{name}.jl").read_text()
    assert source == f"module {name}\nusing {jll}: {library} as _library\nanswer = 42\nend\n"


def test_the_version_rises_only_on_a_change_and_own_lines_stay(context):
    bind_pair(context, bindings="answer = 42")
    write()
    project, source = Path("LibTorchCApi/Project.toml"), Path("LibTorchCApi/src/LibTorchCApi.jl")
    own = codecs.BOM_UTF8 + b"# Mine\r\n" + project.read_bytes().replace(b"\n", b"\r\n")
    project.write_bytes(own)
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    assert (write()["version"], project.read_bytes()) == ("0.1.0", own)
    bind_pair(context, bindings="answer = 43")
    assert write()["version"] == "0.1.1"
    assert project.read_bytes() == own.replace(b"0.1.0", b"0.1.1")


def test_versions_take_single_steps_from_the_committed_one(context):
    def versions(answer, release="2.13.0"):
        bind_pair(context, version=release, bindings=f"answer = {answer}")
        jll = torchart("jll", "--out", "ours/TorchCAPI_jll", "--json").json
        return jll["version"], write("ours/LibTorchCApi")["version"]

    Path("ours").mkdir()
    commit_all("ours")
    assert versions(1) == versions(2) == ("0.2.21300+0", "0.1.0")
    commit_all("ours")
    assert versions(2) == ("0.2.21300+0", "0.1.0")
    assert versions(3) == versions(4) == ("0.2.21300+1", "0.1.1")
    assert versions(4, "2.14.1") == ("0.2.21401+0", "0.2.0")
    assert write("ours/LibTorchCApi", "--package-version", "1.0.0")["version"] == "1.0.0"
    assert versions(5, "2.14.1")[1] == "1.0.0"


def test_it_follows_the_version_of_the_jll_beside_it(context):
    bind_pair(context, bindings="answer = 42")
    torchart("jll", "--out", "TorchCAPI_jll", "--jll-version", "0.3.0")
    assert write()["version"] == "0.1.0"
    assert project_of("LibTorchCApi")["compat"]["TorchCAPI_jll"] == "=0.3.0"


def test_a_build_with_no_bindings_and_another_packages_folder_are_refused(context):
    bind_artifact(context)
    assert "without --wrapper" in torchart("bindings", "--out", "LibDoeyeCaml", expect=2).err
    assert not Path("LibDoeyeCaml").exists()
    bind_artifact(context, bindings="answer = 42")
    assert (
        "Name the folder LibDoeyeCaml"
        in torchart("bindings", "--out", "LibTorchCApi", expect=2).err
    )
    torchart("jll", "--out", "Torch_jll")
    assert "holds Torch_jll, not" in torchart("bindings", "--out", "Torch_jll", expect=2).err


def test_a_package_of_the_second_release_gets_the_files_as_they_are(context):
    shutil.copytree(SECOND / "LibTorchCApi", "LibTorchCApi")
    bind_pair(context, bindings=FILES)
    assert write()["version"] == write()["version"] == "0.2.21300+1"
    for name in ("src/bindings.jl", "test/runtests.jl"):
        assert Path("LibTorchCApi", name).read_bytes() == FILES[name]
    assert "using TorchCAPI_jll:" in Path("LibTorchCApi/src/LibTorchCApi.jl").read_text()
    project = project_of("LibTorchCApi")
    assert (project["name"], "Test" in project["targets"]["test"]) == ("LibTorchCApi", True)


def test_a_maintainers_own_tests_stay(context):
    Path("LibTorchCApi/test").mkdir(parents=True)
    Path("LibTorchCApi/test/runtests.jl").write_text("mine")
    bind_pair(context, bindings=FILES)
    assert "tests of your own" in torchart("bindings", "--out", "LibTorchCApi").err
    assert Path("LibTorchCApi/test/runtests.jl").read_text() == "mine"


def test_sources_that_have_moved_leave_no_copy_and_a_maintainers_own_stay(context):
    earlier = ("facts.jl", "mirrors.jl", "models/values.jl", "mine.jl")
    body = "".join(f'include("{name}")\n' for name in earlier).encode()
    sources = {f"src/{name}": b"" for name in earlier}
    bind_pair(context, bindings=FILES | sources | {"src/bindings.jl": body})
    write()
    Path("LibTorchCApi/src/calls.jl").write_text("mine too")
    moved = {f"src/calls/{name}.jl": b"" for name in ("facts", "values", "calls")}
    bind_pair(context, bindings=FILES | moved)
    assert write()["removed"] == ["src/facts.jl", "src/mirrors.jl", "src/models/values.jl"]
    left = {path.name for path in Path("LibTorchCApi/src").glob("*.jl")}
    assert left == {"LibTorchCApi.jl", "bindings.jl", "calls.jl", "mine.jl"}
