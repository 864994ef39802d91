"""Which libraries a library brings with it, in load order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from torchart.binary.library import read_linkage
from torchart.binary.system import is_system_library

Node = TypeVar("Node")


@dataclass(frozen=True)
class DependencyGraph(Generic[Node]):
    """Some libraries and all that they bring in, other than the system's, by the names needed."""

    # In load order: each comes after those that it needs.
    libraries: Mapping[str, Node]
    missing: tuple[str, ...]
    # The shortest way to each name, as `a -> b -> name`, nearest first.
    chains: Mapping[str, str]


def walk(
    roots: Iterable[str],
    find: Callable[[str, Node | None], Node | None],
    needs: Callable[[Node], Iterable[str]],
    opened_by: Callable[[str, Node], Iterable[str]] = lambda name, library: (),
) -> DependencyGraph[Node]:
    """Follow needed lists. `find` gets a name and its user; `opened_by` adds what is not linked."""
    starts = list(roots)
    libraries: dict[str, Node] = {}
    missing: list[str] = []
    edges: dict[str, list[str]] = {}
    waiting: deque[tuple[str, Node | None]] = deque((root, None) for root in starts)
    # Not recursive, as an audited file decides how deep it goes.
    unfinished: list[tuple[str, Node, Iterator[str]]] = []

    def enter(name: str, user: Node | None) -> None:
        if name in edges or (user is not None and is_system_library(name)):
            return
        library = find(name, user)
        edges[name] = [] if library is None else list(needs(library))
        if library is None:
            missing.append(name)
        else:
            unfinished.append((name, library, iter(edges[name])))

    while waiting:
        enter(*waiting.popleft())
        while unfinished:
            name, library, rest = unfinished[-1]
            if (needed := next(rest, None)) is not None:
                enter(needed, library)
                continue
            libraries[name] = unfinished.pop()[1]
            opened = list(opened_by(name, library))
            edges[name] += opened
            waiting.extend((each, library) for each in opened)
    return DependencyGraph(libraries, tuple(missing), _shortest_chains(starts, edges))


def walk_files(
    roots: Iterable[str],
    find: Callable[[str, Path | None], Path | None],
    opened_by: Callable[[str, Path], Iterable[str]] = lambda name, path: (),
) -> DependencyGraph[Path]:
    return walk(roots, find, lambda path: read_linkage(path).needed, opened_by)


def _shortest_chains(roots: list[str], edges: Mapping[str, list[str]]) -> dict[str, str]:
    chains, waiting = {root: root for root in roots}, deque(roots)
    while waiting:
        user = waiting.popleft()
        for name in edges[user]:
            if name in edges and name not in chains:
                chains[name] = f"{chains[user]} -> {name}"
                waiting.append(name)
    return chains
