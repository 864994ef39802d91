"""What a newcomer waits for: `install`, compiling the bindings, and the first result."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import TORCHART, Cost, Row, cost_of, run
from benchmarks.project import JULIA

_ROUNDS = 2


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    work = scratch / "work"
    project, depot = work / "project", f"{work / 'depot'}{os.pathsep}"

    def from_nothing(*arguments: str | Path) -> Cost:
        shutil.rmtree(work, ignore_errors=True)
        places = {"TORCHART_CACHE_DIR": work / "cache", "JULIA_DEPOT_PATH": Path(depot)}
        return cost_of(lambda: run(TORCHART, *arguments, "--libtorch", wheel, **places))

    def in_julia(*arguments: str | Path) -> str:
        command = (JULIA, "--startup-file=no", f"--project={project}", *arguments)
        return run(*command, JULIA_DEPOT_PATH=depot).stdout

    builds, installs, compilings = [], [], []
    for _ in range(_ROUNDS):
        builds.append(from_nothing("build", "--out", work, "--artifacts-toml", work / "A.toml"))
        installs.append(from_nothing("install", "--project", project))
        for compiled in work.glob("depot/compiled/*/LibTorchCApi"):
            shutil.rmtree(compiled)
        compilings.append(cost_of(lambda: in_julia("-e", "using LibTorchCApi")).cpu)
    wall, cpu = min(each.wall for each in builds), min(each.cpu for each in builds)
    script = Path(__file__).with_name("first_use.jl")
    times = [[*map(float, in_julia(script).split()[-2:])] for _ in range(5)]
    using, first = map(median, zip(*times, strict=True))
    for title, ours, theirs, target in (
        ("compiling the bindings, against a cold build", min(compilings), cpu, 0.65),
        ("install, against a cold build", min(each.wall for each in installs), wall, 1.6),
        ("the first tensor, product and display, against using", first, using, 1.0),
    ):
        result = f"{ours / theirs:.2f}x: {ours:.2f} s, against {theirs:.2f}"
        yield Row(title, result, f"{target}x", ours <= target * theirs)
