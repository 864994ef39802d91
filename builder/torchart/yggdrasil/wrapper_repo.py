"""The git repository that holds the recipes' sources, with a folder for each recipe."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torchart import __version__
from torchart.artifact.tree_hash import Mode, TreeHash
from torchart.core.changes import changing
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.core.resources import render
from torchart.host.git import Git
from torchart.yggdrasil.urls import require_public

# Stands in a recipe's text for a commit that is not made yet.
PENDING = "0" * 40

_CLONE = "Make a public repository for the wrapper's sources, and give a clone of it."
# git is to keep every byte, and to leave out what making a recipe again leaves behind.
GIT_FILES = {".gitattributes": b"* -text\n", ".gitignore": b"/torchart.lock\n/.*.lock\n"}


def address_of(clone: Path) -> str:
    """Return where anyone can clone a repository from."""
    git = Git(clone)
    git.require_repository()
    if not git.is_top or not git.remote_url:
        raise InputError(f"{clone} is not the top of a clone with a remote.", _CLONE)
    url = re.sub(r"^(?:ssh://)?git@([^:/]+)(?::\d+/|[:/])", r"https://\1/", git.remote_url)
    require_public(url, f"The remote of {clone},", _CLONE)
    return url.rstrip("/")


@dataclass(frozen=True)
class CommittedSources:
    """One recipe's folder in a clone. The message of each commit of ours has that folder's hash."""

    clone: Path
    folder: str
    files: Mapping[str, bytes]

    @cached_property
    def url(self) -> str:
        return address_of(self.clone)

    @property
    def checked_out_as(self) -> str:
        """The folder that BinaryBuilder clones it into."""
        return self.url.rpartition("/")[2].removesuffix(".git")

    @cached_property
    def tree_hash(self) -> str:
        tree = TreeHash()
        for name, content in self.files.items():
            tree.add_file(name, Mode.FILE, len(content), [content])
        return tree.hexdigest()

    @property
    def commit(self) -> str:
        """The commit that has these files, or PENDING."""
        return self._last("%H") if self._committed_hash == self.tree_hash else PENDING

    @property
    def is_pushed(self) -> bool:
        return bool(Git(self.clone).ask("branch", "--remotes", "--contains", self.commit))

    def require_unedited(self) -> None:
        """Refuse what torchart has not generated, whether it is committed or not."""
        git, place = Git(self.clone), self.clone / self.folder
        remedy = "Take that back. To keep changes of your own, give their folder as --wrapper."
        committed = self._committed_hash
        if committed not in (None, self.tree_hash) and committed not in self._last("%B").split():
            raise InputError(
                f"Commit {self._last('%h')} has made {place} differ from what torchart generated.",
                remedy,
            )
        status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--")
        for line in filter(None, git.do(*status, self.folder).split("\0")):
            path, wanted = self.clone / line[3:], self.files.get(line[3:].partition("/")[2])
            # A killed run has left some of the new files.
            if path.is_file() and path.read_bytes() != wanted:
                raise InputError(f"{path} has changes that are not committed.", remedy)

    def write(self, title: str) -> str:
        """Commit the files if they are not committed yet, and return that commit."""
        if self.commit == PENDING:
            git, place = Git(self.clone), self.clone / self.folder
            tracked = filter(None, git.do("ls-files", "-z", "--", self.folder).split("\0"))
            contents: dict[str, bytes | None] = dict.fromkeys(tracked)
            contents |= {f"{self.folder}/{name}": text for name, text in self.files.items()}
            if not any(self.clone.glob("README*")):
                contents["README.md"] = render("markdown/wrapper_repo_readme.md.j2")
            body = (
                f"torchart {__version__} generated {self.folder}/, whose tree is {self.tree_hash}"
            )
            with changing({self.clone / name: text for name, text in contents.items()}):
                for path in files_below(place):
                    path.chmod(path.stat().st_mode & ~0o111)
                git.commit([*contents], f"{title}\n\n{body}")
        if self.commit == PENDING:
            raise InputError(
                f"The commit in {self.clone} does not hold what torchart generated.",
                "Switch off the hook or the filter that changes files there, and undo that commit.",
            )
        return self.commit

    @property
    def _committed_hash(self) -> str | None:
        return Git(self.clone).ask("rev-parse", "--verify", "--quiet", f"HEAD:{self.folder}")

    def _last(self, field: str) -> str:
        return Git(self.clone).do("log", "-1", f"--format={field}", "--", self.folder)
