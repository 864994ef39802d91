"""The compilers that torchart fetches into its cache: GCC for Linux, and zig for macOS."""

import hashlib
import json
import os
import shutil
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from torchart.archives.filetree import ZipArchive
from torchart.core.errors import DownloadError, ToolchainError
from torchart.core.files import UnpackingFolder, require_space
from torchart.core.resources import load_yaml
from torchart.core.sizes import megabytes
from torchart.core.triple import Triple
from torchart.core.urls import redact
from torchart.host.context import Context
from torchart.host.pip import WheelQuery, fetch_wheel
from torchart.host.process import run

PINNED = "pinned"

_COMPLETE = ".complete"
_ROOM = 10**9


@cache
def _pins() -> Any:
    return load_yaml(Path(__file__).with_name("pinned.yaml"))


def _host() -> str:
    return f"{Triple.host().arch} {Triple.host().os}"


@dataclass(frozen=True)
class PinnedCompiler(ABC):
    """A compiler for `target` that is the same on every machine of this one's kind."""

    target: Triple
    key: ClassVar[str]

    def __str__(self) -> str:
        return str(_pins()[self.key]["name"])

    @property
    def download_size(self) -> str:
        return megabytes(sum(size for _, size, _ in self._files()))

    def is_fetched(self, context: Context) -> bool:
        return (self._folder(context) / _COMPLETE).exists()

    def command(self, context: Context, reason: str = "") -> tuple[str, ...]:
        """Return how to run it. If it has to be fetched first, the user is told the `reason`."""
        folder = self._folder(context)
        with context.cache.lock(f"compiler {folder.name}"):
            if not self.is_fetched(context):
                self._fetch(folder, context, reason)
        return self._command_in(folder)

    @abstractmethod
    def _files(self) -> list[Any]: ...

    @abstractmethod
    def _install(self, folder: Path, context: Context) -> None: ...

    @abstractmethod
    def _command_in(self, folder: Path) -> tuple[str, ...]: ...

    def _folder(self, context: Context) -> Path:
        digest = hashlib.sha256(json.dumps(self._files()).encode()).hexdigest()
        return context.cache.hold(context.cache.folder("compilers") / f"{self.key}-{digest[:16]}")

    def _fetch(self, folder: Path, context: Context, reason: str) -> None:
        if context.offline:
            raise ToolchainError(
                f"{self} is not in the cache, and --offline forbids downloading it.",
                "Run the command once without --offline.",
            )
        context.progress.notice(
            f"{reason} torchart fetches {self} into its cache, "
            f"which is a download of {self.download_size}.".lstrip()
        )
        shutil.rmtree(folder, ignore_errors=True)
        require_space(folder.parent, _ROOM, str(self))
        with context.progress.step(f"Fetch {self}"):
            self._install(folder, context)
        (folder / _COMPLETE).touch()


class PinnedGcc(PinnedCompiler):
    key = "gcc"

    @classmethod
    def of(cls, target: Triple) -> "PinnedGcc | None":
        is_there = target.matches(Triple.host()) and _host() in _pins()["gcc"]["packages"]
        return cls(target) if is_there else None

    def _files(self) -> list[Any]:
        return [*_pins()["gcc"]["packages"][_host()], _pins()["rattler"]["wheels"][_host()]]

    def _install(self, folder: Path, context: Context) -> None:
        channel = os.environ.get("TORCHART_CONDA_CHANNEL", "").strip() or "conda-forge"
        with context.cache.workspace() as work:
            _unpack_wheel("rattler", work / "site", context)
            command = [sys.executable, "-m", "torchart.platforms.conda_install", work / "site"]
            packages = json.dumps(_pins()["gcc"]["packages"][_host()])
            outcome = run(
                [*map(str, command), channel, packages, folder, work], context, quiet=True
            )
        if outcome.status != 0:
            cause = outcome.output.partition("InstallerError: ")[2].strip() or outcome.tail(1)
            raise DownloadError(
                f"{self} could not be fetched from {redact(channel)}:\n{redact(cause)}",
                "Try again, set TORCHART_CONDA_CHANNEL to a mirror of conda-forge, "
                "or name a compiler in CXX.",
            )
        # It would put this folder into the run path of all that is linked.
        for specs in folder.glob("lib/gcc/*/*/specs"):
            specs.unlink()

    def _command_in(self, folder: Path) -> tuple[str, ...]:
        return (str(folder / f"bin/{self.target.arch}-conda-linux-gnu-g++"),)


class PinnedZig(PinnedCompiler):
    key = "zig"

    @classmethod
    def of(cls, target: Triple) -> "PinnedZig | None":
        return cls(target) if _host() in _pins()["zig"]["wheels"] else None

    def _files(self) -> list[Any]:
        return [_pins()["zig"]["wheels"][_host()]]

    def _install(self, folder: Path, context: Context) -> None:
        _unpack_wheel("zig", folder, context)
        (folder / "ziglang/zig").chmod(0o755)

    def _command_in(self, folder: Path) -> tuple[str, ...]:
        return (str(folder / "ziglang/zig"), "c++", f"--target={self.target.arch}-macos")


def _unpack_wheel(key: str, folder: Path, context: Context) -> None:
    tag, _, sha256 = _pins()[key]["wheels"][_host()]
    query = WheelQuery((_pins()[key]["requirement"],), (tag,), ("3.10",))
    wheel = fetch_wheel(query, context, sha256)
    usual = context.cache.unpacking_folder(wheel)
    archive = ZipArchive(wheel.path, UnpackingFolder(folder, usual.lock, usual.checksum_note))
    archive.provide(archive.names)
