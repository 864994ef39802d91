"""Showing progress on stderr: live in a terminal, plain lines otherwise."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from torchart import Progress
from torchart.core.urls import redact

if TYPE_CHECKING:
    from rich.console import Console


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
            yield lambda size: None
            return
        from rich import progress as bars

        columns = (bars.BarColumn(), bars.DownloadColumn(), bars.TransferSpeedColumn())
        with bars.Progress(
            *columns, bars.TimeRemainingColumn(), console=self._console, transient=True
        ) as bar:
            task = bar.add_task(name, total=total, completed=done)
            yield lambda size: bar.advance(task, size)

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
