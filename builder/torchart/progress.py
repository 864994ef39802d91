"""How the steps tell of their work without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Ignores everything. The command line passes a subclass that shows it."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        yield

    @contextmanager
    def transfer(self, name: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with the size of each piece that arrives."""
        yield lambda size: None

    def notice(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def tool_output(self, line: str) -> None:
        pass
