"""A Julia package as it is committed, which is all that a registry can refer to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from torchart.core.errors import InputError
from torchart.core.urls import local_path, redact
from torchart.host.context import Context
from torchart.host.download import is_dead
from torchart.host.git import Git, public_address
from torchart.julia_packages.compat import registry_ranges
from torchart.julia_packages.jll_version import JllVersion

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class CommittedPackage:
    """What a registry records of a package.

    `line` is the version less its +N. `compat` has a registry's ranges, for both kinds of `deps`.
    """

    name: str
    uuid: str
    version: str
    line: str
    tree_hash: str
    repo: str
    subdir: str
    deps: Mapping[str, str]
    weak_deps: Mapping[str, str]
    compat: Mapping[str, list[str]]


def read_package(folder: Path, repo: str | None, context: Context) -> CommittedPackage:
    """Read the package at HEAD, and refuse one that a colleague could not install."""
    git = Git(folder)
    git.require_repository()
    project = _committed_toml(git, "Project.toml")
    if project is None:
        raise InputError(f"{folder} has no committed Project.toml.", "Commit the package first.")
    name, uuid, version = (str(project.get(key, "")) for key in ("name", "uuid", "version"))
    deps, weak_deps, compat = (project.get(key, {}) for key in ("deps", "weakdeps", "compat"))
    parsed = JllVersion.read(version)
    has_tables = all(isinstance(table, dict) for table in (deps, weak_deps, compat))
    if not (name.isidentifier() and _UUID.fullmatch(uuid) and parsed and has_tables):
        raise InputError(
            f"The committed Project.toml of {folder} is not that of a package.",
            "It needs a name, a uuid and a version X.Y.Z or X.Y.Z+N.",
        )
    address = public_address(repo.strip(), Path.cwd()) if repo else git.remote_url
    if not address:
        raise InputError(
            f"{folder} has no git remote, so nobody would know where to clone {name} from.",
            "Add one, or give the address with --repo.",
        )
    if git.do("status", "--porcelain", "--", "."):
        context.progress.warn(f"{folder} has changes that are not committed, which are left out.")
    if not repo and not git.ask("branch", "--remotes", "--contains", "HEAD"):
        context.progress.warn(f"{name} {version} does not seem to be pushed. Push {folder}.")
    _require_downloads(name, _committed_toml(git, "Artifacts.toml") or {}, context)
    return CommittedPackage(
        name=name,
        uuid=uuid.lower(),
        version=parsed.line if parsed.build is None else str(parsed),
        line=parsed.line,
        tree_hash=git.do("rev-parse", "HEAD:./"),
        repo=address,
        subdir=git.do("rev-parse", "--show-prefix").rstrip("/"),
        deps=deps,
        weak_deps=weak_deps,
        compat={
            package: registry_ranges(str(bound))
            for package, bound in compat.items()
            if package in (*deps, *weak_deps, "julia")
        },
    )


def _committed_toml(git: Git, name: str) -> dict[str, Any] | None:
    text = git.committed(name)
    try:
        return None if text is None else tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise InputError(
            f"The committed {git.folder / name} is not valid TOML: {error}", "Mend it, and commit."
        ) from error


def _require_downloads(package: str, artifacts: Mapping[str, Any], context: Context) -> None:
    """Refuse a package whose artifacts cannot be downloaded.

    A registered version is there for good, so its artifacts have to be where it says.
    """
    local = False
    for name, value in artifacts.items():
        for entry in value if isinstance(value, list) else [value]:
            stanzas = entry.get("download", []) if isinstance(entry, dict) else []
            urls = [str(stanza.get("url")) for stanza in stanzas if isinstance(stanza, dict)]
            if all(is_dead(url, context) for url in urls):
                fault = f"there is no file at {redact(urls[0])}" if urls else "it has no URL"
                raise InputError(
                    f"Nobody could download the artifact {name} of {package}: {fault}.",
                    "Publish the tarballs, write the package with `torchart jll`, and commit it.",
                )
            local |= all(map(local_path, urls))
    if local:
        context.progress.warn(
            f"{package} has file:// URLs, so it installs only where those paths exist."
        )
