"""Running other programs, and leaving none behind."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from torchart.context import Context
from torchart.errors import ToolchainError

_SECONDS_TO_STOP = 5
_ERROR_LINE = re.compile(r"error:|undefined reference")


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str

    def tail(self, lines: int = 15) -> str:
        text = "\n".join(self.output.strip().splitlines()[-lines:])
        if self.status < 0:
            return f"{text}\n(killed by signal {-self.status})".lstrip()
        return text


def run(
    command: Sequence[str | Path],
    context: Context,
    environment: Mapping[str, str] | None = None,
    quiet: bool = False,
) -> Outcome:
    """Run to the end, with stdout and stderr as one text. `quiet` hides it from --verbose."""
    words = [str(word) for word in command]
    context.progress.tool_output(f"$ {shlex.join(words)}")
    try:
        process = subprocess.Popen(
            words,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise ToolchainError(
            f"{words[0]} cannot be run: {error.strerror}.", "Check that it is installed."
        ) from error
    lines = []
    with process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if not quiet:
                    context.progress.tool_output(line.rstrip("\n"))
        except BaseException:
            _stop(process)
            raise
    return Outcome(process.returncode, "".join(lines))


def run_tool(command: Sequence[str | Path], context: Context, task: str) -> str:
    """Run a build tool. A failure shows the errors and keeps the whole output in a log."""
    outcome = run(command, context)
    if outcome.status == 0:
        return outcome.output
    descriptor, log = tempfile.mkstemp(suffix=".log", dir=context.cache.folder("logs"))
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.write(f"$ {shlex.join(map(str, command))}\n{outcome.output}")
    errors = [line for line in outcome.output.splitlines() if _ERROR_LINE.search(line)]
    shown = "\n".join(errors[:5]) or outcome.tail()
    raise ToolchainError(
        f"{task} failed:\n{shown}", f"The whole output is in {log}", outcome.output
    )


def _stop(process: subprocess.Popen[str]) -> None:
    if sys.platform == "win32":
        process.kill()
        return
    # Ninja's compilers have process groups of their own, which it stops when asked politely.
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
