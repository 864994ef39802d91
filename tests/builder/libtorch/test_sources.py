"""Real libtorch in every form, and what the probe makes of it."""

import hashlib
import zipfile
from dataclasses import replace

import pytest

from support.cli import torchart
from support.libtorch import (
    SHARED_CACHE,
    TRIPLE,
    ZIP_PATH,
    obtain,
    official_zip,
    pytorch_site,
    wheel,
)
from support.miniature import miniature_libtorch, zip_of
from support.server import answer
from torchart.libtorch import catalogue, licenses
from torchart.libtorch import fetch as sources
from torchart.libtorch.request import Request

PROBED = {
    "torch_version": "2.13.0",
    "variant": "cpu",
    "triple": f"{TRIPLE}-cuda+none",
    "cxx_standard": 20,
}


def fetch(*arguments, **options):
    return torchart("fetch", "--json", *arguments, **options)


def test_zip_from_the_mirror_is_cached_for_offline_use(mirror):
    checksum = hashlib.sha256(official_zip().read_bytes()).hexdigest()
    first = fetch("--sha256", checksum.upper(), TORCHART_MIRROR=mirror.url + "/")
    assert first.json.items() >= {**PROBED, "kind": "zip", "sha256": checksum}.items()
    assert "Downloading libtorch-shared-with-deps-2.13.0+cpu.zip" in first.err
    asked = len(mirror.requests)
    assert fetch("--offline", TORCHART_MIRROR=mirror.url).json == first.json
    assert len(mirror.requests) == asked


@pytest.mark.parametrize("status", [403, 404])
def test_auto_takes_the_wheel_where_there_is_no_zip(server, wheel_on_pips_path, status):
    server.script.append(answer(status))
    done = fetch(TORCHART_MIRROR=server.url)
    assert [path for path, _ in server.requests] == [ZIP_PATH]
    assert done.json.items() >= {**PROBED, "kind": "wheel"}.items()
    assert f"HTTP {status}" in done.err
    assert fetch("--offline", TORCHART_MIRROR=server.url).json == done.json


def test_source_zip_never_takes_the_wheel(server):
    assert "HTTP 404" in fetch("--source", "zip", expect=3, TORCHART_MIRROR=server.url).err


def test_with_neither_source_both_reasons_are_given(tmp_path):
    done = fetch("--torch-version", "9.9.9", expect=3, PIP_NO_INDEX=1, PIP_CONSTRAINT="/dev/null")
    assert "cannot be reached" in done.json["error"]["message"]
    assert "no wheel of torch===9.9.9+cpu" in done.json["error"]["message"]


def test_a_wheel_for_another_platform_is_told_by_its_binaries():
    windows = wheel(triple="x86_64-w64-mingw32")
    assert windows.name.endswith("win_amd64.whl")
    done = torchart("build", "--libtorch", windows, "--triple", TRIPLE, expect=2)
    assert (
        f"The triple is {TRIPLE}, but {windows.name} was built for x86_64-w64-mingw32" in done.err
    )


@pytest.mark.parametrize("form", ["zip", "wheel", "url", "file url", "unpacked", "installed"])
def test_libtorch_option_takes_every_form(form, mirror, tmp_path):
    def unpacked():
        with zipfile.ZipFile(official_zip()) as archive:
            archive.extractall(tmp_path)
        return tmp_path / "libtorch"

    location = {
        "zip": official_zip,
        "wheel": wheel,
        "url": lambda: mirror.url + ZIP_PATH,
        "file url": lambda: wheel().as_uri(),
        "unpacked": unpacked,
        "installed": lambda: pytorch_site() / "torch",
    }[form]()
    arguments = ("generate", "--libtorch", location, "--out", "out", "--json")
    done = torchart(*arguments, TORCHART_CACHE_DIR=SHARED_CACHE).json
    assert (done["torch_version"], done["triple"]) == ("2.13.0", PROBED["triple"])
    assert ("licenses/LICENSE" in done["files"]) == (form in ("wheel", "file url", "installed"))
    assert "lib/libgomp.so.1" in (tmp_path / "out/build.sh").read_text()


@pytest.mark.parametrize(("top", "separator"), [("", "/"), ("libtorch/", "\\"), ("./a/b/", "/")])
def test_zips_as_people_repack_them(tmp_path, top, separator):
    folder = miniature_libtorch(tmp_path / "small", "2.6.0+cpu", string_abi=0)
    path = zip_of(folder, tmp_path / "libtorch-cxx11-abi-2.13.0+cu130.zip", top, separator)
    done = fetch("--libtorch", path, "--triple", "x86_64-linux-gnu").json
    assert (done["torch_version"], done["variant"], done["cxx_standard"]) == ("2.6.0", "cpu", 17)
    assert done["triple"] == "x86_64-linux-gnu-cxx03-cuda+none"


class TestLicences:
    @pytest.fixture
    def site(self, server, monkeypatch, tmp_path):
        """The loopback server as the official site and as PyTorch's repository."""
        official = replace(
            catalogue.load_catalogue(),
            base_url=server.url,
            license_url=server.url + "/v{version}/LICENSE",
        )
        for module in (sources, licenses):
            monkeypatch.setattr(module, "load_catalogue", lambda: official)
        monkeypatch.delenv("TORCHART_MIRROR")
        small = zip_of(miniature_libtorch(tmp_path / "small"), tmp_path / "small.zip")
        server.add(ZIP_PATH, small)
        return server

    def collect(self, context, given=None, **options):
        libtorch, _ = obtain(Request.parse(TRIPLE, **options), context)
        self.collected = licenses.collect_licenses(libtorch, given, context)
        return self.collected.files

    def test_an_official_zip_gets_the_licence_at_its_tag(self, site, context):
        site.add("/v2.13.0/LICENSE", b"the text")
        assert self.collect(context, source="zip")["LICENSE"] == b"the text"
        assert (self.collected.warnings, self.collected.is_final) == ((), True)

    def test_failing_that_it_gets_a_notice(self, site, context):
        assert set(self.collect(context, source="zip")) == {"NOTICE", "LICENSE.torchart"}
        assert ("--license" in self.collected.warnings[0], self.collected.is_final) == (True, False)

    def test_any_other_zip_causes_no_request(self, site, context, tmp_path):
        site.add("/v2.13.0/LICENSE", b"the text")
        assert "NOTICE" in self.collect(context, location=str(tmp_path / "small.zip"))
        assert site.requests == []

    def test_a_given_licence_is_used(self, site, context):
        given = licenses.read_license(site.add("/mine", b"my copy"), context)
        assert self.collect(context, given, source="zip")["LICENSE"] == b"my copy"
