"""xz tarballs have the content of gzip's, and all that reads the one reads the other."""

import lzma
import random
from pathlib import Path

import pytest

from support.builds import Build
from support.cli import findings, torchart
from support.github import TOKEN, GitHub
from support.julia import Julia, on_each_julia
from support.libtorch import wheel
from torchart.artifact import xz
from torchart.artifact.tarball import Compression, compress, join, read_contents

XZ = ("--compression", "xz")


def test_the_bytes_do_not_depend_on_the_jobs(monkeypatch):
    monkeypatch.setattr(xz, "BLOCK_SIZE", 1 << 16)
    Path("file").write_bytes(random.Random(0).randbytes(300_000).hex().encode())

    def packed(compression, jobs):
        piece = compress({"lib/file": Path("file")}, Path("piece"), jobs, compression)
        return join([piece], Path(f"a{compression.ending}"), compression)

    one, three = (packed(Compression("xz", is_x86=True), jobs) for jobs in (1, 3))
    assert one.sha256 == three.sha256
    assert one.path.read_bytes().count(b"\xfd7zXZ\0") > 9
    assert read_contents(one.path, "").tree_hash == packed(Compression(), 1).tree_hash


def test_every_command_reads_it(tiny):
    by_gzip = torchart(*tiny).json
    Path("torchart.yaml").write_text("compression: xz")
    by_xz = torchart(*tiny).json
    tarball = Path(by_xz["tarball"])
    assert tarball.name == Path(by_gzip["tarball"]).name.replace(".gz", ".xz")
    assert by_xz["git_tree_sha1"] == by_gzip["git_tree_sha1"]
    assert b"libc10.so" in lzma.decompress(tarball.read_bytes())
    assert ".tar.gz" not in Path("Artifacts.toml").read_text()

    assert findings(tarball, "--load")[1] == "run"
    assert torchart("archs", tarball, "--json").json["libraries"] == []
    assert torchart("verify").out.startswith("ok")
    torchart("jll", "--out", "Torch_jll")
    assert ".tar.xz" in Path("Torch_jll/Artifacts.toml").read_text()
    with GitHub() as github:
        where = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": TOKEN}
        torchart("publish", "--repo", "me/Torch_jll.jl", **where)
    assert [list(assets) for assets in github.published.values()] == [[tarball.name]]


def test_a_cut_tarball_is_called_damaged(tiny):
    tarball = Path(torchart(*tiny, *XZ).json["tarball"])
    tarball.write_bytes(tarball.read_bytes()[:-500])
    assert tarball.name in torchart("audit", tarball, expect=2).err


@on_each_julia("1.6")
def test_julia_installs_it(tiny, series):
    tree_hash = torchart(*tiny, *XZ).json["git_tree_sha1"]
    julia = Julia(series)
    julia.pkg("""
        platform = Base.BinaryPlatforms.HostPlatform()
        Pkg.Artifacts.ensure_artifact_installed("Torch", "Artifacts.toml"; platform)""")
    assert (julia.depot / "artifacts" / tree_hash / "lib/libc10.so").is_file()


@pytest.mark.sweep
@pytest.mark.parametrize("series", ["1.6", "1.10", "1.12"])
def test_real_libtorch_computes_in_julia(tmp_path_factory, series):
    built = Build(tmp_path_factory, "xz", "--libtorch", wheel(), *XZ)
    done = torchart("verify", "--julia", cwd=built.folder, JULIA=Julia(series).program)
    assert "multiplied two matrices" in done.out
