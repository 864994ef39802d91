"""What git has of a package. Only a committed version can have been registered."""

import shutil
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from torchart.core.files import nearest_existing, read_text
from torchart.host.git import Git


class Released:
    """A package's files as they were last committed or, outside git, as they are."""

    def __init__(self, folder: Path) -> None:
        self._folder, git = folder, Git(nearest_existing(folder))
        is_known = shutil.which("git") and git.ask("rev-parse", "--git-dir")
        # Whoever has git ignore the package releases it in some other way.
        is_ignored = is_known and git.is_ignored(folder.absolute() / "Project.toml")
        self._git = Git(folder) if is_known and not is_ignored else None

    def text(self, name: str) -> str:
        """Return a file's text, which is empty if there is no such file."""
        if self._git:
            return self._git.committed(name) or ""
        return read_text(self._folder / name) if (self._folder / name).is_file() else ""

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomlkit.parse(self.text(name).rstrip()).unwrap()
        except TOMLKitError:
            return {}
