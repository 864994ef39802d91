"""All of Windows that can be tested with no MSVC and no Wine, on the real wheels."""

import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from support.cli import findings, torchart
from support.libtorch import SHARED_CACHE, obtain, wheel
from support.miniature import compile_dll
from support.tools import require, run
from support.wheels import download
from support.wine import MINGW
from torchart.auditing.opening import open_folder
from torchart.auditing.rules.symbols import interface
from torchart.binary.library import read_symbols
from torchart.core.errors import TorchartError
from torchart.core.resources import RUNTIME
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.libraries.resolve import LibraryFinder
from torchart.libtorch.request import Request
from torchart.pipeline.pack import Packer
from torchart.pipeline.stage import Stage

WINDOWS = "x86_64-w64-mingw32"


@pytest.fixture
def given(monkeypatch):
    monkeypatch.setenv("TORCHART_CACHE_DIR", str(SHARED_CACHE))
    return ("--triple", WINDOWS, "--libtorch", wheel("2.13.0", "cpu", WINDOWS))


def test_build_needs_an_sdk_and_never_fetches_one():
    error = torchart("build", "--triple", WINDOWS, expect=4).err
    for part in ("needs a Windows SDK", "asks you to accept", "torchart workflow"):
        assert part in error
    Path("sdk/crt/include").mkdir(parents=True)
    error = torchart("build", "--triple", WINDOWS, "--toolchain", "sdk", expect=2).err
    assert "it lacks sdk/include/ucrt, " in error


def test_a_dll_that_is_not_executable_is_an_error():
    compile_dll(Path("tree/bin/one.dll"), "__declspec(dllexport) int one;")
    Path("tree/LICENSE").write_text("terms")
    for mode, code in ((0o644, 1), (0o755, 0)):
        Path("tree/bin/one.dll").chmod(mode)
        run("tar", "-czf", "a.tar.gz", "-C", "tree", "bin/one.dll", "LICENSE")
        assert ("dll-not-executable" in torchart("audit", "a.tar.gz", expect=code).out) == bool(
            code
        )


def test_the_closure_comes_from_the_import_tables(given):
    request, context = (
        Request.parse(WINDOWS, location=str(given[3])),
        Context(Cache(SHARED_CACHE)),
    )
    libtorch, _ = obtain(request, context)
    found = LibraryFinder(libtorch, context).resolve()
    order = [library.name for library in found.libraries]
    assert order == ["torch.dll", "libiomp5md.dll", "uv.dll", "c10.dll", "torch_cpu.dll"]
    assert set(found.from_host) == {"msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll"}

    stage = Stage(Path("stage"), "Torch", context)
    staged = stage.add_libraries([found.libraries[0]])
    packer = Packer(stage, Path(), "{}.tar.gz", 1 << 30)
    packer.distribute(staged)
    with tarfile.open(packer.join_main({}).path) as archive:
        assert [(member.name, member.mode) for member in archive] == [("bin/torch.dll", 0o755)]


def test_the_other_commands_work_here(given):
    assert torchart("fetch", *given, "--json").json["triple"] == WINDOWS
    assert findings(given[3], "--triple", WINDOWS)[0] <= {"library-missing", "run-path-missing"}
    assert torchart("archs", given[3], "--json").json["libraries"] == []
    root = Path(torchart("generate", *given, "--out", "gen", "--json").json["torch_root"])
    assert all((root / f"lib/{name}.lib").is_file() for name in ("torch", "torch_cpu", "c10"))
    assert "lib/torch_cpu.dll" in Path("gen/build.sh").read_text()

    source = '#include "doeye_caml.h"\nconst char* myerr = ""; int flush_error(void) { return 0; }'
    flags = ("-DTORCHART_BUILDING", "-Igen/include")
    dll = compile_dll(Path("w.dll"), source, *flags)
    assert read_symbols(dll).exported == {"myerr", "flush_error"}


def test_what_libtorchs_headers_export_from_a_dll_of_msvcs_is_no_leak():
    with zipfile.ZipFile(download("torchvision==0.24.0", "windows")) as archive:
        Path("bin").mkdir()
        Path("bin/libdoeye_caml.dll").write_bytes(archive.read("torchvision/_C.pyd"))
    exported = read_symbols(Path("bin/libdoeye_caml.dll")).exported
    own = frozenset(name for name in exported if "@vision@@" in name or name[0] != "?")
    assert len(exported - own) > 70

    def leaks(exports):
        return [each.code for each in interface(replace(open_folder(Path()), exports=exports))]

    assert leaks(own) == []
    for name in own:
        # One of its own whose arguments are libtorch's types is still its own.
        assert leaks(own - {name}) == ["symbols-leaked"], name


@pytest.mark.debian
def test_mingw_accepts_the_whole_project(given):
    generating = ("generate", *given, "--api", "torch_c_api", "--out", "gen", "--json")
    include = Path(torchart(*generating).json["torch_root"]) / "include"
    runtime = [*Path("gen").glob("runtime/*/*.cpp"), Path("gen/generated/direct_operators.cpp")]
    Path("runtime.cpp").write_text(
        "".join(f'#include "{path}"\n' for path in sorted(runtime) if path.name != "cuda.cpp")
    )
    units = ["runtime.cpp", *Path("gen").glob("generated/*entry_points.cpp")]
    units.append(RUNTIME / "tools/load_test.cpp")
    flags = ["-std=c++20", "-DNOMINMAX", "-DTORCHART_BUILDING", "-DAT_PER_OPERATOR_HEADERS"]
    flags += [f"-isystem{include}", f"-isystem{include}/torch/csrc/api/include"]
    flags += [f"-Igen/{name}" for name in ("include", "generated", "runtime")]
    # libtorch defines some functions that it imports, which only MSVC allows.
    flags.append("-Ddllimport=")
    assert len(units) == 4
    assert run(require(MINGW), "-fsyntax-only", *flags, *units) == ""


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("version", "lacking"), [("2.3.1", r"mkl_|libiomp5md"), ("2.4.0", "libomp140"), ("2.4.1", None)]
)
def test_a_wheel_that_lacks_dlls_names_them_and_a_release_that_has_all(context, version, lacking):
    request = Request.parse(WINDOWS, location=str(wheel(version, "cpu", WINDOWS)))
    finder = LibraryFinder(obtain(request, context)[0], context)
    if lacking is None:
        assert "torch_cpu.dll" in [library.name for library in finder.resolve().libraries]
        return
    with pytest.raises(TorchartError, match=lacking) as refusal:
        finder.resolve()
    assert "--torch-version 2.4.1" in refusal.value.remedy
