"""libtorch as conda-forge, Debian and older wheels lay it out."""

import tarfile
from pathlib import Path

import pytest

from support.builds import Build
from support.cli import findings, torchart
from support.libtorch import wheel
from support.miniature import ORIGIN, compile_library, tiny_project
from support.tools import TOOLS, conda_environment, made_once, require, run


def from_folder(arguments, folder="libtorch"):
    return [*arguments[:2], Path(folder).absolute(), *arguments[3:]]


def copies_in(lib):
    files = [path for path in lib.iterdir() if not path.is_symlink()]
    return len(files) - len({path.read_bytes() for path in files})


def test_links_to_one_library_stay_one_library():
    real = compile_library(Path("libtorch/lib/libopenblas.so.0"), "int blas;", soname=False)
    for alias in ("libblas.so.3", "liblapack.so.3"):
        real.with_name(alias).symlink_to(real.name)
    arguments = tiny_project(
        "c++", "-Llibtorch/lib", "-l:libblas.so.3", "-l:liblapack.so.3", ORIGIN
    )
    built = torchart(*from_folder(arguments)).json
    with tarfile.open(built["tarball"]) as archive:
        kinds = [each.issym() for each in archive if "blas" in each.name or "lapack" in each.name]
    assert sorted(kinds)[:2] == [False, True]
    assert findings(built["tarball"], "--load")[1] == "run"
    assert torchart("verify").out.startswith("ok")


def test_a_libtorch_that_needs_a_newer_libstdcxx_is_refused_before_compiling():
    Path("versions.map").write_text("GLIBCXX_3.4.99 { future; };")
    source, script = 'extern "C" void future() {}', "-Wl,--version-script=versions.map"
    newer = compile_library(Path("elsewhere/libstdc++.so.6"), source, script, "-nostdlib")
    arguments = tiny_project("c++", "-Wl,-u,future", newer)
    error = torchart(*arguments, expect=4).err
    assert "libc10.so needs GLIBCXX 3.4.99" in error
    assert "Compile with" not in error


def test_a_wheel_of_the_other_string_abi_is_refused_before_it_is_downloaded():
    wanted = ("--torch-version", "2.1.2", "--variant", "cu121", "--source", "wheel", "--offline")
    error = torchart("fetch", *wanted, "--triple", "x86_64-linux-gnu-cxx11", expect=2).err
    assert "--triple x86_64-linux-gnu-cxx03" in error


@pytest.mark.parametrize(
    ("constraint", "says"), [("torch<2", "held to torch<2"), ("torch<99", "pip found no wheel")]
)
def test_a_release_that_pip_cannot_get(constraint, says):
    Path("constraints.txt").write_text(constraint)
    variables = {"PIP_CONSTRAINT": Path("constraints.txt").absolute(), "PIP_NO_INDEX": 1}
    error = torchart("fetch", "--torch-version", "2.9.7", expect=3, **variables).err
    assert (says in error, "conflict" in error) == (True, False)


@pytest.mark.sweep
def test_conda_forges(tmp_path_factory):
    prefix = conda_environment("libtorch-2.13", "libtorch=2.13.*=cpu_generic*")
    built = Build(tmp_path_factory, "conda", "--libtorch", prefix)
    assert built.done.json["load_test"] == "run"
    assert copies_in(built.prefix / "lib") == 0


@pytest.mark.sweep
def test_debians(tmp_path_factory):
    def unpack(folder):
        folder.mkdir()
        # As on a system that has no package yet, so that the folder is a whole /usr.
        planning = ("-s", "-o", "Dir::State::status=/dev/null", "--no-install-recommends")
        planned = run(require("apt-get"), "install", *planning, "libtorch-dev")
        packages = [line.split()[1] for line in planned.splitlines() if line.startswith("Inst ")]
        run("apt-get", "download", *packages, cwd=folder)
        for package in folder.glob("*.deb"):
            run("dpkg-deb", "-x", package, folder)
            package.unlink()
        # An installation merges /lib into /usr, and chooses among the alternatives.
        lib = folder / "usr/lib/x86_64-linux-gnu"
        run("cp", "-a", f"{folder}/lib/x86_64-linux-gnu/.", lib)
        for name in ("libblas.so.3", "liblapack.so.3"):
            (lib / name).symlink_to(next(lib.glob(f"*/{name}")))

    built = Build(
        tmp_path_factory, "debian", "--libtorch", made_once(TOOLS / "debian", unpack) / "usr"
    )
    assert built.done.json["load_test"] == "run"
    assert copies_in(built.prefix / "lib") == 0


@pytest.mark.sweep
def test_an_old_aarch64_wheel_decides_the_string_abi(tmp_path_factory):
    require("qemu-aarch64")
    wheel("2.1.2", "cpu", "aarch64-linux-gnu-cxx03")
    wanted = ("--triple", "aarch64-linux-gnu", "--torch-version", "2.1.2")
    built = Build(tmp_path_factory, "old-arm", *wanted).done.json
    assert (built["load_test"], "cxx03" in built["manifest"]["triple"]) == ("emulated", True)
