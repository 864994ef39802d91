"""Running a build tool, and explaining its failure."""

import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress

from torchart.core.errors import ToolchainError
from torchart.core.shell import command_line
from torchart.core.urls import redact
from torchart.host.context import Context
from torchart.host.process import Command, Outcome, run

_ERROR_LINE = re.compile(r"error:|undefined reference|error (C|LNK)\d+")


def run_tool(
    command: Command, context: Context, task: str, environment: Mapping[str, str] | None = None
) -> str:
    """Run a build tool, and return its output."""
    return require_success(command, run(command, context, environment), task, context)


def require_success(command: Command, outcome: Outcome, task: str, context: Context) -> str:
    """Return a tool's output or, if it failed, show its errors and keep the whole in a log."""
    if outcome.status == 0:
        return outcome.output
    errors = [line for line in outcome.output.splitlines() if _ERROR_LINE.search(line)]
    shown = "\n".join(errors[:5]) or outcome.tail()
    raise ToolchainError(
        redact(f"{task} failed:\n{shown}"), advise(command, outcome, context), outcome.output
    )


def advise(command: Command, outcome: Outcome, context: Context) -> str:
    """Return what `doctor` makes of a failure, and where its log is."""
    from torchart.diagnosis.causes import diagnose  # Slow to import.

    lines = [" ".join(found.explanation) for found in diagnose(outcome.output, is_ours=True)]
    # A full disk may be the very cause.
    with suppress(OSError):
        descriptor, log = tempfile.mkstemp(suffix=".log", dir=context.cache.folder("logs"))
        with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
            stream.write(redact(f"$ {command_line(command)}\n{outcome.output}"))
        lines.append(f"The whole output is in {log}")
    return "\n".join(lines)
