"""Having real Julia install an entry into an empty depot and compute with it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from torchart.context import Context
from torchart.data import TEMPLATES
from torchart.errors import ToolchainError
from torchart.processes import Outcome, run
from torchart.verification.tarballs import Checked, libraries_to_open


def find_julia() -> str:
    name = os.environ.get("JULIA") or "julia"
    if found := shutil.which(name):
        return found
    raise ToolchainError(
        f"This needs Julia, but there is no program {name}.",
        "Install Julia 1.6 or later and put it on PATH, or name it in the variable JULIA.",
    )


def julia_error(outcome: Outcome) -> str:
    """Return a failure's message, which Julia puts before its stack trace."""
    return outcome.output.partition("ERROR: ")[2].split("Stacktrace:")[0].strip() or outcome.tail()


def install_and_call(
    julia: str, toml: Path, parts: Sequence[Checked], api: str, context: Context
) -> Outcome:
    with context.cache.workspace() as scratch:
        task = {
            "depot": str(scratch / "depot"),
            "toml": str(toml.absolute()),
            "triple": str(parts[0].entry.triple),
            "tarballs": {p.entry.name: p.tarball.resolve().as_uri() for p in parts if p.tarball},
            "libraries": [[home or "", name] for home, name in libraries_to_open(parts, api, "")],
            "computes": parts[0].manifest.get("wrapper") != "custom",
        }
        (scratch / "task.toml").write_text(tomlkit.dumps(task), "utf-8")
        environment = {
            **{name: value for name, value in os.environ.items() if name != "JULIA_PROJECT"},
            "JULIA_LOAD_PATH": "@stdlib",
            "JULIA_PKG_SERVER": "",
            "JULIA_PKG_OFFLINE": "true",
        }
        script = TEMPLATES / "julia/verify.jl"
        return run(
            [julia, "--startup-file=no", script, scratch / "task.toml"], context, environment
        )
