"""No fault leaves Artifacts.toml and its tarballs at odds, or needs cleaning up after."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.cli import COMMAND, torchart
from support.server import answer, serve
from support.tools import REPOSITORY, require
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.core.files import sha256_of
from torchart.core.urls import local_path

PLACES = ("--out", "here/artifacts", "--artifacts-toml", "here/Artifacts.toml")
STEPS = ["Fetch", "Probe", "Generate", "Find", "Compile", "Audit", "Pack", "Bind"]


def bound():
    """The checksums of the entries, each of which is that of the tarball that it names."""
    stanzas = [e.downloads[0] for e in ArtifactsToml.read(Path(PLACES[3])).entries("Torch")]
    assert [sha256_of(local_path(s.url)) for s in stanzas] == [s.sha256 for s in stanzas]
    return [stanza.sha256 for stanza in stanzas]


def edit_wrapper(mark):
    with Path("mine/a.cpp").open("a") as source:
        source.write(f"int mark_{mark} = 1;\n")


def mends(arguments, **environment):
    done = torchart(*arguments, *PLACES, **environment).json
    assert bound() == [done["sha256"]]
    assert os.listdir("here/artifacts") == [Path(done["tarball"]).name]
    assert set(os.listdir("here")) <= {"artifacts", "Artifacts.toml", ".Artifacts.toml.lock"}
    return done


def start(*arguments, **environment):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def sabotaged(fault, count, watched, arguments):
    command = [sys.executable, REPOSITORY / "tests/support/saboteur.py", fault, str(count)]
    options = {"expect": (0, 2, -signal.SIGKILL, 99), "WATCHED": Path(watched).resolve()}
    return torchart(*arguments, *PLACES, command=command, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_at_every_step(tiny, number):
    old = mends(tiny)["sha256"]
    edit_wrapper("new")
    for step in STEPS:
        with start(*tiny, *PLACES) as process:
            assert any(line.startswith(step) for line in process.stderr)
            process.send_signal(number)
            assert "Traceback" not in process.communicate()[1]
        # By the last steps it may be too late to stop it.
        is_late = step in STEPS[-2:]
        assert (bound() == [old] and process.returncode in (130, -signal.SIGKILL)) or is_late
        if step == "Pack":
            shutil.rmtree("cache/v1/builds")
    assert mends(tiny)["sha256"] != old
    torchart("cache", "clean")
    assert os.listdir("cache/v1/work") == []


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_every_change_of_the_output(tiny, fault):
    old = mends(tiny)["sha256"]
    shutil.copytree("here", "before")
    edit_wrapper("new")
    new, seen = mends(tiny)["sha256"], set()
    for count in itertools.count(1):
        shutil.rmtree("here")
        shutil.copytree("before", "here")
        done = sabotaged(fault, count, "here", tiny)
        if done.code == 99:
            break
        seen.update(bound())
        if fault == "full" and done.code != 0:
            assert (done.code, "Free some space" in done.err) == (2, True)
            assert Path(PLACES[3]).read_bytes() == Path("before/Artifacts.toml").read_bytes()
            assert os.listdir("here/artifacts") == os.listdir("before/artifacts")
        assert mends(tiny)["sha256"] == new
    assert (seen, count > 8) == ({old, new}, True)


def test_a_disk_that_really_fills(tiny, tmp_path):
    """Each try has a little more room, until the build fits."""
    mends(tiny)
    Path("small").mkdir()
    script = 'mount -t tmpfs -o size=$0k tmpfs small && exec "$@"'
    in_small_disk = [require("unshare"), "-rm", "sh", "-c", script]
    if subprocess.run([*in_small_disk, "64", "true"], capture_output=True).returncode:
        pytest.skip("this machine does not let a test mount a file system of its own")
    edit_wrapper("new")
    codes = []
    while 0 not in codes:
        command = [*in_small_disk, str(8 << len(codes)), *COMMAND, *tiny, *PLACES]
        environment = os.environ | {"TORCHART_CACHE_DIR": str(tmp_path / "small")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        codes.append(done.returncode)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == 0 or "Free some space" in done.stderr, done.stderr
        assert bound()
    assert set(codes) == {0, 2, 4}


def test_a_troubled_server_and_then_a_damaged_cache(tiny, server):
    tiny[2] = server.add("/libtorch.zip", tiny[2]).replace("//", "//me:hush@") + "?token=hush"
    server.files["/libtorch.zip?token=hush"] = server.files["/libtorch.zip"]
    Path("torchart.yaml").touch()
    server.script.append(answer(200, b"<html>Sign in</html>"))
    failed = torchart(*tiny, *PLACES, "--verbose", expect=3)
    server.script += [answer(429), serve(drop_after=5000), answer(503), serve(ignore_range=True)]
    built = torchart(*tiny, *PLACES, "--verbose")
    for part in ("blobs/*/*", "unpacked/*/libtorch/lib/*", "builds/*/*.tar.gz", "index/*"):
        for path in Path("cache/v1").glob(part):
            path.write_bytes(b"x" * path.stat().st_size)
    again = mends(tiny)
    assert (again["sha256"], again["cached"]) == (built.json["sha256"], False)

    written = [path for path in Path().rglob("*") if path.is_file()]
    assert Path("torchart.lock") in written
    assert [path for path in written if b"hush" in path.read_bytes()] == []
    assert "hush" not in failed.out + failed.err + built.out + built.err


def test_four_builds_at_once_on_one_cache_and_one_file(tiny):
    def build(tag):
        return torchart(*tiny, *PLACES, "--triple", f"x86_64-linux-gnu-cxx11-flavour+{tag}").json

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(build, "abca"))
    assert sorted(bound()) == sorted({result["sha256"] for result in results})
    assert (len(bound()), sum(result["cached"] for result in results)) == (3, 1)


def test_cleaning_leaves_what_a_running_build_uses(tiny, server, tmp_path):
    tiny[2] = server.add("/libtorch.zip", tiny[2])
    mends(tiny)
    edit_wrapper("new")
    waiting = f"""#!/bin/sh
        case "$*" in *wrapper/a.cpp*)
            touch {tmp_path}/waits; until [ -e {tmp_path}/go ]; do sleep 0.05; done;;
        esac
        exec {require("c++")} "$@" """
    Path("compiler").write_text(waiting)
    Path("compiler").chmod(0o755)

    def entries(*action):
        parts = torchart("cache", *action, "--json").json["parts"]
        return {part["name"]: part["entries"] for part in parts if part["entries"]}

    with start(*tiny, *PLACES, CXX=str(tmp_path / "compiler")) as process:
        while not Path("waits").exists() and process.poll() is None:
            time.sleep(0.05)
        during = entries(), entries("clean")
        Path("go").touch()
        output = process.communicate()[1]
    in_use = {"blobs": 1, "unpacked": 1, "work": 1}
    assert during == (in_use | {"builds": 2}, in_use)
    assert (process.returncode, len(bound())) == (0, 1), output
    assert entries("clean", "--keep-downloads") == {"blobs": 1}
    assert "Freed" in torchart("cache", "clean").out
    assert entries() == {}
