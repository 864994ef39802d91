"""A TOML text cut before each table header.

tomlkit moves the parts of an array of tables together when other tables lie between them. Giving
it one section at a time leaves every byte of the others where it was.
"""

from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError


@dataclass
class Section:
    """One table of a TOML text, with its header.

    `trailer` is the blank lines and comments at the end, which speak of what follows.
    """

    key: tuple[str, ...]
    body: str
    trailer: str

    def set(self, values: dict[str, Any]) -> None:
        document = tomlkit.parse(self.body)
        table = _innermost(document, self.key)
        for name, value in values.items():
            if table.get(name) != value:
                table[name] = value
        self.body = tomlkit.dumps(document)

    def values(self) -> dict[str, Any]:
        return dict(_innermost(tomlkit.parse(self.body).unwrap(), self.key))

    def remove(self) -> None:
        """Remove the table, and leave its comments."""
        lines = self.body.splitlines(keepends=True)
        self.body = "".join(line for line in lines if line.lstrip().startswith("#"))
        if not self.body and not self.trailer.strip():
            self.trailer = ""


def split_sections(text: str) -> list[Section]:
    groups: list[tuple[tuple[str, ...], list[str]]] = [((), [])]
    for line in text.split("\n"):
        key = _header_key(line)
        # Inside a string or an array of several lines, what came before does not parse.
        if key and _parse("".join(groups[-1][1])) is not None:
            groups.append((key, []))
        groups[-1][1].append(line + "\n")
    if text.endswith("\n") or not text:
        groups[-1][1].pop()
    return [_section(key, lines) for key, lines in groups]


def join_sections(sections: list[Section]) -> str:
    return "".join(section.body + section.trailer for section in sections)


def _section(key: tuple[str, ...], lines: list[str]) -> Section:
    end = len(lines)
    while end and lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return Section(key, "".join(lines[:end]), "".join(lines[end:]))


def _parse(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError:
        return None


def _header_key(line: str) -> tuple[str, ...]:
    nested = _parse(line + "\n") if line.lstrip().startswith("[") else None
    key = []
    while nested:
        ((name, nested),) = nested.items()
        key.append(name)
        nested = nested[0] if isinstance(nested, list) else nested
    return tuple(key)


def _innermost(document: Any, key: tuple[str, ...]) -> Any:
    for name in key:
        document = document[name]
        document = document[0] if isinstance(document, list) else document
    return document
