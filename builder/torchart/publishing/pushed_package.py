"""The package that `publish` writes, commits and pushes along with a release."""

import re
from dataclasses import dataclass
from pathlib import Path

from torchart.core.errors import InputError
from torchart.core.files import nearest_existing
from torchart.host.context import Context
from torchart.host.git import Git, is_path
from torchart.julia_packages.bindings import interface_of_bindings
from torchart.julia_packages.builds import BoundBuilds, Builds
from torchart.julia_packages.jll import plan_jll
from torchart.julia_packages.jll_project import interface_of_jll
from torchart.julia_packages.package import PackagePlan
from torchart.julia_packages.standalone import plan_standalone
from torchart.publishing.github import GitHub, require_on_github

_CLONE = "Clone the release's repository, and keep the package there."


@dataclass(frozen=True)
class PushedPackage:
    """A JLL or the standalone package, in a folder of a git clone that need not exist yet."""

    folder: Path
    is_standalone: bool = False

    @property
    def repository(self) -> str | None:
        """The OWNER/NAME of its remote, if that is on a server."""
        url = self._git.remote_url
        found = (
            url
            and not (is_path(url) or url.startswith("file:"))
            and re.search(r"([\w-]+/[\w.-]+?)(\.git)?/?$", url)
        )
        return found[1] if found else None

    def builds_among(self, bound: BoundBuilds, api: str | None) -> Builds:
        if self.is_standalone:
            return bound.whole(api, interface_of_bindings(self.folder))
        return bound.of(api, interface_of_jll(self.folder))

    def plan(self, builds: Builds, address: str | None = None) -> PackagePlan:
        if self.is_standalone:
            return plan_standalone(builds, self.folder, address=address)
        return plan_jll(builds, self.folder)

    def address(self, github: GitHub) -> str:
        """Return what `pkg> add` takes for it."""
        top = self._git.ask("rev-parse", "--show-toplevel") or self.folder
        within = self.folder.resolve().relative_to(Path(top).resolve()).as_posix()
        branch = self._git.ask("symbolic-ref", "--short", "HEAD")
        is_default = branch is None or github.default_branch in (None, branch)
        if not is_default and within != ".":
            raise InputError(
                f"{self.folder} is in a folder of the branch {branch}, and Julia's versions have "
                "no address for that in common.",
                f"Keep it at the top of the branch, or switch to {github.default_branch}.",
            )
        return github.home + f"#{branch}" * (not is_default) + f":{within}" * (within != ".")

    def require_pushable_to(self, repository: str) -> None:
        git = self._git
        if git.ask("rev-parse", "--git-dir") is None:
            raise InputError(f"{self.folder} is not in a git repository.", _CLONE)
        if git.remote is None or git.ask("symbolic-ref", "HEAD") is None:
            raise InputError(
                f"{self.folder} cannot be pushed: it is not on a branch, or there is no remote.",
                _CLONE,
            )
        require_on_github(git.remote_url or "", f"The remote of {self.folder}")
        if (self.repository or repository).lower() != repository.lower():
            raise InputError(
                f"{self.folder} is in a clone of {self.repository}, and not of {repository}.",
                _CLONE,
            )

    def commit_and_push(self, plan: PackagePlan, context: Context) -> str:
        git = Git(self.folder)
        # An earlier `jll` may have left some of this uncommitted.
        deleted = git.do("ls-files", "-z", "--deleted", "--", "src", ".pkg").split("\0")
        names = [*plan.files, *filter(None, deleted), "README.md", "LICENSE", ".gitignore"]
        with context.progress.step(f"Commit and push {plan.name} {plan.version}"):
            git.commit(names, f"{plan.name} {plan.version}")
            git.do("push", "--quiet", git.remote or "", "HEAD")
        return git.do("rev-parse", "HEAD")

    @property
    def _git(self) -> Git:
        return Git(nearest_existing(self.folder))
