"""Each check of `audit` catches a library that is really broken, and passes a sound one."""

import re
import shutil
import struct
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from support.cli import torchart
from support.libtorch import official_zip, wheel
from support.miniature import ORIGIN, compile_dll, compile_dylib, compile_library, zip_of
from support.tools import require, run
from torchart.auditing.opening import open_subject
from torchart.auditing.rules import audit
from torchart.core.triple import Triple
from torchart.platforms import system_of
from torchart.wrapper.interface import load_interface

LIB, WRAPPER = Path("art/lib"), Path("art/lib/libdoeye_caml.so")
SYMBOLS = sorted(load_interface("doeye_caml").symbols_of_torch_jl)
# As data, which compiles at once.
INTERFACE = "".join(f"char {name} = 1;" for name in SYMBOLS)
USES_STRINGS = "#include <string>\nnamespace c10 { void use(std::string&); }\n"


@pytest.fixture(autouse=True)
def _licensed():
    Path("art/share/licenses/Torch").mkdir(parents=True)
    Path("art/share/licenses/Torch/LICENSE").write_text("terms")


def wrapper(source="", *flags, **options):
    return compile_library(WRAPPER, INTERFACE + "\n" + source, *flags, **options)


def found(path="art", triple=None, **known):
    """Each code but that of the note on floors, with its severity and causes."""
    shutil.rmtree("scratch", ignore_errors=True)
    meant_for = Triple.parse(triple) if triple else None
    subject = replace(open_subject(Path(path), Path("scratch"), meant_for), **known)
    causes = {}
    for finding in audit(subject):
        assert finding.fix or finding.code == "floors"
        causes[finding.code] = f"{causes.get(finding.code, finding.severity)} {finding.cause}"
    return {code: cause for code, cause in causes.items() if code != "floors"}


def tarball(name="art.tar.gz"):
    with tarfile.open(name, f"w:{name.rpartition('.')[2]}") as archive:
        archive.add("art", ".")
    return name


def test_a_sound_artifact_has_no_finding_in_any_form():
    core = compile_library(LIB / "libcore.so.1.2", "", "-Wl,-soname,libcore.so.1", soname=False)
    (LIB / "libcore.so.1").symlink_to(core.name)
    wrapper("", core, ORIGIN)
    zipped = zip_of(Path("art"), Path("art.zip"))
    for form in ("art", WRAPPER, zipped, tarball(), tarball("art.tar.xz"), tarball("art.tar.bz2")):
        assert found(form, "x86_64-linux-gnu-cxx11") == {}


def test_a_needed_library_that_is_not_shipped():
    core = compile_library(LIB / "libcore.so", "", compile_library(Path("libblas.so")), ORIGIN)
    wrapper("", core, ORIGIN)
    assert found() == {
        "library-missing": "error it is needed (libdoeye_caml.so -> libcore.so -> libblas.so) "
        "but not shipped"
    }
    assert found(elsewhere=frozenset({"libblas.so"})) == {}


def test_an_undefined_symbol_is_demangled_and_given_its_library():
    c10 = compile_library(LIB / "libc10.so", "namespace c10 { void warn(int) {} }")
    other = compile_library(LIB / "libtorch_cpu.so", "namespace at { void add() {} }")
    wrapper("namespace c10 { void warn(long); } void f() { c10::warn(1); }", c10, other, ORIGIN)
    assert found() == {
        "symbol-undefined": "error it needs c10::warn(long), which libc10.so should have "
        "but does not"
    }


def test_string_abis():
    c10 = compile_library(LIB / "libc10.so", USES_STRINGS + "void c10::use(std::string&) {}")
    calling = USES_STRINGS + "void f(std::string& text) { c10::use(text); }"
    wrapper(calling, c10, ORIGIN)
    assert found(triple="x86_64-linux-gnu-cxx11") == {}
    assert "has the cxx11 string ABI" in found(triple="x86_64-linux-gnu-cxx03")["abi-triple"]
    wrapper(calling, c10, ORIGIN, "-D_GLIBCXX_USE_CXX11_ABI=0")
    assert "of lib/libc10.so meets the cxx03 one of lib/libdoeye_caml.so" in found()["abi-mixed"]


