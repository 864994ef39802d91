"""Having real Julia install an entry into an empty depot and compute with it."""

import os
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from torchart.core.resources import JULIA
from torchart.host.context import Context
from torchart.host.process import Outcome, run
from torchart.verifying.entries import CheckedEntry
from torchart.verifying.load_order import libraries_to_open


def install_and_call(
    julia: str, toml: Path, parts: Sequence[CheckedEntry], api: str, context: Context
) -> Outcome:
    with context.cache.workspace() as scratch:
        task = {
            "depot": str(scratch / "depot"),
            "toml": str(toml.absolute()),
            "triple": str(parts[0].entry.triple),
            "tarballs": {p.entry.name: p.tarball.resolve().as_uri() for p in parts if p.tarball},
            "libraries": [
                [home or "", name] for home, name in libraries_to_open(parts, api, "", context)
            ],
            "computes": not (parts[0].manifest and parts[0].manifest.has_own_sources),
        }
        (scratch / "task.toml").write_text(tomlkit.dumps(task), "utf-8")
        environment = {
            **{name: value for name, value in os.environ.items() if name != "JULIA_PROJECT"},
            "JULIA_LOAD_PATH": "@stdlib",
            "JULIA_PKG_SERVER": "",
            "JULIA_PKG_OFFLINE": "true",
        }
        script = JULIA / "scripts/verify.jl"
        return run(
            [julia, "--startup-file=no", script, scratch / "task.toml"], context, environment
        )
