"""Following needed lists: which libraries a library brings with it."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from torchart.binary.formats import read_linkage
from torchart.binary.provided import is_system_library


@dataclass(frozen=True)
class Closure:
    """`libraries` is in load order: each comes after those it needs."""

    libraries: Mapping[str, Path]
    missing: tuple[str, ...]
    needed_by: Mapping[str, str]

    def chain(self, name: str) -> str:
        """Who brings a library in, as `a -> b -> name`."""
        return f"{self.chain(self.needed_by[name])} -> {name}" if name in self.needed_by else name


def closure_of(
    roots: Iterable[str],
    find: Callable[[str, Path | None], Path | None],
    opened_by: Callable[[str, Path], Iterable[str]] = lambda name, path: (),
) -> Closure:
    """`find` gets a name and the library that needs it. `opened_by` adds what is not linked."""
    libraries: dict[str, Path] = {}
    missing: list[str] = []
    needed_by: dict[str, str] = {}
    visited: set[str] = set()
    waiting: deque[tuple[str, str | None, Path | None]] = deque((r, None, None) for r in roots)

    def visit(name: str, user: str | None, user_path: Path | None) -> None:
        if name in visited or is_system_library(name):
            return
        visited.add(name)
        if user is not None:
            needed_by[name] = user
        path = find(name, user_path)
        if path is None:
            missing.append(name)
            return
        for needed in read_linkage(path).needed:
            visit(needed, name, path)
        libraries[name] = path
        waiting.extend((opened, name, path) for opened in opened_by(name, path))

    while waiting:
        visit(*waiting.popleft())
    return Closure(libraries, tuple(missing), needed_by)
