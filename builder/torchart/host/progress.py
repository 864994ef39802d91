"""How the steps tell of their work without printing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], None]


class Progress:
    """Ignores everything. The command line passes a subclass that shows it."""

    def step(self, title: str) -> AbstractContextManager[None]:
        return nullcontext()

    def transfer(self, name: str, total: int | None, done: int) -> AbstractContextManager[Advance]:
        """Gives a function to call with the size of each piece that arrives."""
        return nullcontext(lambda size: None)

    def notice(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def tool_output(self, line: str) -> None:
        pass


class KeptWarnings(Progress):
    """Passes everything on, and keeps the warnings for when the result is taken from the cache."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown
        self.warnings: list[str] = []

    def step(self, title: str) -> AbstractContextManager[None]:
        return self._shown.step(title)

    def transfer(self, name: str, total: int | None, done: int) -> AbstractContextManager[Advance]:
        return self._shown.transfer(name, total, done)

    def notice(self, text: str) -> None:
        self._shown.notice(text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self._shown.warn(text)

    def tool_output(self, line: str) -> None:
        self._shown.tool_output(line)
