"""What no archive may do: name a place outside itself, or unpack to an absurd size."""

import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from torchart.core.errors import InputError
from torchart.core.sizes import megabytes

# Real archives reach 5 GB and 15,000 files, and unpack to five times their size.
MOST_FILES = 200_000
MOST_BYTES = 64 * 10**9
LARGEST_RATIO = 100
ALWAYS_ALLOWED = 100 * 10**6
_MOST_LINK_STEPS = 40


class ArchiveLimits:
    """Admits an archive's members one by one, by their headers, before any is unpacked."""

    def __init__(
        self, archive: Path, before_refusing_size: Callable[[], None] = lambda: None
    ) -> None:
        self._archive, self._before_refusing_size = archive, before_refusing_size
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._count = self._bytes = 0
        self._allowed = min(MOST_BYTES, max(ALWAYS_ALLOWED, LARGEST_RATIO * archive.stat().st_size))

    def count(self, size: int) -> None:
        self._count += 1
        self._bytes += max(size, 0)
        if self._count > MOST_FILES:
            raise self.refusal(f"it holds more than {MOST_FILES:,} files")
        if self._bytes > self._allowed:
            self._before_refusing_size()
            raise self.refusal(f"it unpacks to more than {megabytes(self._allowed)}")

    def admit(self, given: str, size: int) -> str:
        """Check a member's name and size, and return the name in its plain form."""
        self.count(size)
        parts = [part for part in given.split("/") if part not in ("", ".")]
        if re.match(r"/|[A-Za-z]:", given) or ".." in given.replace("\\", "/").split("/"):
            raise self.refusal(f"the name {given!r} leads out of the archive")
        if not parts or len(given) > 4096:
            raise self.refusal(f"{given[:80]!r} is no file name")
        name = "/".join(parts)
        if name in self._files or name in self._folders:
            raise self.refusal(f"it holds {given!r} twice")
        self._files.add(name)
        folder = name
        while (folder := folder.rpartition("/")[0]) and folder not in self._folders:
            if folder in self._files:
                raise self.refusal(f"{given!r} lies below a file or a link")
            self._folders.add(folder)
            self.count(0)
        return name

    def refusal(self, fault: str) -> InputError:
        return InputError(
            f"{self._archive} is refused: {fault}.", "Get the archive again, from its makers."
        )


def follow_links(name: str, links: Mapping[str, str]) -> str | None:
    """Return the name that a link comes to;

    None if it leaves the archive, and "" if it never ends.
    """
    waiting, reached, steps = name.split("/"), list[str](), 0
    while waiting:
        part = waiting.pop(0)
        if part == "..":
            if not reached:
                return None
            reached.pop()
        elif (target := links.get("/".join([*reached, part]))) is not None:
            if re.match(r"[/\\]|[A-Za-z]:", target):
                return None
            if (steps := steps + 1) > _MOST_LINK_STEPS:
                return ""
            waiting[:0] = target.split("/")
        elif part not in ("", "."):
            reached.append(part)
    return posixpath.join(*reached) if reached else "."
