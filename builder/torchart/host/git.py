"""The little of git that publishing and registering need."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from torchart.core.errors import InputError, ToolchainError
from torchart.core.urls import redact

_IDENTITY = ("-c", "user.name=torchart", "-c", "user.email=torchart@localhost")


@dataclass(frozen=True)
class Git:
    """git, run in `folder`, which may lie anywhere in a repository."""

    folder: Path
    index: Path | None = None

    def ask(self, *arguments: str) -> str | None:
        """Return what git prints, or None if it fails."""
        done = self._run(arguments)
        return done.stdout.rstrip("\n") if done.returncode == 0 else None

    def do(self, *arguments: str) -> str:
        done = self._run(arguments)
        if done.returncode != 0:
            raise ToolchainError(
                redact(f"git failed in {self.folder}:\n{(done.stderr or done.stdout).strip()}"),
                "Put that right, and run the command again.",
            )
        return done.stdout.rstrip("\n")

    def require_repository(self) -> None:
        if not self.folder.is_dir():
            raise InputError(f"There is no folder {self.folder}.", "Check the path.")
        if self.ask("rev-parse", "--git-dir") is None:
            raise InputError(
                f"{self.folder} is not in a git repository.", "Run `git init` there, and commit."
            )

    @property
    def is_top(self) -> bool:
        return self.folder.is_dir() and self.ask("rev-parse", "--show-prefix") == ""

    @property
    def remote(self) -> str | None:
        """The name of the remote: the branch's own, else origin, else the only one."""
        names = (self.ask("remote") or "").split()
        branch = self.ask("symbolic-ref", "--short", "HEAD")
        own = self.ask("config", f"branch.{branch}.remote")
        only = names[0] if len(names) == 1 else None
        return next((name for name in (own, "origin") if name in names), only)

    @property
    def remote_url(self) -> str | None:
        """The remote's address as others can use it, with no credentials."""
        url = self.remote and self.ask("config", f"remote.{self.remote}.url")
        return public_address(url, Path(self.do("rev-parse", "--show-toplevel"))) if url else None

    def is_ignored(self, path: Path) -> bool:
        return self.ask("--no-literal-pathspecs", "check-ignore", "--quiet", str(path)) is not None

    def commit(self, names: Sequence[str], message: str) -> bool:
        """Commit these files as they now are, and no others. Returns whether any had changed.

        The commit has an index of its own, so the user's is as it was if that fails.
        """
        listed = self.do("ls-files", "-z", "--", *names).split("\0")
        known = [name for name in names if name in listed or (self.folder / name).exists()]
        with TemporaryDirectory() as scratch:
            own = replace(self, index=Path(scratch, "index"))
            own.do("read-tree", "HEAD" if self.has_commit else "--empty")
            own.do("update-index", "--add", "--remove", "--", *known)
            has_changed = bool(own.do("diff", "--cached", "--name-only"))
            if has_changed:
                identity = () if self.ask("var", "GIT_COMMITTER_IDENT") else _IDENTITY
                own.do(*identity, "commit", "--quiet", "--message", message)
        # The commit stands, whatever becomes of this. The next one makes up for it.
        self.ask("reset", "--quiet", "--", *known)
        return has_changed

    @property
    def has_commit(self) -> bool:
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD") is not None

    def committed(self, name: str) -> str | None:
        """Return a file's text at HEAD, with plain line ends, if it is there."""
        done = self._run(("show", f"HEAD:./{name}"))
        return done.stdout.removeprefix("\ufeff") if done.returncode == 0 else None

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        command = ["git", "--literal-pathspecs", "-C", str(self.folder), *arguments]
        # A hook that runs torchart would otherwise point git at the hook's own repository.
        inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        environment = {name: value for name, value in os.environ.items() if name not in inherited}
        environment |= {"GIT_INDEX_FILE": str(self.index)} if self.index else {}
        try:
            return subprocess.run(
                command, env=environment, capture_output=True, encoding="utf-8", errors="replace"
            )
        except FileNotFoundError as error:
            raise ToolchainError("There is no git.", "Install it.") from error


def public_address(address: str, relative_to: Path) -> str:
    """Drop the credentials of an HTTP address, and make a path absolute."""
    if re.match(r"https?://", address, re.IGNORECASE):
        return redact(address)
    return str((relative_to / address).resolve()) if is_path(address) else address


def is_path(address: str) -> bool:
    return not re.match(r"[^/\\]{2,}:", address)
