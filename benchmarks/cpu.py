"""The CPU build against the baseline, building again, and the wrapper's own cost."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import baseline
from benchmarks.measuring import TORCHART, Row, cost_of, median_wall, run, run_measured
from torchart.host.process import Command


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    cache, generated, conventional = (scratch / name for name in ("cache", "gen", "baseline"))
    job: list[str | Path] = ["build", "--libtorch", wheel, "--json"]
    job += ["--out", scratch / "out", "--artifacts-toml", scratch / "Artifacts.toml"]
    cold, output, memory = run_measured(job, cache)
    built = json.loads(output)

    generating = ("generate", "--libtorch", wheel, "--out", generated, "--json")
    root = Path(
        json.loads(run(TORCHART, *generating, TORCHART_CACHE_DIR=cache).stdout)["torch_root"]
    )
    conventional.mkdir()
    operators = baseline.write_sources(root, generated, conventional)
    slow = cost_of(lambda: baseline.build(wheel, generated, conventional))
    shutil.rmtree(conventional)
    (scratch / "one.cpp").write_text("#include <torch/torch.h>\n")
    including: Command = (
        "-O2",
        *baseline.compiler_flags(root),
        "-c",
        scratch / "one.cpp",
        "-o",
        "/dev/null",
    )
    one = cost_of(lambda: run("g++", *including))

    yield Row(f"baseline, {operators:,} operators", f"{slow.cpu:.0f} s CPU, {slow.wall:.0f} s wall")
    yield Row("compiling the one include", f"{one.cpu:.1f} s CPU")
    for kind, ours, theirs in (("CPU", cold.cpu, slow.cpu), ("wall", cold.wall, slow.wall)):
        result = f"{ours:.1f} s, 1/{theirs / ours:.1f} of the baseline"
        yield Row(f"cold build, {kind} time", result, "1/3", 3 * ours <= theirs)
    ratio = cold.cpu / one.cpu
    yield Row("the same, against the one include", f"{ratio:.2f}x", "1.6x", ratio <= 1.6)

    again = median_wall(lambda: run(TORCHART, *job, TORCHART_CACHE_DIR=cache))
    yield Row("build again", f"{again:.2f} s", "1 s", again <= 1)
    elsewhere = ("--out", scratch / "other", "--url-base", "https://example.invalid")
    moved, output, _ = run_measured([*job, *elsewhere], cache)
    is_cached = json.loads(output)["cached"]
    yield Row("another --out and --url-base", f"{moved.wall:.2f} s", "from the cache", is_cached)
    helping = median_wall(lambda: run(TORCHART, "--help"))
    yield Row("torchart --help", f"{helping:.2f} s", "0.3 s", helping <= 0.3)

    yield from _calls(Path(built["tarball"]), root, scratch)
    yield Row("CPU tarball", f"{built['size'] / 1e6:.1f} MB", "115 MB", built["size"] <= 115e6)
    yield Row("peak memory, CPU", f"{memory:.0f} MB", "300 MB", memory <= 300)
    auditing = median_wall(
        lambda: run(TORCHART, "audit", built["tarball"], TORCHART_CACHE_DIR=cache), 3
    )
    yield Row("audit of the CPU tarball", f"{auditing:.1f} s", "5 s", auditing <= 5)


def _calls(tarball: Path, root: Path, scratch: Path) -> Iterator[Row]:
    run("tar", "-xzf", tarball, "-C", scratch, "lib", "include")
    source, lib = Path(__file__).with_name("calls.cpp"), scratch / "lib"
    links = (f"-L{lib}", f"-Wl,-rpath,{lib},--no-as-needed", "-ltorch", "-ltorch_cpu", "-lc10")
    flags = ("-O2", *baseline.compiler_flags(root), f"-I{scratch}/include")
    run("g++", *flags, source, *links, "-ldl", "-o", scratch / "calls")
    output = run(scratch / "calls", lib / "libdoeye_caml.so").stdout
    load, direct, atg, aten, direct_sum, boxed = map(float, output.split())
    for name, ours in (("atg_add", atg), ("aten_add_Tensor", aten)):
        result = f"{ours / direct:.2f}x: {ours:.0f} ns, directly {direct:.0f}"
        yield Row(f"a call of {name}", result, "1.15x", ours <= 1.15 * direct)
    result = f"{boxed / direct_sum:.2f}x: {boxed:.0f} ns, directly {direct_sum:.0f}"
    yield Row("a boxed call, of aten_cumsum", result)
    yield Row("the wrapper's part in loading", f"{load * 1e3:.1f} ms", "20 ms", load <= 0.02)
