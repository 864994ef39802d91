"""The lock file cannot be walked round by naming a source in another way."""

import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import tomlkit

from support.cli import torchart
from torchart.core.errors import ChecksumError, InputError
from torchart.core.files import files_below, sha256_of
from torchart.host.cache import Cache
from torchart.host.lockfile import LockFile
from torchart.libtorch.fetch import fetch
from torchart.libtorch.request import Request

LOCK = Path("project/torchart.lock")


def write_zip(path, content):
    Path(path).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("file", content)
    return Path(path)


@pytest.fixture
def pinned(context):
    LOCK.parent.mkdir()
    return lambda location: fetch(
        Request.parse(location=location), replace(context, pins=LockFile(LOCK))
    )


def test_another_query_is_another_file_and_no_secret_is_stored(pinned, server, tmp_path):
    first, second = (
        server.add(f"/l.zip?id={name}", write_zip(f"{name}.zip", name).read_bytes())
        for name in ("hush1", "hush2")
    )
    sha256 = pinned(first).sha256
    with pytest.raises(ChecksumError, match="is not the file that"):
        pinned(second)
    # A signed URL gets a new query each time, and stays the same file.
    assert pinned(server.add("/l.zip?id=hush3", Path("hush1.zip"))).sha256 == sha256
    server.requests.clear()
    assert (pinned(first).sha256, server.requests) == (sha256, [])
    assert b"hush" not in LOCK.read_bytes()
    assert not [path for path in files_below(tmp_path / "cache") if b"id=" in path.read_bytes()]


def test_a_replaced_file_is_refused_from_any_folder(pinned):
    pinned(str(write_zip("project/l.zip", "first")))
    Path("project/torchart.yaml").write_text("libtorch: l.zip")
    write_zip("project/l.zip", "second")
    before, config = LOCK.read_text(), Path("project/torchart.yaml")
    assert list(tomlkit.parse(before)["sources"]) == ["l.zip"]
    torchart("fetch", cwd="project", expect=3)
    for spelling in (config, config.absolute()):
        torchart("fetch", "--config", spelling, expect=3)
    torchart("fetch", "--libtorch", "../project/./l.zip", cwd="project", expect=3)
    assert LOCK.read_text() == before
    torchart("fetch", cwd=shutil.move("project", "moved"), expect=3)


@pytest.mark.parametrize(
    "key", ["l.zip", "./l.zip", "project/l.zip", "{}/project/l.zip", "file://{}/project/l.zip"]
)
def test_a_pin_of_the_first_release_holds_under_the_key_that_it_was_given(key, tmp_path):
    pin = {"file": "l.zip", "sha256": sha256_of(write_zip("project/l.zip", "first"))}
    LOCK.write_text(tomlkit.dumps({"format": 1, "sources": {key.format(tmp_path): pin}}))
    Path("project/torchart.yaml").write_text("libtorch: l.zip")
    write_zip("project/l.zip", "second")
    assert pin["sha256"] in torchart("fetch", cwd="project", expect=3).err


def test_two_files_of_one_name_have_a_pin_each(pinned):
    sums = {pinned(str(write_zip(path, path))).sha256 for path in ("project/l.zip", "l.zip")}
    assert (len(sums), list(tomlkit.parse(LOCK.read_text())["sources"])) == (
        2,
        ["l.zip", "../l.zip"],
    )


class TestOfficialRelease:
    LOCK = Path("torchart.lock")

    @pytest.fixture
    def serve(self, server, monkeypatch):
        def serve(content):
            with zipfile.ZipFile("served.zip", "w") as archive:
                archive.writestr("file", content)
            server.add(
                "/cpu/libtorch-shared-with-deps-2.13.0%2Bcpu.zip", Path("served.zip").read_bytes()
            )

        monkeypatch.setenv("TORCHART_MIRROR", server.url.replace("://", "://me:hush@"))
        return serve

    def fetch(self, context, update=False, cache="cache"):
        pinned = replace(
            context, pins=LockFile(self.LOCK, update), cache=Cache(Path(cache).absolute())
        )
        return fetch(Request.parse("x86_64-linux-gnu-cxx11"), pinned).sha256

    def test_a_changed_source_stops_with_both_sums_until_it_is_pinned_anew(self, serve, context):
        serve("first")
        first = self.fetch(context)
        self.LOCK.write_bytes(
            b"\xef\xbb\xbf# mine\r\n" + self.LOCK.read_bytes().replace(b"\n", b"\r\n")
        )
        pinned = self.LOCK.read_bytes()
        assert re.search(
            rf'format = 1.*sha256 = "{first}".*url = "http://127', pinned.decode(), re.S
        )

        serve("second")
        assert self.fetch(context) == first
        with pytest.raises(
            ChecksumError, match=rf"pinned: {first}.*\n.*found: +\w{{64}}"
        ) as failure:
            self.fetch(context, cache="another machine's")
        assert (self.LOCK.read_bytes(), "--update-lock" in failure.value.remedy) == (pinned, True)
        second = self.fetch(context, update=True)
        assert self.LOCK.read_bytes() == pinned.replace(first.encode(), second.encode()) != pinned

    def test_a_newer_format_is_refused(self, context):
        self.LOCK.write_text("format = 2\n")
        with pytest.raises(InputError, match="format 2"):
            self.fetch(context)
