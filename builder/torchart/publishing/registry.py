"""Adding packages to a Julia registry of one's own."""

import operator
import re
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from torchart.core.errors import InputError
from torchart.core.files import require_writable
from torchart.host.context import Context
from torchart.host.git import Git, is_path
from torchart.julia_packages.compat import are_same_ranges, covers
from torchart.julia_packages.jll import JLL_UUIDS
from torchart.julia_packages.jll_version import JllVersion
from torchart.publishing.committed import CommittedPackage, read_package
from torchart.publishing.registry_clone import INDEX, RegistryClone
from torchart.wrapper.interface import artifact_names, load_interface

_MEND = "Mend it. torchart has not changed the registry."
# Yggdrasil counts its builds of a version from 0, and General takes no +N from anyone else.
_OWN_BUILDS = 1000


@dataclass(frozen=True)
class Registered:
    """A version of a package in a registry.

    `is_new` is false for a version that the registry had already, with the same content.
    `is_moved` says that the registry had another address than `repo`.
    """

    name: str
    version: str
    git_tree_sha1: str
    repo: str
    is_new: bool
    is_moved: bool = False


def register(
    folders: Sequence[Path], registry: Path, repo: str | None, context: Context
) -> list[Registered]:
    """Add the committed version of each package and commit the registry, or change nothing."""
    require_writable(registry, "--registry", is_folder=True)
    packages = [read_package(folder, repo, context) for folder in folders]
    if repo and len({Git(folder).do("rev-parse", "--show-toplevel") for folder in folders}) > 1:
        raise InputError(
            "--repo is one address, but the packages are in different repositories.",
            "Register them one at a time, or give each a git remote.",
        )
    with context.cache.lock(f"registry {registry.resolve()}"):
        is_elsewhere = all(folder.resolve() != registry.resolve() for folder in folders)
        clone = RegistryClone(registry, [each.repo for each in packages if is_elsewhere])
        draft = _Draft(clone)
        results = [draft.add(each, may_move=repo is not None) for each in packages]
        for package, result in zip(packages, results, strict=True):
            if unmet := draft.unmet_base(package):
                context.progress.warn(
                    f"{package.name} needs Torch_jll {unmet}, which this registry lacks. "
                    "Register that too."
                )
            if result.repo != package.repo and not is_path(package.repo):
                context.progress.warn(
                    f"The registry keeps {result.repo} as the address of {package.name}, whose "
                    f"remote is {package.repo}. To change it for all versions, give --repo."
                )
        new = ", ".join(f"{each.name} {each.version}" for each in results if each.is_new)
        moved = [f"Move {each.name} to {each.repo}" for each in results if each.is_moved]
        if draft.changed:
            clone.commit(draft.changed, "; ".join([*[f"Register {new}"] * bool(new), *moved]))
        clone.settle(draft.names_read)
    return results


def _apart_from_general(package: CommittedPackage) -> CommittedPackage:
    """Give one of our packages a +N that General never will, as Pkg refuses a clash."""
    bindings = (load_interface(api).bindings_uuid for api in artifact_names())
    version = JllVersion.read(package.version)
    if package.uuid not in (*JLL_UUIDS, *bindings) or not version:
        return package
    build = version.build or 0
    build += _OWN_BUILDS * (build < _OWN_BUILDS)
    return replace(package, version=str(JllVersion(version.line, build)))


def _among(table: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name in names}


def _line_of(version: str) -> str:
    """Return the X.Y.Z of a version, which another tool may have given any suffix."""
    return re.split(r"[+-]", version)[0]