@pytest.mark.parametrize("name", ["libcudart.so.13", "libcuda.so.1"])
def test_cuda_in_a_cpu_artifact_with_the_chain_that_brings_it(name):
    core = compile_library(LIB / "libc10.so", "", compile_library(LIB / name), ORIGIN)
    wrapper("", core, ORIGIN)
    promise = tarball("Torch.v1.4.0.x86_64-linux-gnu-cxx11.tar.gz")
    for form in ("art", promise):
        assert f"libdoeye_caml.so -> libc10.so -> {name}" in found(form)["cuda-in-cpu-build"]
    as_cuda = found(triple="x86_64-linux-gnu-cuda+13.0")
    assert list(as_cuda) == ["driver-linked"] * (name == "libcuda.so.1")


def test_cuda_shipped_but_not_linked():
    cuda = compile_library(LIB / "libtorch_cuda.so")
    wrapper("", "-Wl,--as-needed", cuda, ORIGIN)
    assert list(found()) == ["cuda-not-linked"]
    wrapper("", cuda, ORIGIN)
    assert found() == {}


def test_machine_type():
    wrapper()
    assert list(found(triple="aarch64-linux-gnu")) == ["machine-type"]
    compile_library(LIB / "libone.so")
    compile_dylib(LIB / "libstray.dylib", "")
    assert "built for aarch64-apple-darwin, not for x86_64-linux" in found()["machine-type"]


def test_what_julia_opens_in_its_own_folder_needs_no_run_path():
    compile_library(LIB / "sys.so", "", compile_library(LIB / "libinternal.so"))
    assert found()["run-path-missing"].startswith("error")
    compile_library(LIB / "libjulia.so.1.12")
    assert found()["run-path-missing"].startswith("note")


def test_run_paths(tmp_path):
    core = compile_library(LIB / "libcore.so")
    wrapper("", core, f"-Wl,-rpath,{tmp_path}/build")
    assert {code: cause.split()[0] for code, cause in found().items()} == {
        "run-path-foreign": "error",
        "run-path-missing": "error",
    }


@pytest.mark.parametrize(("kind", "codes"), [("disable", []), ("enable", ["run-path-missing"])])
def test_only_the_old_kind_of_run_path_serves_the_libraries_below(kind, codes):
    middle = compile_library(LIB / "libmiddle.so", "", compile_library(LIB / "libcore.so"))
    wrapper("", middle, ORIGIN, f"-Wl,--{kind}-new-dtags")
    assert list(found()) == codes
    opening = [sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(WRAPPER)!r})"]
    assert subprocess.run(opening, capture_output=True).returncode == len(codes)


@pytest.mark.parametrize("flags", [[], ["-Wl,-soname,libdoeye_caml.so.1"]])
def test_a_missing_or_versioned_soname(flags):
    wrapper("", *flags, soname=False)
    assert list(found()) == ["wrapper-soname"]


def test_floors_above_libtorchs_with_the_symbols_at_fault():
    core = compile_library(LIB / "libc10.so", "#include <iostream>\nvoid f() { std::cout << 1; }")
    source = """#include <filesystem>
        #include <unistd.h>
        int f() { return gettid() + std::filesystem::current_path().empty(); }"""
    wrapper(source, core, ORIGIN, "-std=c++17")
    cause = found()["floor-raised"]
    assert re.match(r"warning it needs glibc 2\.\d+, where libtorch needs only .*gettid", cause)
    assert re.search(r"GLIBCXX 3\.4\.\d+, where .*std::filesystem::current_path", cause)


def test_an_executable_stack():
    wrapper("", "-Wl,-z,execstack")
    assert list(found()) == ["executable-stack"]


def test_two_openmp_runtimes():
    core = compile_library(LIB / "libcore.so", "", compile_library(LIB / "libiomp5.so"), ORIGIN)
    wrapper("", core, compile_library(LIB / "libgomp-a34b3233.so.1"), ORIGIN)
    assert "libcore.so -> libiomp5.so" in found()["openmp-twice"]


def test_links_and_names():
    wrapper()
    for name, target in {"gone": "nothing", "out": "../../x", "loop": "loop", "top": ".."}.items():
        (LIB / name).symlink_to(target)
    (LIB / "round").symlink_to("top/..")
    Path("art/Lib").mkdir()
    Path("art/Lib/README").touch()
    for form in ("art", tarball()):
        causes = found(form)
        assert causes.keys() == {"link-dangling", "link-escapes", "case-clash"}
        assert re.findall(r"to (\S+)", causes["link-escapes"]) in (
            ["../../x", "top/.."],
            ["top/..", "../../x"],
        )
        assert causes["link-dangling"].count("not there") == 2


def test_a_link_in_a_tarball_for_windows():
    compile_dll(Path("art/bin/a.dll"), "__declspec(dllexport) int a;")
    Path("art/bin/b.dll").symlink_to("a.dll")
    assert found(tarball())["link-on-windows"].startswith("warning")


