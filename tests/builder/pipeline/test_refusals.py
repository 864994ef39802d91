"""Bad input is refused before compiling, and no failure loses anything."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.cli import COMMAND, is_running, torchart
from support.libtorch import SHARED_CACHE, TRIPLE, ZIP_PATH, official_zip
from support.miniature import miniature_libtorch
from support.tools import require

OLD_TARBALL = Path(f"artifacts/Torch.v2.13.0.{TRIPLE}-cuda+none.tar.gz")


@pytest.fixture(autouse=True)
def _earlier_results_survive():
    OLD_TARBALL.parent.mkdir()
    OLD_TARBALL.write_text("old tarball")
    Path("Artifacts.toml").write_text("# old\n")
    yield
    assert list(OLD_TARBALL.parent.iterdir()) == [OLD_TARBALL]
    assert OLD_TARBALL.read_text() == "old tarball"
    assert Path("Artifacts.toml").read_text() == "# old\n"


def refusal(*arguments, expect=2, **environment):
    done = torchart("build", *arguments, expect=expect, **environment)
    assert "Compile" not in done.err
    return done.err


def compiler_script(tmp_path, body):
    script = tmp_path / "compiler"
    script.write_text(f"#!/bin/sh\n{body}\n")
    script.chmod(0o755)
    return script


def test_cxx11_triple_with_an_old_abi_libtorch(tmp_path):
    old = miniature_libtorch(tmp_path / "old", "2.6.0+cpu", string_abi=0)
    message = refusal("--libtorch", old, "--triple", TRIPLE)
    assert "has the cxx11 string ABI, but old was built with the cxx03 one" in message
    assert "--triple x86_64-linux-gnu-cxx03" in message


def test_cpu_variant_with_a_cuda_build(tmp_path):
    cuda = miniature_libtorch(tmp_path / "cpu", "2.13.0+cu130", extra_libraries=["libc10_cuda.so"])
    message = refusal("--libtorch", cuda, "--variant", "cpu", "--triple", TRIPLE)
    assert "asked for is cpu, but cpu is a CUDA build (cu130)" in message
    assert "--variant cu130" in message


def test_a_rocm_build(tmp_path):
    rocm = miniature_libtorch(tmp_path / "amd", extra_libraries=["libc10_hip.so"])
    assert "is a ROCm build" in refusal("--libtorch", rocm)


def test_wrong_machine_type():
    message = refusal("--libtorch", official_zip(), "--triple", "aarch64-linux-gnu-cxx11")
    assert "The triple is aarch64-linux-gnu-cxx11, but" in message
    assert f"--triple {TRIPLE}" in message


def test_wrong_release():
    assert "holds 2.13.0" in refusal("--libtorch", official_zip(), "--torch-version", "2.12.0")


def test_a_release_with_no_schemas(tmp_path):
    assert "from 1.10 on" in refusal("--libtorch", miniature_libtorch(tmp_path / "t", "1.9.0+cpu"))
    assert "--wrapper DIR" in refusal("--torch-version", "1.4.0")


def test_truncated_zip_on_disk_and_from_a_server(tmp_path, server):
    with official_zip().open("rb") as stream:
        start = stream.read(1 << 20)
    (tmp_path / "cut.zip").write_bytes(start)
    assert "cut.zip is a truncated or damaged zip" in refusal("--libtorch", "cut.zip")
    server.add(ZIP_PATH, start)
    assert "truncated or damaged zip" in refusal(expect=3, TORCHART_MIRROR=server.url)
    assert list((tmp_path / "cache").glob("v1/blobs/*")) == []


def test_a_folder_that_is_not_libtorch(tmp_path):
    assert "does not hold libtorch" in refusal("--libtorch", tmp_path / "artifacts")


def test_missing_compiler(tmp_path):
    assert "No C++ compiler" in refusal("--offline", expect=4, PATH=tmp_path, CXX=None)
    assert "CXX names g++-99" in refusal(expect=4, CXX="g++-99")
    assert "does not work as a C++ compiler" in refusal(expect=4, CXX="false")


def test_too_old_compiler(tmp_path):
    pretence = "-U__clang__ -U__GNUC__ -D__GNUC__=8"
    old = compiler_script(tmp_path, f'exec {require("c++")} {pretence} "$@"')
    message = refusal(
        "--libtorch", official_zip(), expect=4, CXX=old, TORCHART_CACHE_DIR=SHARED_CACHE
    )
    assert "libtorch 2.13.0+cpu needs C++20, so GCC 11 or later" in message
    assert ("is GCC 8." in message, "--toolchain pinned" in message) == (True, True)


def test_failed_compile_shows_the_error_and_names_the_log(tmp_path):
    body = f"""case "$*" in *Unity*) echo "a.cpp:1: error: no luck" >&2; exit 1;; esac
        exec {require("c++")} "$@" """
    arguments = ("build", "--libtorch", official_zip(), "--json")
    environment = {"CXX": compiler_script(tmp_path, body), "TORCHART_CACHE_DIR": SHARED_CACHE}
    error = torchart(*arguments, expect=4, **environment).json["error"]
    assert "a.cpp:1: error: no luck" in error["message"]
    assert "FAILED" in Path(error["remedy"].split(" is in ")[1]).read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_build_leaves_no_compiler_running(tmp_path, number):
    marks = tmp_path / "pids"
    body = f"""case "$*" in *Unity*) echo $$ >>{marks};; esac\nexec {require("c++")} "$@" """
    environment = {"CXX": compiler_script(tmp_path, body), "TORCHART_CACHE_DIR": SHARED_CACHE}
    with subprocess.Popen(
        [*COMMAND, "build", "--libtorch", official_zip()],
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not marks.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert "Interrupted" in process.communicate(timeout=20)[1]
    assert process.returncode == 130
    assert [pid for pid in marks.read_text().split() if is_running(pid)] == []
