"""Reading an Artifacts.toml, and changing one entry of it."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from torchart.artifact.entry import Download, Entry
from torchart.artifact.toml_sections import Section, join_sections, split_sections
from torchart.core.errors import InputError
from torchart.core.toml_file import TomlFile
from torchart.core.triple import Triple

_MEND = "Mend it, or move it away. torchart has not changed it."


def default_path() -> Path:
    """Return the Artifacts.toml of the current folder.

    Julia prefers JuliaArtifacts.toml where there is one.
    """
    preferred = Path("JuliaArtifacts.toml")
    return preferred if preferred.exists() else Path("Artifacts.toml")


@dataclass(frozen=True)
class ArtifactsToml:
    path: Path
    text: str
    data: dict[str, Any]
    original: TomlFile

    @classmethod
    def read(cls, path: Path) -> "ArtifactsToml":
        """Read the file. A file that does not exist is an empty one."""
        file = TomlFile.read(path, _MEND)
        return cls(path, file.text, file.data, file)

    @classmethod
    def read_existing(cls, path: Path) -> "ArtifactsToml":
        if not path.is_file():
            raise InputError(f"There is no file {path}.", "`torchart build` writes one.")
        return cls.read(path)

    def entries(self, name: str) -> list[Entry]:
        tables = self.data.get(name, [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise InputError(
                f"{self.path} has a single [{name}] for all platforms, "
                f"where torchart needs one [[{name}]] per platform.",
                f"Remove it, or write it as [[{name}]] with an os and an arch.",
            )
        try:
            return [Entry.from_table(name, table) for table in tables]
        except ValueError as error:
            raise InputError(f"In {self.path}, {error}.", _MEND) from error

    def with_entries(self, entries: Iterable[Entry]) -> "ArtifactsToml":
        """Return the file with each entry in place of the one for its platform, or added to it."""
        by_name: dict[str, dict[Triple, Entry]] = {}
        for entry in entries:
            by_name.setdefault(entry.name, {})[entry.triple] = entry
        sections = split_sections(self.text)
        placed = {name: self._places(name, own.values()) for name, own in by_name.items()}
        for name, places in placed.items():
            if name in sections[0].values():
                _bind_inline(sections[0], name, places)
                continue
            present = _sections_of(sections, name)
            for position, entry in places.items():
                if position < len(present):
                    _replace(present[position], entry)
            _add(sections, name, [entry for at, entry in places.items() if at >= len(present)])
        text = join_sections(sections)
        return replace(self, text=text, data=self._confirm(text, placed))

    def without_entry(self, entry: Entry) -> "ArtifactsToml":
        sections = split_sections(self.text)
        if entry.name in sections[0].values():
            raise self._cannot_edit(entry.name)
        for section in _sections_of(sections, entry.name)[self.entries(entry.name).index(entry)]:
            section.remove()
        text = join_sections(sections)
        return replace(self, text=text, data=tomlkit.parse(text).unwrap())

    def encode(self) -> bytes:
        return self.original.encode(self.text)

    def _places(self, name: str, entries: Iterable[Entry]) -> dict[int, Entry]:
        """Return the entries by the positions that they are to have among those of their name."""
        present: dict[Triple, list[int]] = {}
        for position, other in enumerate(self.entries(name)):
            present.setdefault(other.triple, []).append(position)
        places, free = {}, count(len(self.data.get(name, [])))
        for entry in entries:
            position, *twins = present.get(entry.triple) or [next(free)]
            if twins:
                raise InputError(f"{self.path} binds {name} twice for {entry.triple}.", _MEND)
            places[position] = entry
        return places

    def _confirm(self, text: str, placed: Mapping[str, Mapping[int, Entry]]) -> dict[str, Any]:
        """Refuse an edit that, read back, is not exactly the one that was meant."""

        def all_else(data: dict[str, Any]) -> dict[str, Any]:
            return data | {
                name: [table for at, table in enumerate(data.get(name, [])) if at not in places]
                for name, places in placed.items()
            }

        def essence(entry: Entry) -> object:
            return entry.tree_hash, entry.downloads[:1]

        try:
            after = tomlkit.parse(text).unwrap()
            as_meant = all(
                essence(Entry.from_table(name, after[name][position])) == essence(entry)
                for name, places in placed.items()
                for position, entry in places.items()
            )
        except (TOMLKitError, LookupError, ValueError):
            as_meant = False
        if not as_meant or all_else(after) != all_else(self.data):
            raise self._cannot_edit(min(placed))
        return after

    def _cannot_edit(self, name: str) -> InputError:
        return InputError(
            f"The way {self.path} writes {name} is one that torchart cannot edit safely.",
            f"Write its entries as [[{name}]] tables. torchart has not changed the file.",
        )


def _sections_of(sections: list[Section], name: str) -> list[list[Section]]:
    """Return, for each entry, its own section and those of its download stanzas."""
    entries: list[list[Section]] = []
    for section in sections:
        if section.key == (name,):
            entries.append([section])
        elif section.key == (name, "download") and entries:
            entries[-1].append(section)
    return entries


def _own_values(entry: Entry) -> dict[str, Any]:
    return {"git-tree-sha1": entry.tree_hash, "lazy": entry.lazy is not False}


def _stanza_values(download: Download) -> dict[str, Any]:
    return {"sha256": download.sha256, "url": download.url}


def _stanza_text(name: str, downloads: Iterable[Download]) -> str:
    """Return download stanzas, laid out as Julia's Pkg writes them."""
    stanzas = (
        f"\n[[{name}.download]]\n{tomlkit.dumps(_stanza_values(item))}" for item in downloads
    )
    return textwrap.indent("".join(stanzas), "    ")


