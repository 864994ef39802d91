"""Each check of a staged artifact catches a library that is really broken."""

import ctypes

import pytest

from support.miniature import compile_library
from support.tools import require, run
from torchart.audit.load import load_test
from torchart.audit.static import Subject, audit
from torchart.binary.strip import strip
from torchart.toolchain.compiler import find_compiler
from torchart.triples import Triple

ORIGIN = "-Wl,-rpath,$ORIGIN"
SOURCE = 'extern "C" int at_dim() { return 0; }'


@pytest.fixture
def lib(tmp_path):
    return tmp_path / "lib"


def codes(wrapper, triple="x86_64-linux-gnu-cuda+none"):
    libraries = {path.name: path for path in wrapper.parent.iterdir()}
    findings = audit(Subject(wrapper, libraries, Triple.parse(triple), frozenset({"at_dim"})))
    return {finding.code: finding.cause for finding in findings}


def test_a_sound_wrapper_has_no_finding(lib):
    core = compile_library(lib / "libcore.so")
    assert codes(compile_library(lib / "libw.so", SOURCE, core, ORIGIN)) == {}


def test_soname(lib):
    wrapper = compile_library(lib / "libw.so", SOURCE, "-Wl,-soname,libw.so.1", soname=False)
    assert list(codes(wrapper)) == ["wrapper-soname"]


def test_exports(lib):
    found = codes(compile_library(lib / "libw.so", 'extern "C" void helper() {}'))
    assert "at_dim" in found["symbols-missing"]
    assert "helper" in found["symbols-leaked"]


def test_run_path_and_missing_library(lib, tmp_path):
    elsewhere = compile_library(tmp_path / "build/libcore.so")
    wrapper = compile_library(lib / "libw.so", SOURCE, elsewhere, f"-Wl,-rpath,{elsewhere.parent}")
    assert set(codes(wrapper)) == {"library-missing", "run-path-foreign", "run-path-missing"}


def test_machine_type(lib):
    wrapper = compile_library(lib / "libw.so", SOURCE)
    assert list(codes(wrapper, "aarch64-linux-gnu")) == ["machine-type"]


def test_cuda_in_a_cpu_artifact_with_the_chain_that_brings_it(lib):
    core = compile_library(lib / "libcore.so", "", compile_library(lib / "libcudart.so.13"), ORIGIN)
    wrapper = compile_library(lib / "libw.so", SOURCE, core, ORIGIN)
    assert "libw.so -> libcore.so -> libcudart.so.13" in codes(wrapper)["cuda-in-cpu-build"]
    assert codes(wrapper, "x86_64-linux-gnu-cuda+13.0") == {}


def test_cuda_shipped_but_not_linked(lib):
    compile_library(lib / "libtorch_cuda.so")
    wrapper = compile_library(lib / "libw.so", SOURCE)
    assert list(codes(wrapper, "x86_64-linux-gnu-cuda+13.0")) == ["cuda-not-linked"]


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
def test_load_test(lib, tmp_path, context, source, code, cause):
    wrapper = compile_library(lib / "libw.so", source)
    (finding,) = load_test([wrapper], True, find_compiler(context), tmp_path, context)
    assert finding.code == code
    assert cause in finding.cause


def test_load_test_does_not_see_the_callers_library_path(lib, tmp_path, context, monkeypatch):
    elsewhere = compile_library(tmp_path / "elsewhere/libcore.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(elsewhere.parent))
    wrapper = compile_library(lib / "libw.so", IMPOSTOR, elsewhere)
    (finding,) = load_test([wrapper], True, find_compiler(context), tmp_path, context)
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
