"""Our copies of Julia's rules, against Julia."""

import random

from support.miniature import pack
from support.tools import julia, run_julia
from torchart.triples import Triple

TRIPLES = [
    "x86_64-linux-gnu-cxx11-cuda+none",
    "amd64-unknown-linux-gnu-gcc8-cxx03-libstdcxx26",
    "x86_64-linux",
    "aarch64-linux-gnu-cxx11-cuda+12.8-cuda_platform+SBSA",
    "arm64-apple-darwin20",
    "armv7l-linux-musleabihf",
    "x86_64-w64-mingw32-libgfortran5",
]


def test_triples_have_the_same_tags(tmp_path):
    script = """
        using Base.BinaryPlatforms
        for text in ARGS
            println(join(sort(["$k=$v" for (k, v) in tags(parse(Platform, text))]), " "))
        end"""
    ours = [Triple.parse(text) for text in TRIPLES]
    expected = [" ".join(sorted(f"{k}={v}" for k, v in triple.tags.items())) for triple in ours]
    output = run_julia(julia(), tmp_path, "-e", script, *TRIPLES, *ours)
    assert output.splitlines() == expected * 2


def test_awkward_trees_have_the_same_hash(tmp_path):
    choose = random.Random(7)
    names = ["a", "a.b", "a0", "a-b", "B", "é", "lib", "x" * 120, "with space"]
    for _ in range(60):
        path = tmp_path.joinpath("tree", *choose.choices(names, k=choose.randint(1, 3)))
        if not path.exists() and not any(parent.is_file() for parent in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(choose.randbytes(choose.choice([0, 1, 512, 700])))
    tarball = pack(tmp_path / "tree", tmp_path / "tree.tar.gz", jobs=2)
    script = """
        using Pkg
        Pkg.PlatformEngines.unpack(ARGS[1], ARGS[2])
        print(bytes2hex(Pkg.GitTools.tree_hash(ARGS[2])))"""
    output = run_julia(julia(), tmp_path, "-e", script, tarball.path, tmp_path / "unpacked")
    assert output == tarball.tree_hash
