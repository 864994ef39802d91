"""The load test, and the edits that staging makes to a library."""

import ctypes

import pytest

from support.miniature import compile_library
from support.tools import require, run
from torchart.auditing.load_test import load_test
from torchart.binary.elf_edit import strip
from torchart.core.triple import Triple
from torchart.platforms import system_of
from torchart.platforms.toolchain import Toolchain


@pytest.fixture
def lib(tmp_path):
    return tmp_path / "lib"


@pytest.fixture
def load(tmp_path, context):
    tools = Toolchain.find(Triple.host(), None, context)

    def findings(*libraries, computes=True):
        return load_test(libraries, computes, (), tools, tmp_path, context).findings

    return findings


IMPOSTOR = """extern "C" {
    int calls;
    int at_tensor_of_data() { return 0; }
    int atg_matmul() { return calls++; }
    int at_copy_data(void*, double* values) { for (int i = 0; i < 4; ++i) values[i] = 0; return 0; }
}"""


@pytest.mark.parametrize(
    ("source", "code", "cause"),
    [
        ("void absent(); void f() { absent(); }", "load-failed", "undefined symbol"),
        ("int crash = (__builtin_trap(), 0);", "load-failed", "killed by signal"),
        (IMPOSTOR, "wrong-result", "58 64 139 154"),
    ],
)
@pytest.mark.quick
def test_load_test(lib, load, source, code, cause):
    wrapper = compile_library(lib / "libw.so", source)
    (finding,) = load(wrapper)
    assert finding.code == code
    assert cause in finding.cause


def test_cudnn_is_started_with_what_its_parts_link_from_other_folders(tmp_path, load):
    cublas = compile_library(tmp_path / "cublas/libcublas.so.11")
    part = compile_library(tmp_path / "cudnn/libcudnn_ops_infer.so.8", "", cublas)
    start = f'if (!dlopen("{part.name}", RTLD_NOW)) __builtin_trap(); return 0;'
    source = f'#include <dlfcn.h>\nextern "C" int cudnnCreate() {{ {start} }}'
    cudnn = compile_library(tmp_path / "cudnn/libcudnn.so.8", source)
    assert load(cudnn, cublas, part, computes=False) == []
    assert [f.code for f in load(cudnn, cublas, computes=False)] == ["nvidia-incomplete"]


def test_load_test_does_not_see_the_callers_library_path(lib, tmp_path, load, monkeypatch):
    elsewhere = compile_library(tmp_path / "elsewhere/libcore.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(elsewhere.parent))
    wrapper = compile_library(lib / "libw.so", IMPOSTOR, elsewhere)
    (finding,) = load(wrapper)
    assert "libcore.so: cannot open" in finding.cause


def test_stripping_changes_nothing_that_the_loader_maps(lib, tmp_path):
    source = 'int table[9000] = {7}; extern "C" int first() { return table[0]; }'
    original = compile_library(
        lib / "libw.so", f"#include <map>\nstd::map<int, int> m{{{{1, 2}}}};\n{source}", "-g"
    )
    strip(original, tmp_path / "stripped.so")
    assert (tmp_path / "stripped.so").stat().st_size < original.stat().st_size - 50_000
    sections = run(require("readelf"), "-SW", "stripped.so")
    assert (".text" in sections, ".symtab" in sections, ".debug" in sections) == (
        True,
        False,
        False,
    )
    assert ctypes.CDLL(str(tmp_path / "stripped.so")).first() == 7


def test_staging_clears_an_executable_stack_and_foreign_run_paths(lib, tmp_path):
    flags = ("-Wl,-z,execstack", "-Wl,-rpath,/build/lib:$ORIGIN:/other")
    original = compile_library(lib / "libw.so", 'extern "C" int one() { return 1; }', *flags)
    before, staged = original.read_bytes(), tmp_path / "libw.so"
    stack, run_path = system_of(Triple.host()).place(original, staged, stripped=True)
    assert ("executable stack" in stack, "run path" in run_path) == (True, True)
    headers = run(require("readelf"), "-dlW", staged)
    assert "RWE" in run("readelf", "-lW", original)
    assert ("RWE" in headers, "[$ORIGIN]" in headers) == (False, True)
    assert ctypes.CDLL(str(staged)).one() == 1
    assert original.read_bytes() == before