def _entry_text(entry: Entry) -> str:
    values = dict(sorted((entry.triple.tags | _own_values(entry)).items()))
    return f"[[{entry.name}]]\n{tomlkit.dumps(values)}{_stanza_text(entry.name, entry.downloads)}"


def _add(sections: list[Section], name: str, entries: Sequence[Entry]) -> None:
    if not (text := "\n".join(map(_entry_text, entries))):
        return
    if siblings := [section for section in sections if section.key[:1] == (name,)]:
        siblings[-1].trailer = f"\n{text}{siblings[-1].trailer}"
    else:
        before = join_sections(sections)
        is_spaced = not before.strip() or before.replace("\r", "").endswith("\n\n")
        sections[-1].trailer += text if is_spaced else f"\n{text}"


def _replace(sections: list[Section], entry: Entry) -> None:
    own, *stanzas = sections
    download = entry.downloads[0]
    keeps_laziness = {"lazy": own.values().get("lazy", True)} if entry.lazy is None else {}
    own.set(_own_values(entry) | keeps_laziness)
    if "download" in own.values():
        own.set({"download": _inline([_stanza_values(download)])})
    elif not stanzas:
        own.body += _stanza_text(entry.name, [download])
    # A further stanza is a mirror: right as long as the tarball is the same, and wrong after.
    for position, stanza in enumerate(stanzas):
        is_same_file = str(stanza.values().get("sha256")).lower() == download.sha256
        if position == 0:
            stanza.set(_stanza_values(download))
            if not is_same_file:
                stanza.body = re.sub(r"(?m)^[ \t]*size\s*=.*\n", "", stanza.body)
        elif not is_same_file:
            stanza.remove()
    present = {
        stanza.values().get("url") for stanza in stanzas if stanza.body.lstrip().startswith("[")
    }
    mirrors = [item for item in entry.downloads[1:] if item.url not in present]
    sections[-1].body += _stanza_text(entry.name, mirrors)


def _bind_inline(top: Section, name: str, places: Mapping[int, Entry]) -> None:
    document: Any = tomlkit.parse(top.body)
    for position, entry in places.items():
        stanzas = {"download": [_stanza_values(entry.downloads[0])]}
        table = _inline(entry.triple.tags | _own_values(entry) | stanzas)
        if position < len(document[name]):
            document[name][position] = table
        else:
            document[name].append(table)
    top.body = tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({name: _inline(item) for name, item in value.items()})
        return table
    return value
