import json
from pathlib import Path

import pytest

from support.cli import torchart
from support.miniature import pack
from support.tools import REPOSITORY
from torchart.artifact.bind import Destination, bind
from torchart.core.triple import Triple

TOML, TARBALL = Path("Artifacts.toml"), Path("out é/small.tar.gz")
TRIPLE = "x86_64-linux-gnu-cxx11-cuda+none"
RELEASED = json.loads((REPOSITORY / "tests/released/0.1.0/manifest.json").read_text())


def make(context, url_base=None, start=RELEASED, **described):
    manifest = Path("tree/share/torchart/manifest.json")
    manifest.parent.mkdir(parents=True)
    manifest.write_text(json.dumps(start | described))
    tarball = pack(Path("tree"), Path(TARBALL.name), jobs=1)
    destination = Destination(TARBALL.parent, TOML, url_base)
    return bind({"Torch": tarball}, Triple.parse(TRIPLE), destination, context)[0]


def codes(*arguments):
    (entry,) = torchart("verify", "--json", *arguments, expect=1).json["entries"]
    return [finding["code"] for finding in entry["findings"]]


def edit(old, new):
    TOML.write_text(TOML.read_text().replace(old, new))


@pytest.mark.quick
def test_a_sound_entry(context):
    make(context)
    assert torchart("verify").out == f"ok      Torch {TRIPLE}\n"


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda entry: TARBALL.unlink(), "tarball-missing"),
        (lambda entry: TARBALL.write_text("other"), "sha256-mismatch"),
        (lambda entry: edit(entry.tree_hash, "0" * 40), "tree-hash-mismatch"),
        (lambda entry: edit('"none"', '"12.8"'), "platform-mismatch"),
        (lambda entry: edit("Torch.download", "Other"), "no-download"),
    ],
)
def test_each_fault_is_found(context, damage, code):
    damage(make(context))
    assert codes() == [code]


def test_a_served_tarball_is_taken_from_out_or_else_downloaded(context, server):
    make(context, server.url)
    torchart("verify", "--out", TARBALL.parent)
    assert server.requests == []
    assert codes() == ["tarball-missing"]
    server.add("/small.tar.gz", b"other")
    assert codes() == ["sha256-mismatch"]
    server.add("/small.tar.gz", TARBALL)
    torchart("verify")


def test_nothing_to_verify_is_not_a_success():
    assert "no file Artifacts.toml" in torchart("verify", expect=2).err
    TOML.touch()
    assert "entry to verify" in torchart("verify", expect=2).err


def test_julia_asked_for_but_missing(context):
    make(context)
    assert "needs Julia" in torchart("verify", "--julia", expect=4, JULIA="absent-julia").err


def test_a_split_off_artifact_must_be_bound_with_the_hash_in_the_manifest(context):
    make(context, artifacts={"Torch_cublas": "1" * 40})
    assert codes() == ["companion-missing"]


def test_gpu_asked_for_with_no_cuda_entry(context):
    make(context)
    assert "no CUDA entry" in torchart("verify", "--gpu", expect=2).err


def test_a_manifest_with_only_a_format_and_a_triple_is_an_error(context):
    make(context, start={"format": 1, "triple": TRIPLE})
    assert codes() == ["manifest-unreadable"]
    assert "has no name" in torchart("jll", "--out", "Torch_jll", expect=1).err
