import re

import pytest

from support.cli import torchart
from support.tools import reference_table
from torchart.core.errors import InputError
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import zip_url
from torchart.libtorch.request import Request

pytestmark = pytest.mark.quick

BASE = "https://download.pytorch.org/libtorch"
LINUX, OLD_LINUX = "x86_64-linux-gnu-cxx11", "x86_64-linux-gnu-cxx03"


def url(triple, version, variant):
    return zip_url(Request.parse(triple, version, variant).release())


@pytest.fixture(autouse=True)
def _no_mirror(_isolated, monkeypatch):
    monkeypatch.delenv("TORCHART_MIRROR")


def test_every_known_url_is_reproduced():
    checked = 0
    for row in reference_table("libtorch-zips.tsv"):
        known = row["url"]
        version = re.search(r"-(\d+)\.(\d+)\.\d+", known)
        series = (int(version[1]), int(version[2]))
        if series < (1, 4) or re.search("debug|lts|win-arm64", known):
            continue
        if "macos" in known:
            triple = f"{'aarch64' if 'arm64' in known else 'x86_64'}-apple-darwin"
        elif "-win-" in known:
            triple = "x86_64-w64-mingw32"
        else:
            triple = LINUX if "cxx11-abi" in known or series >= (2, 8) else OLD_LINUX
        assert url(triple, version[0][1:], known.split("/")[-2]) == known
        checked += 1
    assert checked > 120


@pytest.mark.parametrize(
    ("triple", "version", "variant", "path"),
    [
        (LINUX, "2.7.1", "cu128", "cu128/libtorch-cxx11-abi-shared-with-deps-2.7.1%2Bcu128.zip"),
        (LINUX, "2.8.0", "cpu", "cpu/libtorch-shared-with-deps-2.8.0%2Bcpu.zip"),
        (OLD_LINUX, "1.8.0", "cu102", "cu102/libtorch-shared-with-deps-1.8.0.zip"),
        (OLD_LINUX, "1.8.1", "cu102", "cu102/libtorch-shared-with-deps-1.8.1%2Bcu102.zip"),
        (LINUX, "3.1.0", "cu140", "cu140/libtorch-shared-with-deps-3.1.0%2Bcu140.zip"),
        ("x86_64-w64-mingw32", "1.5.0", "cpu", "cpu/libtorch-win-shared-with-deps-1.5.0.zip"),
        ("arm64-apple-darwin20", "2.13.0", "cpu", "cpu/libtorch-macos-arm64-2.13.0.zip"),
    ],
)
def test_url(triple, version, variant, path):
    assert url(triple, version, variant) == f"{BASE}/{path}"


@pytest.mark.parametrize(
    ("triple", "version", "variant", "message"),
    [
        (LINUX, "2.13.0", "cu118", "variants are cpu, cu126, cu129, cu130, cu132"),
        ("x86_64-w64-mingw32", "2.13.0", "cu129", "variants are cpu, cu126, cu130, cu132"),
        ("aarch64-apple-darwin", "3.0.0", "cu130", "variants are cpu."),
        (OLD_LINUX, "2.8.0", "cpu", "only releases <2.7"),
        ("aarch64-linux-gnu", "2.9.1", "cpu", "--source wheel"),
        (LINUX, "1.14.0", "cpu", "1.13.1, 2.0.1"),
        ("x86_64-linux-musl", "2.13.0", "cpu", "no libtorch for x86_64-linux-musl"),
        ("x86_64-pc-windows-msvc", "2.13.0", "cpu", "not a Julia platform triple"),
        (LINUX, "latest", "cpu", "not a libtorch release"),
        (LINUX, "2.13.0", "gpu", "not a variant"),
        (LINUX, "2.13.0+cu130", "cpu", "different variants"),
        (f"{LINUX}-cuda+12.6", "2.13.0", "cu130", "different variants"),
    ],
)
def test_what_never_existed_is_refused(triple, version, variant, message):
    with pytest.raises(InputError) as refusal:
        url(triple, version, variant)
    assert message in f"{refusal.value.message} {refusal.value.remedy}"


@pytest.mark.parametrize(
    "spelling",
    [
        (LINUX, "v2.13.0", "CU126"),
        (LINUX, "2.13", "cuda12.6"),
        ("amd64-pc-linux-gnu-cxx11", " 2.13.0+cu126 ", None),
        (f"{LINUX}-cuda+12.6", None, "cu12.6"),
    ],
)
def test_spellings_mean_the_same(spelling):
    assert Request.parse(*spelling) == Request.parse(LINUX, "2.13.0", "cu126")


@pytest.mark.parametrize(
    ("triple", "version", "variant", "versions"),
    [
        (LINUX, "2.13.0", "cpu", ["2.13.0+cpu"]),
        (LINUX, "2.13.0", "cu130", ["2.13.0", "2.13.0+cu130"]),
        (LINUX, "2.13.0", "cu126", ["2.13.0+cu126"]),
        ("aarch64-linux-gnu", "2.9.1", "cpu", ["2.9.1", "2.9.1+cpu"]),
        ("aarch64-linux-gnu", "2.13.0", "cpu", ["2.13.0+cpu"]),
        ("x86_64-w64-mingw32", "2.13.0", "cu130", ["2.13.0+cu130"]),
    ],
)
def test_wheel_versions(triple, version, variant, versions):
    release = Request.parse(triple, version, variant).release()
    assert load_catalogue().wheel_versions(release) == versions


def test_print_url_follows_the_mirror_and_asks_it_nothing(server):
    done = torchart("fetch", "--print-url", "--triple", LINUX, TORCHART_MIRROR=server.url)
    assert done.out == f"{server.url}/cpu/libtorch-shared-with-deps-2.13.0%2Bcpu.zip\n"
    assert server.requests == []


def test_list():
    listed = torchart("list", "--json").json
    variants = {row["version"]: row["variants"] for row in listed["releases"]}
    assert variants["1.10.2"] == ["cpu", "cu102", "cu111", "cu113"]
    assert LINUX in [row["triple"] for row in listed["triples"]]
    assert re.search(r"2\.13\.0 +C\+\+20 +cpu cu126", torchart("list").out)
    assert f"default: {listed['default_version']}," in " ".join(torchart("build", "-h").out.split())
