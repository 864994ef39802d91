"""Real builds for aarch64 Linux and for macOS."""

import os
import zipfile
from pathlib import Path

import pytest

from support.builds import Build
from support.cli import findings, torchart
from support.libtorch import SHARED_CACHE, wheel
from support.miniature import ZIG, tiny_project
from support.tools import conda_environment, missing, require, run
from torchart.binary.library import read_linkage, read_symbols
from torchart.binary.macho import LIBCXX
from torchart.core.resources import RUNTIME
from torchart.platforms.getting_a_compiler import install_command

ARM, MAC, WINDOWS = "aarch64-linux-gnu-cxx11", "aarch64-apple-darwin", "x86_64-w64-mingw32"


def built_for(tmp_path_factory, triple, version):
    arguments = ("--triple", triple, "--libtorch", wheel(version, "cpu", triple))
    return Build(tmp_path_factory, triple, *arguments)


@pytest.mark.debian
def test_aarch64_is_self_contained_and_computes_under_emulation(tmp_path_factory):
    require("aarch64-linux-gnu-g++")
    require("qemu-aarch64")
    if not Path("/usr/lib/aarch64-linux-gnu/libz.so.1").exists():
        missing("there is no libz for aarch64")
    built = built_for(tmp_path_factory, ARM, "2.9.1")
    assert built.done.json["load_test"] == "emulated"
    assert built.done.json["manifest"]["host_libraries"] == ["libz.so.1"]
    stems = {path.name.split("-")[0].split(".")[0] for path in (built.prefix / "lib").iterdir()}
    assert stems > {"libopenblasp", "libarm_compute", "libgomp", "libgfortran", "libdoeye_caml"}
    assert "AArch64" in run(require("readelf"), "-h", built.prefix / "lib/libdoeye_caml.so")
    # From another folder, with nothing of the wheel near it.
    codes, load_test = findings(built.prefix, "--load")
    assert (codes, load_test) == (set(), "emulated")


@pytest.mark.debian
def test_without_an_emulator_the_build_says_that_nothing_ran(tmp_path):
    compiler = require("aarch64-linux-gnu-g++")
    arguments = [*tiny_project(compiler), "--triple", ARM]
    (tmp_path / "bin").mkdir()
    done = torchart(*arguments, "--toolchain", compiler.removesuffix("g++"), PATH=tmp_path / "bin")
    assert done.json["load_test"] == "not run"
    assert "the load test did not run: there is no qemu-aarch64" in done.err
    assert "g++-aarch64-linux-gnu" in torchart(*arguments, expect=4, PATH=tmp_path / "bin").err

    Path("arm.cmake").write_text(
        "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)\n"
    )
    for choice, variables in [
        (["--toolchain", "arm.cmake"], {}),
        ([], {"CC": compiler[:-2] + "cc"}),
    ]:
        assert torchart(*arguments, *choice, **variables).json["load_test"] == "emulated"
    assert "builds for x86_64-linux-gnu, not" in torchart(*arguments, expect=4, CXX="c++").err
    assert "names no compiler" in torchart(*arguments, "--toolchain", "absent-", expect=4).err
    assert "does not exist" in torchart(*arguments, "--toolchain", "no.cmake", expect=2).err


