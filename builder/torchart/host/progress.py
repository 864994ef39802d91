"""How the steps tell of their work without printing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], None]


class Progress:
    """What the steps tell of their work. This class ignores it all; a subclass can show it."""

    def step(self, title: str) -> AbstractContextManager[None]:
        return nullcontext()

    def transfer(self, name: str, total: int | None, done: int) -> AbstractContextManager[Advance]:
        """Start a download, and give a function to call with the size of each piece."""
        return nullcontext(lambda size: None)

    def notice(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def tool_output(self, line: str) -> None:
        pass
