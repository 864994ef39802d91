"""torchart.lock, which pins each source's URL and checksum the first time that it is used."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from torchart.core.errors import ChecksumError, InputError
from torchart.core.files import expand_home, hidden_sibling, require_writable, write_atomically
from torchart.core.toml_file import TomlFile
from torchart.core.urls import local_path, redact

LOCK_FORMAT = 1
_HEADER = "# Written by torchart. Commit it; `torchart build --update-lock` pins anew.\n"


@dataclass(frozen=True)
class Pin:
    """A wheel that pip found has no URL."""

    file: str
    sha256: str
    url: str | None = None

    @property
    def is_wheel(self) -> bool:
        return self.file.endswith(".whl")


@dataclass(frozen=True)
class LockFile:
    """A torchart.lock.

    With no `path`, nothing is pinned. With `update`, what is fetched replaces its pin.
    """

    path: Path | None = None
    update: bool = False

    def get(self, key: str) -> Pin | None:
        if self.path is None or self.update:
            return None
        pinned = self._read(self.path).data.get("sources", {}).get(key)
        try:
            return pinned and Pin(str(pinned["file"]), pinned["sha256"].lower(), pinned.get("url"))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path} has no file or sha256 for {key}.", "Pin it anew with --update-lock."
            ) from error

    def key_of(self, location: str) -> str:
        """Return the key of a path or URL, which is the same from whichever folder it is named."""
        file = local_path(location)
        if file is None or self.path is None:
            return redact(location)
        folder, file = (Path(os.path.abspath(each)) for each in (self.path.parent, file))  # noqa: PTH100
        pinned = self._read(self.path).data.get("sources", {})
        is_near = file.is_relative_to(folder) or not expand_home(location).is_absolute()
        own = Path(
            os.path.relpath(file, folder) if is_near and file.drive == folder.drive else file
        )
        # torchart 0.1.0 took a path as it was given, so the file may have a pin under another key.
        others = (key for key in pinned if _names_file(key, file, folder))
        return own.as_posix() if own.as_posix() in pinned else next(others, own.as_posix())

    def allows(self, key: str, found: Pin) -> bool:
        """Tell whether something that was fetched earlier may be used with no new fetch."""
        pinned = self.get(key)
        return not self.update and (pinned is None or pinned.sha256 == found.sha256)

    def settle(self, key: str, found: Pin) -> None:
        """Pin what was found, or refuse it if something else is pinned."""
        if self.path is None or self._is_pinned(key, found):
            return
        path = self.path.resolve()
        require_writable(path, "--config", is_folder=False)
        with FileLock(hidden_sibling(path, "lock")):
            # Another process may have pinned it meanwhile.
            if self._is_pinned(key, found):
                return
            file = self._read(path)
            document: Any = tomlkit.parse(file.text or f"{_HEADER}format = {LOCK_FORMAT}\n")
            sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
            values = {name: value for name, value in asdict(found).items() if value}
            if sources.get(key) != values:
                sources[key] = values
                write_atomically(path, file.encode(tomlkit.dumps(document)))

    def mismatch(self, key: str, file: str, sha256: str) -> ChecksumError:
        pinned = self.get(key)
        return ChecksumError(
            f"{key} is not the file that {self.path} pins.\n"
            f"  pinned: {pinned and pinned.sha256}  {pinned and pinned.file}\n"
            f"  found:  {sha256}  {file}",
            "If you trust the new file, pin it with --update-lock.",
            sha256,
        )

    def _is_pinned(self, key: str, found: Pin) -> bool:
        pinned = self.get(key)
        if pinned and pinned.sha256 != found.sha256:
            raise self.mismatch(key, found.file, found.sha256)
        return pinned is not None

    @staticmethod
    def _read(path: Path) -> TomlFile:
        file = TomlFile.read(path, "Mend it, or delete it to pin every source anew.")
        if file.data and file.data.get("format") != LOCK_FORMAT:
            raise InputError(
                f"{path} has the format {file.data.get('format')!r}, not {LOCK_FORMAT}.",
                "It may be from a newer torchart: upgrade.",
            )
        if not isinstance(file.data.get("sources", {}), dict):
            raise InputError(f"In {path}, sources is not a table.", "Mend it, or delete it.")
        return file


def _names_file(key: str, file: Path, folder: Path) -> bool:
    """Tell whether a key is a path to `file`, from the lock's folder or from where torchart ran."""
    path = local_path(key)
    if path is None:
        return False
    starts = [folder]
    if not (folder / path).exists():
        above = (each for each in folder.parents if (each / path).is_relative_to(folder))
        starts += [Path.cwd(), *above]
    return any(os.path.realpath(start / path) == os.path.realpath(file) for start in starts)
