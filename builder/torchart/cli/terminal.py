"""Showing progress on stderr: live in a terminal, plain lines otherwise."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from torchart.progress import Progress
from torchart.urls import redact


class TerminalProgress(Progress):
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)

    def say(self, label: str, style: str, text: str) -> None:
        self._console.print(Text.assemble((label, style), text), soft_wrap=True)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        if not self._console.is_interactive:
            self.say("", "", f"{title} ...")
            yield
            return
        start = time.monotonic()
        with self._console.status(Text(title)):
            yield
        self.say(f"{time.monotonic() - start:5.1f} s  ", "green", title)

    @contextmanager
    def transfer(self, name: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
        if not self._console.is_interactive:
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
        self.say("warning: ", "yellow", text)

    def tool_output(self, line: str) -> None:
        if self._verbose:
            self.say("", "", redact(line))
