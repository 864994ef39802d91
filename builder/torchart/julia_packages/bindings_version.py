"""The version of the bindings. General takes a +N only from Yggdrasil, and only single steps."""

from collections.abc import Mapping
from pathlib import Path

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.files import as_text
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll_version import JllVersion

_FIRST = "0.1.0"


def next_version(
    folder: Path,
    files: Mapping[str, bytes],
    is_breaking: bool,
    current: JllVersion | None,
    asked: str | None,
    line_of_jll: str | None = None,
) -> str:
    """Step on from the released version if the files have changed since, or libtorch has."""
    if asked is not None:
        if (wanted := JllVersion.read(asked)) is None or wanted.build is not None:
            raise InputError(f"--package-version {asked!r} is not X.Y.Z.", "Write it like 1.0.0.")
        return wanted.line
    released = Released(folder)
    last = JllVersion.read(released.toml("Project.toml").get("version"))
    is_same = not is_breaking and all(
        released.text(name).split() == as_text(text).split() for name, text in files.items()
    )
    if line_of_jll and current and current.build is not None:
        # Until torchart 0.2.0 it had its JLL's version, on which its users' bounds now rest.
        numbers = [current.build] * (current.line == line_of_jll)
        numbers += [(last.build or 0) + (not is_same)] if last and last.line == line_of_jll else []
        return str(JllVersion(line_of_jll, max(numbers, default=0)))
    due = _FIRST if not last else last.line if is_same else _step(last.line, is_breaking)
    if current and (not last or current.line != last.line):
        return max(current.line, due, key=Version) if last and last.build is None else current.line
    return due


def _step(line: str, is_breaking: bool) -> str:
    """Another libtorch may have lost operators, which is a breaking change."""
    major, minor, patch = Version(line).release
    if not is_breaking:
        return f"{major}.{minor}.{patch + 1}"
    return f"{major + 1}.0.0" if major else f"0.{minor + 1}.0"
