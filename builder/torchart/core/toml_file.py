"""TOML files as people save them: with or without a BOM, with either line ending."""

import re
from dataclasses import dataclass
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
            content = path.read_bytes().decode() if path.exists() else ""
            text = content.removeprefix(_BOM)
            return cls(text, tomlkit.parse(text).unwrap(), content != text)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text, as TOML must be.", remedy) from error
        except TOMLKitError as error:
            raise InputError(f"{path} is not valid TOML: {error}", remedy) from error

    def encode(self, text: str) -> bytes:
        """Return a new text for the file, saved the way the old one was."""
        if "\r\n" in self.text:
            text = re.sub(r"(?<!\r)\n", "\r\n", text)
        return (_BOM + text if self.has_bom else text).encode()
