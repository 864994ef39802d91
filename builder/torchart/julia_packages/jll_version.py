"""The version of a JLL: X.Y.Z from libtorch's release, and a build number +N."""

import re
from dataclasses import dataclass

from packaging.version import Version

from torchart.core.errors import InputError

_VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:\+(\d{1,9}))?", re.ASCII)


@dataclass(frozen=True)
class JllVersion:
    """A JLL's version. `line` is the X.Y.Z. `build` is None where the user has not given one."""

    line: str
    build: int | None = None

    @classmethod
    def read(cls, text: object) -> "JllVersion | None":
        match = _VERSION.fullmatch(str(text).strip())
        if match is None:
            return None
        line = ".".join(str(int(number)) for number in match.groups()[:3])
        return cls(line, int(match[4]) if match[4] else None)

    @classmethod
    def parse(cls, text: str) -> "JllVersion":
        if version := cls.read(text):
            return version
        raise InputError(
            f"--jll-version {text!r} is not a version.",
            "Write it like 0.2.21300 or 2.13.0+1, or give auto for the usual one.",
        )

    def __str__(self) -> str:
        return f"{self.line}+{self.build or 0}"


@dataclass(frozen=True)
class Choice:
    """The version that a package is to have.

    `kept` is the line that later runs are to stay on, where the user has chosen one.
    """

    version: JllVersion
    kept: str | None
    warnings: tuple[str, ...]


def usual_line(artifact: str, release: str) -> str:
    """Return a package's usual X.Y.Z. Torch_jll has libtorch's release.

    TorchCAPI_jll has 0.2.P, as Torch.jl asks for 0.2.
    """
    if artifact != "TorchCAPI":
        return release
    version = Version(release)
    return f"0.2.{10000 * version.major + 100 * version.minor + version.micro}"


def choose_version(
    artifact: str,
    release: str,
    asked: str | None,
    current: JllVersion | None,
    kept: str | None,
    spent: JllVersion | None,
) -> Choice:
    """Work out a package's next version from the one that it has, and from what the user asks.

    `spent` is a version that was released with other content.
    """
    usual, warnings = usual_line(artifact, release), []
    if asked is not None:
        wanted = JllVersion(usual) if asked.strip().lower() == "auto" else JllVersion.parse(asked)
        kept = None if wanted.line == usual else wanted.line
    elif kept is None and usual != release and current and not current.line.startswith("0."):
        # Going down to 0.2 would hide the update from those who depend on the package.
        wanted = JllVersion(release)
        warnings.append(
            f"{artifact}_jll keeps libtorch's release as its version, but Torch.jl asks for 0.2. "
            f"To change to that, give --jll-version {usual}."
        )
    else:
        wanted = JllVersion(kept or usual)
    lowest = max(
        (version.build or 0) + step if version and version.line == wanted.line else 0
        for version, step in ((current, 0), (spent, 1))
    )
    if wanted.build is not None and wanted.build < lowest:
        raise InputError(
            f"{artifact}_jll is at {current} already, and +N never goes down or stays on a change.",
            f"Give --jll-version {wanted.line}+{lowest} or higher, or leave the +N out.",
        )
    return Choice(JllVersion(wanted.line, wanted.build or lowest), kept, tuple(warnings))
