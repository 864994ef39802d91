"""Prints each measure beside its target. Exits 1 if one is missed."""

import argparse
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import bindings, cpu, cuda, growth, loading, models, starting
from benchmarks.measuring import Row, run
from benchmarks.project import JULIA
from torchart.cli.output import table
from torchart.host.context import Context
from torchart.libtorch.fetch import fetch
from torchart.libtorch.request import Request

_PARTS = ("cpu", "loading", "starting", "bindings", "models", "growth", "cuda")
_IN_JULIA = {"loading": loading, "starting": starting, "bindings": bindings, "models": models}


def main() -> int:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="may be repeated")
    chosen, context = parser.parse_args().only or _PARTS, Context()

    def wheel(version: str, variant: str) -> Path:
        return fetch(Request.parse(None, version, variant, "wheel"), context).path

    compiler = run("g++", "--version").stdout.splitlines()[0]
    python = platform.python_version()
    print(f"{context.jobs} cores, {platform.machine()}, {compiler}, Python {python}")
    rows: list[Row] = []
    for part in chosen:
        print(f"Measuring: {part}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as name:
            if part == "cpu":
                rows += cpu.measure(wheel("2.13.0", "cpu"), Path(name))
            elif part in _IN_JULIA and not JULIA:
                rows.append(Row(part, "not measured, as there is no Julia"))
            elif part in _IN_JULIA:
                rows += _IN_JULIA[part].measure(wheel("2.13.0", "cpu"), Path(name))
            elif part == "cuda":
                rows += cuda.measure(wheel("2.14.1", "cu130"), Path(name), context)
            else:
                rows += growth.measure(Path(name))
    verdicts = {None: "", True: "met", False: "MISSED"}
    # The space keeps sizes from being aligned as a column of numbers.
    lines = [(r.measure, f"{r.result} ", f"{r.target} ", verdicts[r.is_met]) for r in rows]
    print("\n".join(table([("Measure", "Result", "Target", ""), *lines])))
    return any(row.is_met is False for row in rows)


sys.exit(main())
