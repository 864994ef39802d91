"""Loading Torch_jll in Julia, against opening its wrapper with no package."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import TORCHART, Row, run
from benchmarks.project import JULIA

_USING = "start = time(); using Torch_jll; print(time() - start)"
_OPENING = (
    "using Libdl; start = time(); dlopen(ARGS[1], RTLD_LAZY | RTLD_DEEPBIND); print(time() - start)"
)
_TIMES = 9


def measure(wheel: Path, scratch: Path) -> Iterator[Row]:
    project, depot = scratch / "project", f"{scratch / 'depot'}{os.pathsep}"
    options = ("--project", project, "--libtorch", wheel, "--api", "doeye_caml")
    run(TORCHART, "install", *options, JULIA_DEPOT_PATH=depot)

    def ask(script: str, *arguments: str) -> str:
        command = (JULIA, "--startup-file=no", f"--project={project}", "-e", script, *arguments)
        return run(*command, JULIA_DEPOT_PATH=depot).stdout

    wrapper = ask("using Torch_jll; print(libdoeye_caml)")
    times = [(float(ask(_USING)), float(ask(_OPENING, wrapper))) for _ in range(_TIMES)]
    using, opening = map(median, zip(*times, strict=True))
    result = f"{using / opening:.2f}x: {using:.2f} s, a bare dlopen {opening:.2f}"
    yield Row(f"using Torch_jll, Julia {ask('print(VERSION)')}", result, "2x", using <= 2 * opening)
