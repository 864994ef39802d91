"""Unpacking into a depot gives what Pkg would, or leaves nothing."""

import os
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from support.julia import Julia, on_each_julia
from torchart.artifact.tarball import compress, join
from torchart.core.errors import InputError
from torchart.installing.depot import unpacking

FOLDER = Path("depot/artifacts/ours")


@pytest.fixture
def tarball():
    Path("libc.so.1").write_bytes(os.urandom(3 << 20))
    Path("libc.so").symlink_to("libc.so.1")
    Path("empty").touch()
    names = {"lib/libc.so.1": "libc.so.1", "lib/libc.so": "libc.so", "share/ä b/empty": "empty"}
    files = {name: Path(source) for name, source in names.items()}
    return join([compress(files, Path("piece"), 1)], Path("a.tar.gz").absolute())


def unpack(tarball):
    with unpacking({FOLDER: tarball}):
        pass


def modes_in(folder):
    return {path.relative_to(folder): path.lstat().st_mode for path in folder.rglob("*")}


@on_each_julia("1.12")
def test_pkg_unpacks_the_same(series, tarball):
    unpack(tarball)
    script = """hash = Base.SHA1(ARGS[1])
        Pkg.Artifacts.download_artifact(hash, ARGS[2], ARGS[3]; quiet_download=true)
        print(bytes2hex(Pkg.GitTools.tree_hash(ARGS[4])))"""
    words = (tarball.tree_hash, tarball.path.as_uri(), tarball.sha256, FOLDER)
    assert Julia(series, compiles=True).pkg(script, *words).stdout == tarball.tree_hash
    assert modes_in(FOLDER) == modes_in(FOLDER.with_name(tarball.tree_hash))
    assert FOLDER.stat().st_mode & stat.S_IROTH


def test_other_files_than_promised_are_refused(tarball):
    with pytest.raises(InputError, match="does not have the files"):
        unpack(replace(tarball, tree_hash="0" * 40))
    assert not os.listdir(FOLDER.parent)


def test_a_depot_that_cannot_be_written_is_named(tarball):
    Path("depot").touch()
    with pytest.raises(InputError, match=r"cannot be unpacked into depot.artifacts"):
        unpack(tarball)


def test_what_another_process_has_unpacked_stays(tarball):
    (FOLDER / "lib").mkdir(parents=True)
    unpack(tarball)
    assert [*FOLDER.parent.rglob("*")] == [FOLDER, FOLDER / "lib"]


def test_an_interrupt_leaves_nothing_half_done(tarball, monkeypatch):
    def endless(_stream):
        while True:
            yield b""

    monkeypatch.setattr("torchart.installing.depot.chunks", endless)
    with pytest.raises(KeyboardInterrupt), unpacking({FOLDER: tarball}):
        raise KeyboardInterrupt
    assert not os.listdir(FOLDER.parent)
