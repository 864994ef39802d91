"""TOML files as people save them: with or without a BOM, with either line ending."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from torchart.core.errors import InputError

_BOM = "\ufeff"


@dataclass(frozen=True)
class TomlFile:
    text: str
    data: dict[str, Any]
    has_bom: bool

    @classmethod
    def read(cls, path: Path, remedy: str) -> "TomlFile":
        """Read a TOML file. A file that does not exist is an empty one."""
        try:
            # Strictly, as Julia reads only UTF-8, and a replaced byte would be written back.
            content = path.read_bytes().decode() if path.exists() else ""
            text = content.removeprefix(_BOM)
            return cls(text, tomlkit.parse(text).unwrap(), content != text)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text, as TOML must be.", remedy) from error
        except TOMLKitError as error:
            raise InputError(f"{path} is not valid TOML: {error}", remedy) from error

    def encode(self, text: str) -> bytes:
        """Return a new text for the file. Old lines keep their endings; new ones get the usual."""
        if "\r\n" in self.text:
            old, new = (re.findall(r".*\n|.+", each) for each in (self.text, text))
            usual = "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"
            lines = [re.sub(r"\r?\n", usual, line) for line in new]
            plain = [re.sub(r"\r?\n", usual, line) for line in old]
            if plain != old:
                for i, j, size in SequenceMatcher(None, plain, lines).get_matching_blocks():
                    lines[j : j + size] = old[i : i + size]
            text = "".join(lines)
        return (_BOM + text if self.has_bom else text).encode()
