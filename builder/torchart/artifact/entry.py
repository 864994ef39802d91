"""The entries of an Artifacts.toml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torchart.core.triple import Triple

ENDINGS = {"gzip": ".tar.gz", "xz": ".tar.xz"}


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str


@dataclass(frozen=True)
class Entry:
    name: str
    triple: Triple
    tree_hash: str
    downloads: tuple[Download, ...]
    # None leaves an entry in a file as it is, and makes a new one lazy.
    lazy: bool | None = field(default=None, compare=False)

    @property
    def release(self) -> str | None:
        """The release of libtorch, going by the tarball's name."""
        found = (re.search(r"\.v(\d+\.\d+\.\d+)\.[^/]+$", item.url) for item in self.downloads)
        return next((match[1] for match in found if match), None)

    @classmethod
    def from_table(cls, name: str, table: Mapping[str, Any]) -> "Entry":
        """Read an entry from its table.

        As in Julia, every other key with a string for its value is a platform tag.
        """
        tags = {k: v for k, v in table.items() if isinstance(v, str) and k != "git-tree-sha1"}
        if missing := [key for key in ("os", "arch") if key not in tags]:
            raise ValueError(f"a [[{name}]] entry has no {missing[0]}")
        stanzas = table.get("download", [])
        if not isinstance(stanzas, list) or not all(isinstance(s, dict) for s in stanzas):
            raise ValueError(f"a [[{name}]] entry's download is not written [[{name}.download]]")
        downloads = (
            Download(str(stanza.get("url", "")), str(stanza.get("sha256", "")).lower())
            for stanza in stanzas
        )
        tree_hash = str(table.get("git-tree-sha1", "")).lower()
        return cls(name, Triple.from_tags(tags), tree_hash, tuple(downloads))


def tarball_stem(artifact: str, release: object, triple: Triple) -> str:
    """Return a tarball's name, less the ending that its compression gives it."""
    return f"{artifact}.v{release}.{triple}"
