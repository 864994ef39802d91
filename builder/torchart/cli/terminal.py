"""Showing progress on stderr: live in a terminal, plain lines otherwise."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from torchart import Progress
from torchart.core.urls import redact

if TYPE_CHECKING:
    from rich.console import Console

SECONDS_BETWEEN_SIGNS = 20.0


def _live_console() -> "Console | None":
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("NO_COLOR"):
        return None
    # rich is slow to import, so that is left to where it is used.
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    return console if console.is_interactive else None


class TerminalProgress(Progress):
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._console = _live_console()
        self._held: list[str] | None = None
        self._running: list[threading.Event] = []

    def say(self, label: str, style: str, text: str) -> None:
        if self._console is None:
            # In one piece, as a tool's output comes from another thread.
            # A closed or full stream is no reason to give up the work.
            with suppress(AttributeError, OSError):
                sys.stderr.write(f"{label}{text}\n")
            return
        from rich.text import Text

        self._console.print(Text.assemble((label, style), text), soft_wrap=True)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        if self._console is None:
            self.say("", "", f"{title} ...")
            with self._signs_of_life(lambda: title):
                yield
            return
        from rich.text import Text

        start = time.monotonic()
        with self._console.status(Text(title)):
            yield
        self.say(f"{time.monotonic() - start:5.1f} s  ", "green", title)

    @contextmanager
    def transfer(self, name: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
        if self._console is None:
            size = f" ({total / 1e6:.1f} MB)" if total else ""
            resumed = f", resuming at {done / 1e6:.1f} MB" if done else ""
            self.say("", "", f"Downloading {name}{size}{resumed} ...")

            def advance(size: int) -> None:
                nonlocal done
                done += size

            with self._signs_of_life(lambda: f"{name}, at {done / 1e6:.1f} MB"):
                yield advance
            return
        from rich import progress as bars

        columns = (bars.BarColumn(), bars.DownloadColumn(), bars.TransferSpeedColumn())
        with bars.Progress(
            *columns, bars.TimeRemainingColumn(), console=self._console, transient=True
        ) as bar:
            task = bar.add_task(name, total=total, completed=done)
            yield lambda size: bar.advance(task, size)

    @contextmanager
    def _signs_of_life(self, describe: Callable[[], str]) -> Iterator[None]:
        """A log has no spinner. Of steps within steps, only the innermost speaks."""
        start, ended = time.monotonic(), threading.Event()

        def repeat() -> None:
            while not ended.wait(SECONDS_BETWEEN_SIGNS):
                if self._running[-1:] == [ended]:
                    seconds = time.monotonic() - start
                    self.say("", "", f"  still at work after {seconds:.0f} s: {describe()}")

        self._running.append(ended)
        threading.Thread(target=repeat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self._running.remove(ended)

    def notice(self, text: str) -> None:
        self.say("note: ", "cyan", text)

    def warn(self, text: str) -> None:
        if self._held is None:
            self.say("warning: ", "yellow", text)
        else:
            self._held.append(text)

    @contextmanager
    def holding_warnings(self) -> Iterator[None]:
        """Show the block's warnings at its end, where they are still on the screen."""
        held = self._held = []
        try:
            yield
        finally:
            self._held = None
            for text in dict.fromkeys(held):
                self.warn(text)

    def tool_output(self, line: str) -> None:
        if self._verbose:
            self.say("", "", redact(line))
