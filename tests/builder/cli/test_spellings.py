"""Files, paths and values as people write them give what the clean forms give."""

import shutil
from pathlib import Path

import pytest

from support.cli import torchart
from torchart.artifact.artifacts_toml import ArtifactsToml

BOM = b"\xef\xbb\xbf"


def test_values(tiny):
    clean = torchart(*tiny, "--variant", "cpu", "--torch-version", "2.13.0").json["sha256"]
    for spelling in (
        ("--variant", "CPU", "--torch-version", "v2.13.0"),
        ("--torch-version", "2.13.0+cpu"),
        ("--torch-version", "2.13", "--triple", "amd64-linux-gnu-cxx11-cuda+none"),
    ):
        assert torchart(*tiny, *spelling).json["sha256"] == clean
    assert len(ArtifactsToml.read(Path("Artifacts.toml")).entries("Torch")) == 1
    clash = ("--variant", "cu12.8", "--triple", "x86_64-linux-gnu-cuda+none")
    assert "name different variants" in torchart(*tiny, *clash, expect=2).err


@pytest.mark.parametrize("name", ["my $HOME é", "it's (a) [b] #1, 100%"])
def test_paths(tiny, tmp_path, name):
    clean = torchart(*tiny).json["sha256"]
    odd = tmp_path / name
    shutil.copytree("mine", odd / "sources")
    given = ("--libtorch", shutil.copy("libtorch.zip", odd), "--wrapper", odd / "sources")
    places = ("--out", odd / "out", "--artifacts-toml", odd / "A.toml")
    done = torchart(*tiny, *given, *places, TORCHART_CACHE_DIR=odd / "cache").json
    assert (done["sha256"], done["cached"]) == (clean, False)
    assert torchart("verify", *places).out.startswith("ok")


def test_files_keep_their_bom_line_endings_comments_links_and_permissions(tiny):
    Path("torchart.yaml").write_bytes(BOM + b"# mine\r\nout: tarballs  # here\r\n")
    starts = {
        "torchart.lock": b'# pins\r\nformat = 1\r\nsources = {a = {file = "a", sha256 = "0"}}\r\n',
        "JuliaArtifacts.toml": b'# index\r\n[Other]\r\ngit-tree-sha1 = "0"\r\n',
    }
    for name, start in starts.items():
        Path(f"real-{name}").write_bytes(BOM + start)
        Path(f"real-{name}").chmod(0o640)
        Path(name).symlink_to(f"real-{name}")
    done = torchart(*tiny).json
    assert Path(done["tarball"]).parent.name == "tarballs"
    assert not Path("Artifacts.toml").exists()
    for name, start in starts.items():
        content = Path(name).read_bytes()
        assert content.startswith(BOM + start[:-3])
        assert content.count(b"\n") == content.count(b"\r\n")
        assert (Path(name).is_symlink(), Path(name).stat().st_mode & 0o777) == (True, 0o640)
    assert done["manifest"]["source"]["sha256"] in Path("torchart.lock").read_text()
    assert torchart("verify").out.startswith("ok")

    # A lock that has the pin need not be written; one that lacks it cannot be.
    Path("torchart.lock").chmod(0o444)
    assert torchart(*tiny).json["cached"]
    other = shutil.copy("libtorch.zip", "other.zip")
    assert "torchart.lock is read-only" in torchart(*tiny, "--libtorch", other, expect=2).err
