"""The load test: a child process with an empty environment computes with a staged wrapper."""

from collections.abc import Sequence
from pathlib import Path

from torchart.audit.findings import Finding
from torchart.binary.closure import is_system_library
from torchart.context import Context
from torchart.processes import run, run_tool
from torchart.templating import TEMPLATES
from torchart.toolchain.compiler import Compiler

# [1 2 3; 4 5 6] * [7 8; 9 10; 11 12], as load_test.cpp prints it.
_EXPECTED = "product 58 64 139 154"
_FIX = "Run with --verbose to see the whole output."


def load_test(
    libraries: Sequence[Path], computes: bool, compiler: Compiler, scratch: Path, context: Context
) -> list[Finding]:
    """Open the libraries in order. With `computes`, the last is a wrapper whose symbols we know."""
    loader, wrapper = scratch / "load_test", libraries[-1].name
    source = TEMPLATES / "cpp/load_test.cpp"
    command: list[str | Path] = [*compiler.command, "-std=c++11", source, "-o", loader, "-ldl"]
    run_tool(command, context, "Compiling the load test")
    outcome = run([loader, "compute" if computes else "open", *libraries], context, environment={})
    lines = outcome.output.splitlines()
    if outcome.status != 0:
        return [Finding("load-failed", wrapper, f"it does not work: {outcome.tail(5)}", _FIX)]
    if computes and _EXPECTED not in lines:
        return [Finding("wrong-result", wrapper, f"it did not give the {_EXPECTED}", _FIX)]
    shipped = {
        path.name: path for folder in {p.parent for p in libraries} for path in folder.iterdir()
    }
    shipped |= {path.name: path for path in libraries}
    loaded = [Path(line.removeprefix("loaded ")) for line in lines if line.startswith("loaded /")]
    return [
        Finding(
            "loaded-from-outside",
            path.name,
            f"it was loaded from {path.parent}, which other machines will not have",
            "Use a libtorch whose lib/ holds it.",
        )
        for path in loaded
        if not is_system_library(path.name) and not path.samefile(shipped.get(path.name, path))
    ]
