"""The little of git that publishing and registering need."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.core.errors import InputError, ToolchainError
from torchart.core.urls import redact

_IDENTITY = ("-c", "user.name=torchart", "-c", "user.email=torchart@localhost")


@dataclass(frozen=True)
class Git:
    """git, run in `folder`, which may lie anywhere in a repository."""

    folder: Path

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
        """Commit these files as they now are, and no others. Returns whether any had changed."""
        listed = self.do("ls-files", "-z", "--", *names).split("\0")
        known = [name for name in names if name in listed or (self.folder / name).exists()]
        self.do("add", "--all", "--force", "--", *known)
        if not self.do("diff", "--cached", "--name-only", "--", *known):
            return False
        identity = () if self.ask("var", "GIT_COMMITTER_IDENT") else _IDENTITY
        self.do(*identity, "commit", "--quiet", "--message", message, "--", *known)
        return True

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        command = ["git", "--literal-pathspecs", "-C", str(self.folder), *arguments]
        # A hook that runs torchart would otherwise point git at the hook's own repository.
        inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        environment = {name: value for name, value in os.environ.items() if name not in inherited}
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
    is_path = not re.match(r"[^/\\]{2,}:", address)
    return str((relative_to / address).resolve()) if is_path else address
