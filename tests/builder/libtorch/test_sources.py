"""Real libtorch in every form, and what the probe makes of it."""

import hashlib
import zipfile
from dataclasses import replace
from pathlib import Path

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
from torchart.libtorch import catalogue, components, licenses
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
    assert "licenses/LICENSE" in done["files"]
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
            wheel_index=server.url + "/whl",
            license_url=server.url + "/v{version}/LICENSE",
        )
        for module in (sources, licenses):
            monkeypatch.setattr(module, "load_catalogue", lambda: official)
        monkeypatch.delenv("TORCHART_MIRROR")
        small = zip_of(miniature_libtorch(tmp_path / "small"), tmp_path / "small.zip")
        server.add(ZIP_PATH, small)
        return server

    def collect(self, context, given=None, shipped=(), **options):
        libtorch, _ = obtain(Request.parse(TRIPLE, source="zip", **options), context)
        self.collected = licenses.collect_licenses(libtorch, given or {}, shipped, context)
        return self.collected.files

    @pytest.fixture
    def no_wheels(self, monkeypatch):
        monkeypatch.setenv("PIP_NO_INDEX", "1")

    def test_a_zip_gets_the_licences_of_its_releases_wheel(self, site, context):
        files = self.collect(context)
        assert b"From PyTorch" in files["LICENSE"]
        assert "third_party/sleef/LICENSE.txt" in files
        assert (self.collected.warnings, self.collected.is_final) == ((), True)

    def test_failing_that_it_gets_the_licence_at_its_tag(self, site, context, no_wheels):
        site.add("/v2.13.0/LICENSE", b"the text")
        assert self.collect(context)["LICENSE"] == b"the text"

    def test_failing_that_too_it_gets_a_notice(self, site, context, no_wheels):
        assert set(self.collect(context)) == {"NOTICE", "LICENSE.torchart"}
        assert ("--license" in self.collected.warnings[0], self.collected.is_final) == (True, False)

    def test_a_given_licence_is_used(self, site, context):
        given = licenses.read_license(site.add("/mine", b"my copy"), context)
        assert self.collect(context, given)["LICENSE"] == b"my copy"

    def test_the_libraries_of_the_aarch64_wheel_get_their_makers_texts(
        self, site, context, monkeypatch
    ):
        monkeypatch.setitem(components._rows()["arm-compute"], "url", site.add("/arm", b"Arm's"))
        shipped = ["libarm_compute-aba2dfc7.so", "libgfortran-e1b7dfc8.so.5.0.0", "libnvpl_blas.so"]
        files = self.collect(context, {"LICENSE": b"terms"}, [*shipped, "libopenblasp-r0.3.30.so"])
        assert files["components/arm-compute/LICENSE"] == b"Arm's"
        assert b"The OpenBLAS Project" in files["components/openblas/LICENSE.txt"]
        of_gcc = files["components/gcc-runtime/LICENSE.txt"]
        assert of_gcc.startswith(b"GCC RUNTIME LIBRARY EXCEPTION")
        assert b"END OF TERMS AND CONDITIONS" in of_gcc
        assert files["CONTENTS"].endswith(b"It is not open source. Its text is missing.\n")
        (warning,) = self.collected.warnings
        assert "components/nvpl/" in warning
        Path("given/components/nvpl").mkdir(parents=True)
        for name in ("LICENSE", "components/nvpl/EULA"):
            Path("given", name).write_text("terms")
        self.collect(context, licenses.read_license("given", context), shipped[2:])
        assert self.collected.warnings == ()
