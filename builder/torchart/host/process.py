"""Running other programs, and leaving none behind."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from torchart.core.errors import ToolchainError
from torchart.core.shell import command_line
from torchart.host.context import Context
from torchart.host.watchdog import watched

Command = Sequence[str | Path]

_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str

    def tail(self, lines: int = 15) -> str:
        text = "\n".join(self.output.strip().splitlines()[-lines:])
        if self.status < 0:
            return f"{text}\n(killed by signal {-self.status})".lstrip()
        return text


@contextmanager
def started(
    command: Command,
    context: Context,
    environment: Mapping[str, str] | None = None,
    quiet: bool = False,
) -> Iterator["Future[Outcome]"]:
    """Run a program beside the block, and then wait for it. If the block fails, it is stopped."""
    words = [str(word) for word in command]
    context.progress.tool_output(f"$ {command_line(words)}")
    lines: list[str] = []
    outcome = Future[Outcome]()

    def collect() -> None:
        assert process.stdout
        with process.stdout as stream:
            for line in stream:
                lines.append(line)
                if not quiet:
                    context.progress.tool_output(line.rstrip("\n"))

    process = _start(words, environment)
    try:
        with watched(process):
            reader = Thread(target=collect, daemon=True)
            reader.start()
            yield outcome
            reader.join()
            outcome.set_result(Outcome(process.wait(), "".join(lines)))
    except BaseException:
        _stop(process)
        raise


def run(
    command: Command,
    context: Context,
    environment: Mapping[str, str] | None = None,
    quiet: bool = False,
) -> Outcome:
    """Run to the end, with stdout and stderr as one text. `quiet` hides it from --verbose."""
    with started(command, context, environment, quiet) as outcome:
        pass
    return outcome.result()


def _start(words: list[str], environment: Mapping[str, str] | None) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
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


def _stop(process: subprocess.Popen[str]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    # Ninja's compilers have process groups of their own, which it stops when asked politely.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
