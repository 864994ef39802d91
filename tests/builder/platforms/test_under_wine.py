"""torchart itself on Windows, as far as that goes without MSVC."""

import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.artifacts import bind_artifact
from support.libtorch import wheel
from support.miniature import compile_dll
from support.tools import require, run
from support.wine import MINGW, USER, Wine, on_windows
from torchart.core.resources import RUNTIME

pytestmark = pytest.mark.sweep
WINDOWS = "x86_64-w64-mingw32"


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    running = Wine(tmp_path_factory.mktemp("wine"))
    yield running
    running.stop()


@pytest.fixture
def libtorch():
    return wheel("2.13.0", "cpu", WINDOWS)


def test_fetch_and_generate_keep_the_cache_within_260_characters(wine, server, libtorch):
    server.add(f"/{libtorch.name}", libtorch)
    given = ("--libtorch", f"{server.url}/{libtorch.name}")
    with ThreadPoolExecutor() as pool:
        fetched = list(pool.map(lambda _: wine.torchart("fetch", *given, "--json").json, range(3)))
    assert {each["triple"] for each in fetched} == {WINDOWS}
    assert len(server.requests) == 1
    assert USER in fetched[0]["path"]

    commands = wine.torchart("generate", *given, "--out", "my wrapper").out
    assert 'cmake -S "my wrapper" -B "my wrapper\\build" "-DTORCH_ROOT=C:' in commands
    assert b"\r" not in Path("my wrapper/build.sh").read_bytes()
    cache = wine.torchart("cache", "--json").json["path"]
    files = [path.relative_to(wine.path_of(cache)) for path in wine.path_of(cache).rglob("*")]
    assert len(files) > 9000
    assert max(len(f"{cache}/{path}") for path in files) < 260

    assert wine.torchart("cache", "clean", "--json").json["size"] == 0


def test_audit_and_archs(wine, libtorch):
    assert wine.torchart("audit", on_windows(libtorch), "--json").json["ok"]
    assert wine.torchart("archs", on_windows(libtorch), "--json").json["libraries"] == []
    compile_dll(Path("other/b.dll"), "__declspec(dllexport) int b(void) { return 1; }")
    source = "int b(void); __declspec(dllexport) int a(void) { return b(); }"
    compile_dll(Path("tree/bin/a.dll"), source, libraries=["other/b.lib"])
    assert "b.dll" in wine.torchart("audit", "tree", expect=1).out
    shutil.copytree("other", "tree/elsewhere")
    assert "$ORIGIN" not in wine.torchart("audit", "tree", expect=(0, 1)).out


def test_merge_verify_and_jll(wine, context):
    base = "https://example.invalid/"
    bind_artifact(context, toml="linux.toml", url_base=base)
    bind_artifact(context, toml="mac.toml", url_base=base, triple="aarch64-apple-darwin")
    wine.torchart("merge", "linux.toml", "mac.toml")
    assert len(wine.torchart("verify", "--offline", "--json").json["entries"]) == 2
    assert wine.torchart("jll", "--out", "Torch_jll", "--offline", "--json").json["changed"]
    assert b"\r" not in Path("Torch_jll/src/Torch_jll.jl").read_bytes()
    assert wine.torchart("jll", "--out", "Torch_jll", "--offline", "--json").json["changed"] == []


def test_the_load_test_opens_the_real_torch_cpu(wine, libtorch):
    with zipfile.ZipFile(libtorch) as archive:
        archive.extractall(USER, [name for name in archive.namelist() if name.endswith(".dll")])
    run(require(MINGW), "-municode", "-static", RUNTIME / "tools/load_test.cpp", "-o", "test.exe")
    lib = on_windows(f"{USER}/torch/lib")
    assert f"loaded {lib}\\c10.dll" in wine.run("test.exe", "open", f"{lib}\\torch_cpu.dll")
    # A cross build names it by this system's path.
    from_linux = str(Path(f"{USER}/torch/lib/torch_cpu.dll").absolute())
    assert f"loaded {lib}\\c10.dll" in wine.run("test.exe", "open", from_linux)
