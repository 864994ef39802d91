"""The git repository of a registry: what may be one, reading it, and committing to it."""

import re
import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from torchart.core.changes import change, changing
from torchart.core.errors import InputError
from torchart.core.files import files_below, nearest_existing, read_text
from torchart.host.git import Git

INDEX = "Registry.toml"

_OTHER = "Choose another --registry."
# What a repository that was made for a registry may have in its first commit.
_STARTERS = re.compile(r"(?i)(readme|licen[cs]e)[^/]*|\.git.*")


class RegistryClone:
    """A registry's folder, which need not exist yet. `own_repos` may have it beside packages."""

    def __init__(self, folder: Path, own_repos: Collection[str]) -> None:
        self.folder, self._git = folder, Git(folder)
        self._is_repository = self._git.is_top
        if not self._is_repository:
            self._require_own_place()
        elif not self.text(INDEX):
            tracked = (self._git.ask("ls-tree", "-r", "--name-only", "HEAD") or "").splitlines()
            others = [name for name in tracked if not _STARTERS.fullmatch(name)]
            if others and self.remote not in own_repos:
                raise InputError(
                    f"{folder} is a repository with {others[0]} in it, and no registry.", _OTHER
                )

    @property
    def remote(self) -> str | None:
        return self._git.remote_url if self._is_repository else None

    def text(self, name: str) -> str:
        """Return a file as it is committed or, before there is a repository, as it is."""
        return (self._git.committed(name) or "") if self._is_repository else self.on_disk(name)

    def on_disk(self, name: str) -> str:
        return read_text(self.folder / name) if (self.folder / name).is_file() else ""

    def commit(self, files: Mapping[str, str], message: str) -> None:
        """Make one commit of exactly these files, or change nothing."""
        for name, text in files.items():
            # What a killed run has written is no edit of the user's.
            allowed = (self.text(name), text)
            staged = self._git.ask("show", f":./{name}") if self._is_repository else None
            is_staged = staged is not None and staged.strip() not in map(str.strip, allowed)
            if is_staged or self.on_disk(name) not in allowed:
                raise InputError(
                    f"{self.folder / name} has changes that are not committed.",
                    "Commit them or undo them. torchart has not changed the registry.",
                )
        earlier = [] if self._is_repository else files_below(self.folder)
        names = {*files, *(file.relative_to(self.folder).as_posix() for file in earlier)}
        with ExitStack() as undo:
            if not self._is_repository:
                made = self.folder / ".git" if self.folder.exists() else self.folder
                undo.callback(shutil.rmtree, made, ignore_errors=True)
                self.folder.mkdir(parents=True, exist_ok=True)
                self._git.do("init", "--quiet")
            with changing({self.folder / name: text.encode() for name, text in files.items()}):
                self._git.commit(sorted(names), message)
            undo.pop_all()

    def settle(self, names: Collection[str]) -> None:
        """Bring the index up to a commit that a killed run has made of these files."""
        same = [name for name in names if self.on_disk(name) == self.text(name) != ""]
        if self._is_repository and same:
            # This writes nothing, and clears away that run's drafts.
            change({self.folder / name: (self.folder / name).read_bytes() for name in same})
            self._git.ask("reset", "--quiet", "--", *same)

    def _require_own_place(self) -> None:
        around = Git(nearest_existing(self.folder))
        if (top := around.ask("rev-parse", "--show-toplevel")) and not around.is_ignored(
            self.folder.absolute() / INDEX
        ):
            raise InputError(
                f"{self.folder} is inside the repository {top}, but Pkg wants a registry at the "
                "top of one.",
                "Give the top of the registry's clone, or a folder outside that repository.",
            )
        if self.folder.is_dir() and any(self.folder.iterdir()) and not self.on_disk(INDEX):
            raise InputError(
                f"{self.folder} is neither a registry, nor empty, nor a git repository.", _OTHER
            )
