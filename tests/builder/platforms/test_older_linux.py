"""A default build needs no newer a Linux than libtorch does, whichever GCC compiles it."""

from pathlib import Path

import pytest

from support.builds import Build
from support.cli import torchart
from support.libtorch import wheel
from support.miniature import tiny_project
from support.tools import TOOLS, conda_environment, run
from torchart.core.resources import RUNTIME

CONDA_GCC = "bin/x86_64-conda-linux-gnu-"


def old_tools():
    return conda_environment("gcc-11-glibc-2.28", "gxx_impl_linux-64=11", "sysroot_linux-64=2.28")


def newer_gcc():
    tools = conda_environment("gcc-14-glibc-2.39", "gxx_impl_linux-64=14", "sysroot_linux-64=2.39")
    return f"{tools}/{CONDA_GCC}"


def on_glibc_2_28(mode, library):
    """Run the load test with that glibc's own loader, and none of this machine's libraries."""
    tools = old_tools()
    run(f"{tools}/{CONDA_GCC}g++", RUNTIME / "tools/load_test.cpp", "-ldl", "-o", "load_test")
    system = tools / "x86_64-conda-linux-gnu/sysroot/lib64"
    loader = (system / "ld-2.28.so", "--inhibit-cache", "--library-path", f"{system}:{tools}/lib")
    output = run(*loader, "./load_test", mode, library)
    assert f"loaded {system}/libc.so.6" in output
    return output


def assert_keeps_the_floors(built):
    assert "floor-raised" not in built.done.err
    assert built.done.json["manifest"]["floors"]["glibc"] == "2.28"
    assert (built.done.json["load_test"], built.done.json["oldest_julia"]) == ("run", "1.6")
    assert "product 58 64 139 154" in on_glibc_2_28(
        "compute", built.prefix / "lib/libdoeye_caml.so"
    )


def test_the_default_build(build):
    assert_keeps_the_floors(build)


@pytest.mark.sweep
@pytest.mark.parametrize("major", ["11", "14"])
def test_another_gcc(tmp_path_factory, major):
    prefix = newer_gcc() if major == "14" else f"{old_tools()}/{CONDA_GCC}"
    built = Build(tmp_path_factory, f"gcc-{major}", "--libtorch", wheel(), "--toolchain", prefix)
    assert built.done.json["manifest"]["compiler"]["version"].startswith(f"{major}.")
    assert_keeps_the_floors(built)
    assert str(TOOLS).encode() not in (built.prefix / "lib/libdoeye_caml.so").read_bytes()


def test_a_function_that_only_a_newer_glibc_has_is_named():
    arguments = tiny_project()
    source = '#include <unistd.h>\nextern "C" int ask() { return gettid(); }\n'
    Path("mine/a.cpp").write_text(source)
    warnings = torchart(*arguments).err
    assert ("[floor-raised]" in warnings, "gettid" in warnings) == (True, True)