class _Draft:
    """A registry with changes that are not written yet."""

    def __init__(self, clone: RegistryClone) -> None:
        self._clone = clone
        self.changed: dict[str, str] = {}
        self._documents: dict[str, Any] = {}
        self._index = self._document(INDEX)
        if not self._index:
            self._start()
        if not isinstance(self._index.setdefault("packages", {}), dict):
            raise InputError(f"In {clone.folder / INDEX}, packages is not a table.", _MEND)

    @property
    def names_read(self) -> list[str]:
        return list(self._documents)

    def add(self, package: CommittedPackage, may_move: bool) -> Registered:
        """Add a package's version. Its address changes only if it `may_move`."""
        path = self._path_of(package)
        versions, described = (self._document(f"{path}/{n}.toml") for n in ("Versions", "Package"))
        if package.version not in versions:
            package = _apart_from_general(package)
        known = versions.get(package.version)
        if known and known.get("git-tree-sha1") != package.tree_hash:
            raise InputError(
                f"{package.name} {package.version} is registered with other content, "
                "and a registered version is never replaced.",
                "Raise its version or +N with `torchart jll --jll-version`, and commit.",
            )
        is_moved = may_move and described.get("repo", package.repo) != package.repo
        if is_moved or "repo" not in described:
            described.update(name=package.name, uuid=package.uuid, repo=package.repo)
        if not known:
            versions[package.version] = {"git-tree-sha1": package.tree_hash}
            self._keep(f"{path}/Versions.toml", versions)
            if described.get("subdir", "") != package.subdir:
                described.pop("subdir", None)
                described.update({"subdir": package.subdir} if package.subdir else {})
        self._keep(f"{path}/Package.toml", described)
        lines = [*map(_line_of, versions)]
        bounds = {name: r[0] if len(r) == 1 else r for name, r in package.compat.items()}
        # One that is in both is weak, except for a Julia that is too old to read the second pair.
        for kind, deps in (("", package.deps), ("Weak", package.weak_deps)):
            bounded = (*deps, "julia") if kind == "" else deps
            for name, facts, is_same in (
                (f"{path}/{kind}Deps.toml", deps, operator.eq),
                (f"{path}/{kind}Compat.toml", _among(bounds, bounded), are_same_ranges),
            ):
                self._document(name)
                if not known:
                    self._add_facts(name, lines, package, facts, is_same)
        repo = str(described["repo"])
        return Registered(
            package.name, package.version, package.tree_hash, repo, not known, is_moved
        )

    def unmet_base(self, package: CommittedPackage) -> str | None:
        """Return the bound on Torch_jll if the registry has no version that meets it."""
        ranges = package.compat.get("Torch_jll", [])
        row = self._index["packages"].get(package.deps.get("Torch_jll", ""))
        versions = self._document(f"{row['path']}/Versions.toml") if row else {}
        is_met = any(covers(r, _line_of(v)) for r in ranges for v in versions)
        return None if is_met else ", ".join(ranges)

    def _start(self) -> None:
        remote = self._clone.remote or ""
        name = re.split(r"[/:\\]", remote.rstrip("/") or self._clone.folder.resolve().name)[-1]
        name = name.removesuffix(".git")
        if name == "General":
            raise InputError("A new registry cannot be called General.", "Choose another name.")
        # A run that was killed before its commit has chosen one already.
        chosen = re.search(r'(?m)^uuid = "(.+)"', self._clone.on_disk(INDEX))
        self._index.update(name=name, uuid=chosen[1] if chosen else str(uuid.uuid4()), repo=remote)

    def _path_of(self, package: CommittedPackage) -> str:
        rows = self._index["packages"]
        for other, row in rows.items():
            if (other == package.uuid) != (row.get("name") == package.name):
                raise InputError(
                    f"The registry has {row.get('name')} with the UUID {other}, "
                    f"which clashes with {package.name} and its UUID {package.uuid}.",
                    "Choose another --registry.",
                )
        if package.uuid not in rows:
            row = tomlkit.inline_table()
            row.update(name=package.name, path=f"{package.name[0].upper()}/{package.name}")
            rows[package.uuid] = row
            self._keep(INDEX, self._index)
        return str(rows[package.uuid]["path"])

    def _add_facts(
        self,
        name: str,
        lines: Sequence[str],
        package: CommittedPackage,
        facts: Mapping[str, Any],
        is_same: Callable[[Any, Any], bool],
    ) -> None:
        """`lines` has the X.Y.Z of each registered version, the package's own included."""
        document, is_first = self._document(name), lines.count(package.line) == 1
        # Another tool's open range would give its facts to the new version too.
        for span in [span for span in document if is_first and covers(span, package.line)]:
            table = document.pop(span).unwrap()
            for line in dict.fromkeys(lines):
                if line != package.line and covers(span, line):
                    document.setdefault(line, {}).update(table)
        tables = (table for span, table in document.unwrap().items() if covers(span, package.line))
        present = {key: value for table in tables for key, value in table.items()}
        for key, value in sorted(facts.items()):
            if key not in present:
                document.setdefault(package.line, {})[key] = value
            elif not is_same(present[key], value):
                raise InputError(
                    f"{package.name} {package.version} has {key} = {value}, but the registered "
                    f"{package.line} has {present[key]}. Versions that differ only "
                    "in +N cannot differ in that.",
                    "Give the package another X.Y.Z with `torchart jll --jll-version`, and commit.",
                )
        self._keep(name, document)

    def _document(self, name: str) -> Any:
        if name not in self._documents:
            try:
                self._documents[name] = tomlkit.parse(self._clone.text(name))
            except TOMLKitError as error:
                path = self._clone.folder / name
                raise InputError(f"{path} is not valid TOML: {error}", _MEND) from error
        return self._documents[name]

    def _keep(self, name: str, document: Any) -> None:
        if (text := tomlkit.dumps(document)) != self._clone.text(name):
            self.changed[name] = text
