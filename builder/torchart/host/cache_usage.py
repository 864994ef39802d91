"""Measuring and cleaning the cache."""

from dataclasses import dataclass

from torchart.core.files import size_below
from torchart.host.cache import Cache

_PARTS = {
    "blobs": "downloads",
    "partial": "downloads to resume",
    "unpacked": "unpacked archives",
    "compilers": "pinned compilers",
    "builds": "finished builds",
    "logs": "logs of failed builds",
    "work": "running or abandoned builds",
}


@dataclass(frozen=True)
class Part:
    name: str
    holds: str
    entries: int
    size: int


def usage(cache: Cache) -> list[Part]:
    folders = {name: cache.folder(name) for name in _PARTS}
    return [
        Part(name, _PARTS[name], len(list(folder.glob("[!.]*"))), size_below(folder))
        for name, folder in folders.items()
    ]


def clean(cache: Cache, keep_downloads: bool) -> None:
    """Clean all that no running process uses. Abandoned work goes whenever a workspace is made."""
    kept = {"work", "blobs", "partial", "compilers"} if keep_downloads else {"work"}
    folders = [cache.folder(name) for name in _PARTS if name not in kept]
    cache.remove_unheld([entry for folder in folders for entry in folder.iterdir()])
