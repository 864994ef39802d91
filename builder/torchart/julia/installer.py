"""Having real Julia install an entry into an empty depot and compute with it."""

import os
import shutil
from pathlib import Path

from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.julia.entries import Entry
from torchart.processes import Outcome, run
from torchart.templating import TEMPLATES


def find_julia() -> str:
    name = os.environ.get("JULIA") or "julia"
    if found := shutil.which(name):
        return found
    raise ToolchainError(
        f"--julia needs Julia, but there is no program {name}.",
        "Install Julia 1.6 or later and put it on PATH, or name it in the variable JULIA.",
    )


def install_and_call(
    julia: str, toml: Path, entry: Entry, tarball: Path, library: str, context: Context
) -> Outcome:
    with context.cache.workspace() as scratch:
        environment = {
            **{name: value for name, value in os.environ.items() if name != "JULIA_PROJECT"},
            "JULIA_LOAD_PATH": "@stdlib",
            "JULIA_PKG_SERVER": "",
            "JULIA_PKG_OFFLINE": "true",
        }
        script = TEMPLATES / "julia/verify.jl"
        arguments: list[str | Path] = [scratch / "depot", toml.absolute(), entry.name]
        arguments += [str(entry.triple), tarball.resolve().as_uri(), library]
        return run([julia, "--startup-file=no", script, *arguments], context, environment)