@pytest.mark.parametrize(
    ("triple", "version", "openmp", "oldest"),
    [
        (MAC, "2.13.0", "libomp.dylib", "14.0"),
        ("x86_64-apple-darwin", "2.2.2", "libiomp5.dylib", "10.13"),
    ],
)
@pytest.mark.sweep
def test_macos_from_linux(tmp_path_factory, triple, version, openmp, oldest):
    built = built_for(tmp_path_factory, triple, version)
    assert built.tarball.name == f"Torch.v{version}.{triple}.tar.gz"
    assert (built.done.json["load_test"], "did not run" in built.done.err) == ("not run", True)
    assert built.done.json["manifest"]["floors"]["macos"] == oldest
    names = ["libc10.dylib", "libdoeye_caml.dylib", openmp, "libtorch.dylib", "libtorch_cpu.dylib"]
    assert sorted(os.listdir(built.prefix / "lib")) == names
    # Intel's OpenMP has a run path that its signature does not let anyone change.
    assert findings(built.tarball)[0] == ({"run-path-foreign"} if "iomp" in openmp else set())

    wrapper = built.prefix / "lib/libdoeye_caml.dylib"
    linkage, symbols = read_linkage(wrapper), read_symbols(wrapper)
    assert (linkage.soname, linkage.run_path) == ("@rpath/libdoeye_caml.dylib", ("$ORIGIN",))
    assert linkage.required_versions == {f"MACOS_{oldest}"}
    assert symbols.imported_from[LIBCXX] > {"__cxa_throw", "_ZTISt9exception"}
    # libtorch's own, or in older releases a copy that dyld can merge with it.
    assert "_ZTIN3c105ErrorE" in symbols.imported_from["libc10.dylib"] | symbols.exported
    # The stub that it was linked with promised nothing that a real libc++ lacks.
    platform = "osx-arm64" if triple == MAC else "osx-64"
    real = conda_environment(f"libcxx-{platform}", "libcxx=16", "--no-deps", "--platform", platform)
    assert symbols.imported_from[LIBCXX] <= read_symbols(real / "lib/libc++.1.dylib").exported


def test_the_load_test_compiles_for_macos():
    source = RUNTIME / "tools/load_test.cpp"
    run(*ZIG, "cc", "--target=aarch64-macos", "-xc++", "-c", source, "-o", "a.o")
    assert b"at_tensor_of_data" in Path("a.o").read_bytes()


def test_a_macos_zip_without_libomp_gives_way_to_the_wheel(server):
    with zipfile.ZipFile("libtorch.zip", "w") as archive:
        archive.writestr("libtorch/lib/libc10.dylib", "")
    server.add("/cpu/libtorch-macos-arm64-2.13.0.zip", Path("libtorch.zip").absolute())
    wheel("2.13.0", "cpu", MAC)
    where = {"TORCHART_MIRROR": server.url, "TORCHART_CACHE_DIR": SHARED_CACHE}
    done = torchart("fetch", "--triple", MAC, **where)
    assert "lacks libomp.dylib. Taking the wheel instead." in done.err
    assert done.out.strip().endswith(".whl")


@pytest.mark.quick
def test_a_build_clears_an_executable_stack_and_says_so():
    done = torchart(*tiny_project("c++", "-Wl,-z,execstack"))
    assert "libc10.so no longer asks for an executable stack" in done.err
    assert "executable-stack" not in findings(done.json["tarball"])[0]


@pytest.mark.parametrize(
    "triple", ["x86_64-linux-musl", "i686-linux-gnu", "x86_64-unknown-freebsd"]
)
@pytest.mark.quick
def test_a_platform_with_no_libtorch_gets_the_list(triple):
    error = torchart("build", "--triple", triple, expect=2).err
    assert all(known in error for known in ("There is no libtorch", ARM, MAC, WINDOWS))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("system", "release", "command"),
    [
        ("linux", {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "sudo apt install g++"),
        ("linux", {"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "sudo dnf install gcc-c++"),
        ("linux", {"ID": "opensuse-leap", "ID_LIKE": "suse opensuse"}, "sudo zypper install"),
        ("linux", {"ID": "linux"}, "conda install"),
        ("darwin", {"ID": "linux"}, "xcode-select --install"),
        ("win32", {"ID": "linux"}, "winget install"),
    ],
)
def test_each_system_is_told_its_own_way_to_a_compiler(monkeypatch, system, release, command):
    with monkeypatch.context() as patch:
        patch.setattr("platform.freedesktop_os_release", lambda: release)
        patch.setattr("sys.platform", system)
        assert install_command().startswith(command)


def test_with_no_compiler_the_error_has_that_command():
    assert f"`{install_command()}`" in torchart("build", "--offline", expect=4, PATH="").err
