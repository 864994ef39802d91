"""`doctor` on this machine, and on what real tools print when they fail."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.cli import COMMAND, torchart
from support.gpu_libraries import STAND_IN_DRIVER, nvcc
from support.logs import REPORTED, candidates
from support.miniature import ORIGIN, compile_library, misalign
from support.tools import julia, require
from torchart.core.resources import PACKAGE, RUNTIME, load_yaml
from torchart.diagnosis.causes import diagnose
from torchart.platforms.cmake import cmake_program, ninja_program

DECLARATION = "#include <string>\nnamespace c10 { %s; }\n"


def codes(output):
    return [diagnosis.code for diagnosis in diagnose(output, is_ours=True)]


def failure_of(*command, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode != 0
    return done.stdout + done.stderr


def loading(library):
    return failure_of(sys.executable, "-c", f"import ctypes; ctypes.CDLL('./{library}')")


@pytest.mark.parametrize(
    ("declaration", "call", "abi", "code"),
    [
        ("void use(std::string)", 'use("")', 1, "abi-cxx11-missing"),
        ("std::string name()", "name()", 1, "abi-cxx11-missing"),
        ("void use(const std::string&)", 'use("")', 0, "abi-cxx03-missing"),
        ("void use(int, std::string)", 'use(1, "")', 0, "abi-cxx03-missing"),
        ("void toSsa(int)", "toSsa(1)", 1, "libtorch-mismatch"),
    ],
)
def test_missing_symbols_at_link_and_load_time(declaration, call, abi, code):
    source = DECLARATION % declaration + f"int main() {{ c10::{call}; }}"
    flag = f"-D_GLIBCXX_USE_CXX11_ABI={abi}"
    assert codes(loading(compile_library(Path("libw.so"), source, flag))) == [code]
    # A linker does not say whether the library was on its command line.
    linking = failure_of(require("c++"), "-xc++", "-", flag, input=source)
    assert {code, "library-not-linked"} <= set(candidates(linking))
    assert codes(f"c++ a.o -o a -ltorch_cpu -lc10\n{linking}") == [code]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("libcublas.so.77", "cuda-library-missing"),
        ("libcudnn_ops.so.77", "cudnn-missing"),
        ("libcuda.so.77", "driver-missing"),
        ("libnvToolsExt.so.77", "nvtoolsext-missing"),
        ("libnvrtc-builtins.so.77.0", "nvrtc-builtins-missing"),
        ("libiomp5.so.77", "openmp-missing"),
        ("libother.so.77", "library-missing"),
    ],
)
def test_missing_libraries(name, code):
    wrapper = compile_library(Path("libw.so"), "", compile_library(Path("gone", name)))
    assert codes(loading(wrapper)) == [code]


@pytest.mark.parametrize(
    ("version", "code"),
    [
        ("GLIBC_2.99", "glibc-too-old"),
        ("GLIBCXX_3.4.99", "glibcxx-too-old"),
        ("GOMP_9.0", "openmp-too-old"),
        ("OWN_2", "version-undefined"),
    ],
)
def test_a_version_that_is_not_found(version, code):
    def provider(name):
        Path("versions").write_text(f"{name} {{ global: *; }};")
        return compile_library(Path("libp.so"), "void f() {}", "-Wl,--version-script=versions")

    wrapper = compile_library(Path("libw.so"), "void f(); auto g = f;", provider(version), ORIGIN)
    provider("OLDER")
    (diagnosis,) = diagnose(loading(wrapper), is_ours=True)
    named = "libp.so" if code == "version-undefined" else version
    assert (diagnosis.code, named in diagnosis.cause) == (code, True)


def test_libraries_that_the_loader_refuses():
    large = '__thread char room[65536] __attribute__((tls_model("initial-exec")));'
    compile_library(Path("libtls.so"), large + "char* f() { return room; }")
    misalign(compile_library(Path("libbent.so"), "int count = 1;"))
    compile_library(Path("libneedy.so"), "extern int gone; int* p = &gone;")
    Path("libtext.so").write_text("libtext.so.1")
    assert {name: codes(loading(f"lib{name}.so")) for name in ("tls", "bent", "needy", "text")} == {
        "tls": ["static-tls"],
        "bent": ["segment-misaligned"],
        "needy": ["symbol-undefined"],
        "text": ["not-a-library"],
    }


@pytest.mark.parametrize(
    ("source", "flag", "expected"),
    [
        ("#include <torch/script.h>", "-c", ["torch-headers-not-found"]),
        ("namespace at {} int x = at::gone();", "-c", ["sources-for-other-release"]),
        ("int main() {}", "-ltorch_cuda", ["library-not-found-by-linker"]),
        ("int main() { return }", "-c", []),
        ("void mine(); int main() { mine(); }", "-O0", []),
    ],
)
def test_what_the_compiler_says(source, flag, expected):
    assert codes(failure_of(require("c++"), "-xc++", "-", flag, input=source)) == expected


@pytest.mark.large
def test_what_nvcc_says():
    Path("a.cu").touch()
    assert codes(failure_of(nvcc(), "-arch=sm_20", "a.cu")) == ["gpu-architecture-unsupported"]


def test_cmake_the_compiler_and_julia():
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nfind_package(CUDNN REQUIRED)"
    )
    nowhere = ("-DCMAKE_FIND_ROOT_PATH=/none", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
    configure = (cmake_program(), ".", f"-DCMAKE_MODULE_PATH={RUNTIME / 'cmake'}", *nowhere)
    configure += ("-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja_program()}")
    assert codes(failure_of(*configure)) == ["cudnn-not-found"]
    Path("CMakeLists.txt").write_text("project(p NONE)\nfind_package(Torch REQUIRED)")
    assert codes(failure_of(*configure, "-DCMAKE_POLICY_VERSION_MINIMUM=3.18")) == [
        "torch-config-not-found"
    ]
    source = "#include <optional>\nstd::optional<int> x;"
    old = failure_of(require("c++"), "-std=c++14", "-xc++", "-c", "-", input=source)
    assert codes(old) == ["cxx-standard-too-old"]
    calling = "ccall((:at_dim, :libdoeye_caml), Cint, ())"
    assert codes(failure_of(julia(), "--startup-file=no", "-e", calling)) == ["wrapper-not-loaded"]


def test_two_copies_of_the_headers_and_a_type_that_libtorch_lacks():
    for copy in ("one", "other"):
        Path(copy, "c10").mkdir(parents=True)
        Path(copy, "c10/Device.h").write_text(f"#pragma once\nstruct Device {{}}; // {copy}")
    source = '#include "one/c10/Device.h"\n#include "other/c10/Device.h"'
    assert candidates(failure_of("c++", "-xc++", "-c", "-", input=source)) == ["headers-twice"]
    source = "namespace at { struct TensorBase { template <class T> T* data_ptr() const; }; }\n"
    source += "int main() { at::TensorBase().data_ptr<%s>(); }"
    assert candidates(failure_of("c++", "-xc++", "-", input=source % "long long")) == [
        "element-type-unknown"
    ]
    assert "library-not-linked" in candidates(
        failure_of("c++", "-xc++", "-", input=source % "long")
    )


def unrelated_failures():
    """Of the real loader, linker, compiler, CMake and Julia."""
    for name in ("libpq.so.77", "libgomp.so.77", "libmkl_rt.so.77", "libbarracuda.so.1"):
        yield loading(compile_library(Path("libw.so"), "", compile_library(Path("gone", name))))
    for name, version in (
        ("curl", "CURL_4"),
        ("m2", "GLIBC_2.99"),
        ("p", "GLIBCXX_3.4.99"),
        ("o", "GOMP_9.0"),
    ):
        for provided in (version, "OLDER"):
            Path("versions").write_text(f"{provided} {{ global: *; }};")
            provider = compile_library(
                Path(f"lib{name}.so"), "void f() {}", "-Wl,--version-script=versions"
            )
            if provided == version:
                compile_library(Path("libgdal.so"), "void f(); auto g = f;", provider, ORIGIN)
        yield loading("libgdal.so")
    large = '__thread char room[65536] __attribute__((tls_model("initial-exec")));'
    compile_library(Path("libtls.so"), large + "char* f() { return room; }")
    misalign(compile_library(Path("libbent.so"), "int count = 1;"))
    compile_library(Path("libneedy.so"), "extern int gone; int* p = &gone;")
    Path("libtext.so").write_text("libtext.so.1")
    yield from (loading(f"lib{name}.so") for name in ("tls", "bent", "needy", "text"))
    for source, *flags in (
        ("#include <optional>\nstd::optional<int> x;", "-std=c++14", "-c"),
        ("", "-std=c++99"),
        (
            "#include <string>\nnamespace chat { void f(std::string); } int main() {chat::f({});}",
            "-D_GLIBCXX_USE_CXX11_ABI=0",
        ),
        ('extern "C" int omp_get_thread_num(); int main() { return omp_get_thread_num(); }',),
        ("int main() {}", "-xnone", "libtext.so"),
        ("int main() {}", "-ltorchlight"),
        ("struct A {}; struct A {};", "-c"),
    ):
        yield failure_of("c++", "-xc++", "-", *flags, input=source)
    yield failure_of("c++", "-xc++", "-S", "-", "-o", "/dev/full", input="int x;")
    compile_library(Path("libtrap.so"), "int x = (__builtin_trap(), 0);")
    for script in ('Libc.dlopen("./libtrap.so")', 'ccall((:f, "./libneedy.so"), Cint, ())'):
        yield "  ✓ Torch_jll\n" + failure_of(
            julia(), "--startup-file=no", "-e", script.replace("Libc.", "Libc.Libdl.")
        )
    Path("CMakeLists.txt").write_text("project(p NONE)\nfind_package(Qt99 REQUIRED)")
    yield failure_of(cmake_program(), ".", "-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja_program()}")


def test_it_is_silent_on_failures_that_are_not_ours():
    logs = list(unrelated_failures())
    assert len(logs) >= 20
    assert [log for log in logs if diagnose(log)] == []
    # Most would have a known cause if they were ours.
    assert sum(bool(codes(log)) for log in logs) >= 15


def test_a_failed_build_uses_the_same_rules_and_names_its_log(tiny, tmp_path):
    Path("killer").write_text('#!/bin/sh\ncase "$*" in *a.cpp*) kill -9 $$;; esac\nexec "$@"')
    Path("killer").chmod(0o755)
    error = torchart(*tiny, expect=4, CXXFLAGS=f"-wrapper {tmp_path}/killer").json["error"]
    assert "ran out of memory" in error["remedy"]
    assert "--jobs 1" in error["remedy"]
    log = error["remedy"].split(" is in ")[1]
    (diagnosis,) = torchart("doctor", log, "--json").json["diagnoses"]
    assert diagnosis["code"] == "compiler-out-of-memory"
    assert Path(log).read_text().splitlines()[diagnosis["line"] - 1] == diagnosis["evidence"]


def test_every_cause_is_tested():
    tested = {
        *re.findall(r'"([a-z0-9-]+)"', Path(__file__).read_text()),
        *" ".join(REPORTED).split(),
    }
    causes = set(load_yaml(PACKAGE / "diagnosis/causes.yaml")["causes"])
    rules = load_yaml(PACKAGE / "diagnosis/diagnoses.yaml")["rules"]
    assert {code for rule in rules for code in rule["causes"]} == causes
    assert causes - tested == set()


def test_standard_input_other_encodings_and_unknown_output():
    (message,) = REPORTED["no-kernel-image"]
    piped = subprocess.run([*COMMAND, "doctor", "-"], input=message, capture_output=True, text=True)
    assert (piped.returncode, "Remedy: Ask `torchart archs" in piped.stdout) == (0, True)
    Path("log").write_text("é " + message.replace(" ", "\N{NO-BREAK SPACE}"), "utf-16")
    assert "[no-kernel-image]" in torchart("doctor", "log", PYTHONIOENCODING="ascii").out
    Path("log").write_bytes(b"-- Found CUDNN: /usr/lib/libcudnn.so\n\xff all is well")
    assert "knows no failure" in torchart("doctor", "log", expect=1).out
    assert "No such file" in torchart("doctor", "absent", expect=2).err


@pytest.mark.quick
def test_the_machine(tmp_path):
    compile_library(tmp_path / "driver/libcuda.so.1", STAND_IN_DRIVER)
    driver = {"LD_LIBRARY_PATH": tmp_path / "driver", "DRIVER": 12080, "GPUS": "086 120"}
    report = torchart("doctor", "--json", JULIA=julia(), **driver).json
    checks = {check["name"]: check for check in report["checks"]}
    assert list(checks) == ["compiler", "cmake", "julia", "cuda", "driver", "disk", "cache"]
    assert checks["driver"]["detail"] == "up to CUDA 12.8; GPUs: 8.6, 12.0"
    assert checks["julia"]["detail"].startswith("julia version 1.")
    can_build = {row["triple"]: row["can_build"] for row in report["triples"]}
    assert can_build["aarch64-linux-gnu-cxx11"] == bool(shutil.which("aarch64-linux-gnu-g++"))
    assert (can_build["x86_64-linux-gnu-cxx11"], can_build["x86_64-w64-mingw32"]) == (True, False)

    assert "mingw32" not in torchart("doctor").out
    assert "mingw32" in torchart("doctor", "--cross").out
    lacking = torchart("doctor", PATH=tmp_path, JULIA=None).out
    assert re.match(r"compiler +absent +No C.. compiler.* A build takes GCC 13.* MB", lacking)
    assert not list(Path("cache").glob("*/compilers/*"))

    Path("file").touch()
    bare = torchart(
        "doctor", expect=1, PATH=tmp_path, CXX="g++", JULIA=None, TORCHART_CACHE_DIR="file/below"
    )
    states = dict(line.split()[:2] for line in bare.out.splitlines()[:7])
    assert [states[name] for name in ("compiler", "julia", "cache")] == ["fault", "absent", "fault"]