def test_healthy_libraries_that_look_odd():
    """One reaches the old std::wstring through another, and one has letters in its version."""
    llvm = compile_library(LIB / "libLLVM.so.18.1jl")
    source = "#include <string>\nvoid f(std::wstring& a) { a.swap(a); }"
    wrapper(source, llvm, ORIGIN, "-nostdlib", "-D_GLIBCXX_USE_CXX11_ABI=0")
    assert found() == {}


@pytest.mark.parametrize("name", ["libcurses.so.5", "libnvme.so.1", "libcuda_kernels.so"])
def test_a_name_that_only_starts_like_nvidias(name):
    wrapper("", compile_library(LIB / name), ORIGIN)
    assert found(triple="x86_64-linux-gnu-cxx11") == {}


def test_a_system_library_does_not_excuse_a_symbol_that_it_cannot_have():
    zlib = compile_library(Path("libz.so.1"))
    wrapper('extern "C" void iJIT_NotifyEvent(); auto f = iJIT_NotifyEvent;', zlib)
    assert "iJIT_NotifyEvent" in found()["symbol-undefined"]


def test_a_glibc_library_under_a_musl_triple():
    wrapper()
    assert list(found(triple="x86_64-linux-musl")) == ["libc-mismatch"]


def test_a_program_in_place_of_a_library():
    WRAPPER.parent.mkdir()
    run(require("c++"), "-xc++", "-", "-no-pie", "-o", WRAPPER, input="int main() {}")
    assert "not-a-library" in found()


