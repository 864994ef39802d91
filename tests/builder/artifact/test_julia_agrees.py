"""Our copies of Julia's rules, against Julia."""

import random
from contextlib import suppress

from support.miniature import pack
from support.tools import julia, run_julia
from torchart.core.errors import InputError
from torchart.core.triple import Triple

PARTS = [
    ["x86_64", "amd64", "aarch64", "arm64", "i386", "i686", "arm", "armv6l", "ppc64le", "rv64"],
    [
        *("-linux", "-linux-gnu", "-pc-linux-gnu", "-unknown-linux-musl", "-linux-gnueabihf"),
        *("-linux-musleabi", "-apple-darwin", "-apple-darwin20", "-apple-darwin20.1.0"),
        *("-w64-mingw32", "-unknown-freebsd", "-freebsd13.2"),
    ],
    ["", "", "-libgfortran3", "-libgfortran5", "-gcc7", "-gcc8"],
    ["", "-cxx03", "-cxx11"],
    ["", "", "-libstdcxx26", "-libstdcxx30"],
    ["", "-cuda+none", "-cuda+12.8", "-CUDA+None", "-cuda+12.10"],
    ["", "", "-julia_version+1.10.4", "-julia_version+1.10", "-julia_version+1.12.5", "-a_b+X.1"],
]
MISTAKES = ["X86_64", "x64", "-pc-windows-msvc", "-darwin.", "-cxx17", "-gcc9", "-cuda", "-a+"]
DESCRIBE = """
    using Base.BinaryPlatforms
    read_or_nothing(text) = try parse(Platform, text) catch; nothing end
    for line in eachline(ARGS[1])
        a, b = read_or_nothing.(String.(split(line)))
        shown = a === nothing ? "refused" : join(sort(["$k=$v" for (k, v) in tags(a)]), ",")
        println(shown, " ", a !== nothing && b !== nothing && platforms_match(a, b))
    end"""


def parsed(text):
    with suppress(InputError):
        return Triple.parse(text)
    return None


def near_pair(choose):
    """Two triples that differ in a few parts, and now and then are no triples."""
    first = [choose.choice(options) for options in PARTS]
    second = list(first)
    for position in choose.sample(range(len(PARTS)), choose.randint(0, 2)):
        second[position] = choose.choice(PARTS[position])
    if choose.random() < 0.15:
        first[choose.randrange(len(PARTS))] = choose.choice(MISTAKES)
    elif choose.random() < 0.1:
        first[2:] = choose.sample(first[2:], len(PARTS) - 2)
    return "".join(first), "".join(second)


def test_triples_are_read_matched_and_written_as_julia_does_it(tmp_path):
    choose = random.Random(11)
    pairs = [near_pair(choose) for _ in range(3000)]
    pairs += [(str(parsed(a)), a) for a, _ in pairs[:1000] if parsed(a)]
    (tmp_path / "pairs").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    theirs = run_julia(julia(), tmp_path, "-e", DESCRIBE, tmp_path / "pairs").splitlines()
    for pair, answer in zip(pairs, theirs, strict=True):
        a, b = map(parsed, pair)
        shown = ",".join(sorted(f"{k}={v}" for k, v in a.tags.items())) if a else "refused"
        assert f"{shown} {str(bool(a and b and a.matches(b))).lower()}" == answer, pair
    assert all(parsed(written) == parsed(given) for written, given in pairs[3000:])
    for outcome in ("refused", " true", " false"):
        assert sum(outcome in answer for answer in theirs) > 300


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
