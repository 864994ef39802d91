"""The CPU build against the baseline, building again, and the wrapper's own cost."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import baseline
from benchmarks.measuring import TORCHART, Cost, Row, cost_of, median_wall, run, run_measured
from torchart.core.sizes import megabytes
from torchart.host.process import Command

_ROUNDS = 3
_OWN_WRAPPER = """#include <c10/core/Device.h>
extern "C" int is_cpu(const char* name) { return c10::Device(name).is_cpu(); }
"""


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    cache, generated, conventional = (scratch / name for name in ("cache", "gen", "baseline"))
    job: list[str | Path] = ["build", "--libtorch", wheel, "--json"]
    job += ["--out", scratch / "out", "--artifacts-toml", scratch / "Artifacts.toml"]
    _, output, memory = run_measured(job, cache)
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
    flags = ("-O2", *baseline.compiler_flags(root), "-o", "/dev/null")
    colds, ones, splits = [], [], []
    # They take turns, and the best round of each counts, as other work can only slow one down.
    for _ in range(_ROUNDS):
        ones.append(cost_of(lambda: run("g++", *flags, "-c", scratch / "one.cpp")))
        colds.append(_cold_build(job, scratch))
        splits.append(_cold_build([*job, "--split"], scratch))
    cold, one, split = map(_best, (colds, ones, splits))

    yield Row(f"baseline, {operators:,} operators", f"{slow.cpu:.0f} s CPU, {slow.wall:.0f} s wall")
    yield Row("compiling the one include", f"{one.cpu:.1f} s CPU")
    for kind, ours, theirs in (("CPU", cold.cpu, slow.cpu), ("wall", cold.wall, slow.wall)):
        result = f"{ours:.1f} s, 1/{theirs / ours:.1f} of the baseline"
        yield Row(f"cold build, {kind} time", result, "1/3", 3 * ours <= theirs)
    ratio = cold.cpu / one.cpu
    yield Row("the same, against the one include", f"{ratio:.2f}x", "1.6x", ratio <= 1.6)

    again = median_wall(lambda: run(TORCHART, *job, TORCHART_CACHE_DIR=cache), 21)
    result = f"{again:.2f} s, 1/{one.cpu / again:.0f} of the include"
    yield Row("build again", result, "0.3 s or 1/50", again <= max(0.3, one.cpu / 50))
    elsewhere = ("--out", scratch / "other", "--url-base", "https://example.invalid")
    moved, output, _ = run_measured([*job, *elsewhere], cache)
    is_cached = json.loads(output)["cached"]
    yield Row("another --out and --url-base", f"{moved.wall:.2f} s", "from the cache", is_cached)
    helping = median_wall(lambda: run(TORCHART, "--help"))
    yield Row("torchart --help", f"{helping:.2f} s", "0.3 s", helping <= 0.3)

    ratios = split.cpu / cold.cpu, split.wall / cold.wall
    result = "{:.2f}x the CPU time, {:.2f}x the wall time".format(*ratios)
    yield Row("--split, against one interface", result, "1.25x", max(ratios) <= 1.25)
    yield from _related_builds(job, cold, cache, scratch)
    yield from _calls(Path(built["tarball"]), root, scratch)
    yield Row("CPU tarball", f"{built['size'] / 1e6:.1f} MB", "115 MB", built["size"] <= 115e6)
    yield Row("peak memory, CPU", f"{memory:.0f} MB", "300 MB", memory <= 300)
    auditing = median_wall(
        lambda: run(TORCHART, "audit", built["tarball"], TORCHART_CACHE_DIR=cache), 3
    )
    yield Row("audit of the CPU tarball", f"{auditing:.1f} s", "5 s", auditing <= 5)


def _best(costs: list[Cost]) -> Cost:
    return Cost(min(cost.wall for cost in costs), min(cost.cpu for cost in costs))


def _cold_build(job: Command, scratch: Path) -> Cost:
    empty = scratch / "empty"
    job = [*job, "--out", empty / "out", "--artifacts-toml", empty / "Artifacts.toml"]
    cost, _, _ = run_measured(job, empty / "cache")
    shutil.rmtree(empty)
    return cost


def _related_builds(job: Command, cold: Cost, cache: Path, scratch: Path) -> Iterator[Row]:
    """Builds that share work with the one that is in `cache`."""
    job = [*job, "--out", scratch / "more", "--artifacts-toml", scratch / "more.toml"]
    (scratch / "mine").mkdir()
    (scratch / "mine/a.cpp").write_text(_OWN_WRAPPER)
    followers: dict[str, Command] = {
        "the other interface": ("--api", "torch_c_api"),
        "a changed --wrapper": ("--wrapper", scratch / "mine"),
    }
    for name, options in followers.items():
        wall = run_measured([*job, *options], cache)[0].wall
        result = f"{wall:.1f} s, {wall / cold.wall:.2f}x a cold build"
        yield Row(f"then {name}", result, "0.5x", 2 * wall <= cold.wall)

    cost, output, memory = run_measured([*job, "--compression", "xz"], cache)
    size = json.loads(output)["size"]
    result = f"{megabytes(size)}, in {cost.wall:.0f} s and {memory:.0f} MB of memory"
    yield Row("CPU tarball by xz", result, "70 MB", size <= 70e6)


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
    yield Row("a boxed call, of aten_cumsum", result, "1.15x", boxed <= 1.15 * direct_sum)
    yield Row("the wrapper's part in loading", f"{load * 1e3:.1f} ms", "20 ms", load <= 0.02)