def test_several_paths_of_which_one_is_cut_short():
    wrapper()
    whole = Path(tarball()).read_bytes()
    Path("cut.tar.gz").write_bytes(whole[: len(whole) // 2])
    done = torchart("audit", "art.tar.gz", "cut.tar.gz", "--json", expect=2).json
    jsonschema.validate(done, torchart("audit", "--schema").json)
    sound, cut = done["reports"]
    assert (done["ok"], sound["ok"], "cut short" in cut["error"]["message"]) == (False, True, True)


def test_licence_and_size():
    wrapper()
    shutil.rmtree("art/share")
    size = Path(tarball()).stat().st_size
    assert found("art.tar.gz", size_limit=size + 1) == {
        "license-missing": "error it holds no licence"
    }
    assert "too-large" in found("art.tar.gz", size_limit=size)


def test_interface_symbols():
    compile_library(WRAPPER, INTERFACE.replace("at_dim ", "helper "))
    assert found() == {"symbols-missing": "error it lacks interface symbols: at_dim"}
    assert found(has_own_sources=True)["symbols-missing"].startswith("warning")
    assert "helper" in found(exports=frozenset(SYMBOLS))["symbols-leaked"]


def test_a_library_that_is_cut_short_or_is_none():
    assert list(found()) == ["no-libraries"]
    for whole in (wrapper(), compile_dylib(LIB / "a.dylib", "")):
        whole.write_bytes(whole.read_bytes()[:3000])
    (LIB / "libtorch.so").write_text("version https://example.invalid/large-file-pointer")
    (LIB / "libc.so").write_text("GROUP ( libc.so.6 )")
    assert found()["file-unreadable"].count("it is not") == 3


class TestMachO:
    DYLIB = LIB / "libdoeye_caml.dylib"

    def build(self, source="", *flags, **options):
        core = compile_dylib(LIB / "libc10.dylib", "int answer(void) { return 1; }")
        source += INTERFACE + "int answer(void); int ask(void) { return answer(); }"
        return compile_dylib(self.DYLIB, source, core, *flags, **options)

    def test_sound_then_changed_after_signing(self):
        self.build("", "-Wl,-rpath,@loader_path")
        assert found(triple="aarch64-apple-darwin") == {}
        self.DYLIB.write_bytes(self.DYLIB.read_bytes().replace(b"_ask\0", b"_asp\0"))
        assert "was changed after it was signed" in found()["signature-invalid"]

    def test_of_a_universal_library_the_part_for_the_right_processor_counts(self):
        self.build("", "-Wl,-rpath,@loader_path")
        core = LIB / "libc10.dylib"
        arm = core.read_bytes()
        intel = compile_dylib(core, "", target="x86_64-macos.12.0").read_bytes()
        table = struct.pack(">II", 0xCAFEBABE, 2)
        table += struct.pack(">5I", 0x01000007, 3, 48, len(intel), 0)
        table += struct.pack(">5I", 0x0100000C, 0, 48 + len(intel), len(arm), 0)
        core.write_bytes(table + intel + arm)
        assert found() == found(self.DYLIB) == {}
        assert found(core, "x86_64-apple-darwin") == found(core, "aarch64-apple-darwin") == {}
        assert "answer" in found(triple="x86_64-apple-darwin")["symbol-undefined"]
        core.write_bytes(table + intel + arm[:-1])
        assert "it is not a whole universal library" in found()["file-unreadable"]

    def test_names_run_paths_and_the_oldest_system(self):
        flags = ("-install_name", "/build/libdoeye_caml.dylib", "-Wl,-rpath,/build")
        self.build("", *flags, target="aarch64-macos.14.0")
        causes = found()
        assert "macOS 14.0, where libtorch needs only 12.0" in causes.pop("floor-raised")
        assert causes.keys() == {"wrapper-soname", "run-path-foreign", "run-path-missing"}

    def test_a_symbol_and_then_its_library_are_gone(self):
        self.build("", "-Wl,-rpath,@loader_path")
        compile_dylib(LIB / "libc10.dylib", "int other;")
        assert "answer, which libc10.dylib should have" in found()["symbol-undefined"]
        (LIB / "libc10.dylib").unlink()
        assert list(found()) == ["library-missing"]

    def test_cxx_without_the_systems_libcxx(self):
        core = compile_dylib(LIB / "libtorch.dylib", "void _ZN2at3addEv(void) {}")
        source = "void _ZN2at3addEv(void); void f(void) { _ZN2at3addEv(); }"
        self.build(source, core, "-Wl,-rpath,@loader_path")
        assert list(found()) == ["libcxx-private"]

    def test_staging_points_a_dylib_beside_itself_and_renews_its_signature(self):
        far = ("-install_name", "@loader_path/../../far/libomp.dylib")
        openmp = compile_dylib(LIB / "libomp.dylib", "int omp;", *far)
        flags = (openmp, "-Wl,-rpath,/build", "-Wl,-rpath,@loader_path")
        original = self.build("extern int omp; int* use = &omp;", *flags)
        assert found().keys() == {"run-path-foreign", "run-path-missing"}
        original = original.rename("original.dylib")
        assert system_of(Triple.parse("aarch64-apple-darwin")).place(original, self.DYLIB, True)
        assert found() == {}


def test_a_dll_with_a_symbol_and_then_a_library_gone():
    def dll(name, source, *libraries):
        return compile_dll(Path("art/bin", name), source, libraries=libraries)

    export = "__declspec(dllexport) "
    dll("c10.dll", export + "int answer(void) { return 1; }")
    interface = INTERFACE.replace("char", export + "char")
    asking = export + "int ask(void) { int answer(void); return answer(); }"
    dll("libdoeye_caml.dll", interface + asking, "art/bin/c10.lib")
    assert found(triple="x86_64-w64-mingw32") == {}
    dll("c10.dll", export + "int other;").rename("art/bin/C10.DLL")
    assert "answer, which c10.dll should have" in found()["symbol-undefined"]
    Path("art/bin/C10.DLL").unlink()
    assert list(found()) == ["library-missing"]


def test_nothing_runs_without_load_and_the_json_follows_its_schema(tmp_path):
    marking = f'#include <cstdio>\nauto mark = std::fopen("{tmp_path}/ran", "w");'
    compile_library(Path("art/libmark.so"), marking)
    schema = torchart("audit", "--schema").json
    outputs = [torchart("audit", tarball(), "--json"), torchart("audit", "no", "--json", expect=2)]
    assert not Path("ran").exists()
    outputs.append(torchart("audit", "art.tar.gz", "--load", "--json"))
    assert Path("ran").exists()
    outputs.append(torchart("audit", "art.tar.gz", "--max-asset-size", "1kB", "--json", expect=1))
    for output in outputs:
        jsonschema.validate(output.json, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"format": 1, "ok": True}, schema)
    assert "error: art.tar.gz: it has 0.0 MB" in (
        torchart("audit", "art.tar.gz", "--max-asset-size", "1kB", expect=1).out
    )


def test_real_files_give_no_false_alarm(build):
    assert found(build.tarball) == {}
    assert found(build.prefix / "lib/libdoeye_caml.so") == {}
    assert found(wheel()) == {}
    assert found(official_zip()) == {"license-missing": "warning it holds no licence"}
    assert torchart("audit", build.tarball, "--load", "--json").json["load_test"] == "run"
