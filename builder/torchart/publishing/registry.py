"""Adding packages to a Julia registry of one's own."""

import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from torchart.core.errors import InputError
from torchart.core.files import require_writable, restored_on_failure, write_atomically
from torchart.core.toml_file import TomlFile
from torchart.host.context import Context
from torchart.host.git import Git
from torchart.julia_packages.compat import covers
from torchart.publishing.committed import CommittedPackage, read_package

_MEND = "Mend it. torchart has not changed the registry."


@dataclass(frozen=True)
class Registered:
    """A version of a package in a registry.

    `is_new` is false for a version that the registry had already, with the same content.
    """

    name: str
    version: str
    git_tree_sha1: str
    repo: str
    is_new: bool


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
        draft = _Draft(registry)
        results = [
            Registered(each.name, each.version, each.tree_hash, each.repo, draft.add(each))
            for each in packages
        ]
        for package in packages:
            if unmet := draft.unmet_base(package):
                context.progress.warn(
                    f"{package.name} needs Torch_jll {unmet}, which this registry lacks. "
                    "Register that too."
                )
        if new := [f"{each.name} {each.version}" for each in results if each.is_new]:
            draft.commit(f"Register {', '.join(new)}")
    return results


def _line_of(version: str) -> str:
    """Return the X.Y.Z of a version, which another tool may have given any suffix."""
    return re.split(r"[+-]", version)[0]


class _Draft:
    """A registry with changes that are not written yet."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._git = folder, Git(folder)
        self._changed: dict[str, bytes] = {}
        self._documents: dict[str, Any] = {}
        self._index = self._document("Registry.toml")
        if not self._index:
            self._start()
        if not isinstance(self._index.setdefault("packages", {}), dict):
            raise InputError(f"In {folder / 'Registry.toml'}, packages is not a table.", _MEND)

    def add(self, package: CommittedPackage) -> bool:
        """Add a package's version, and return whether it is new."""
        path = self._path_of(package)
        versions = self._document(f"{path}/Versions.toml")
        if known := versions.get(package.version):
            if known.get("git-tree-sha1") == package.tree_hash:
                return False
            raise InputError(
                f"{package.name} {package.version} is registered with other content, "
                "and a registered version is never replaced.",
                "Raise its version or +N with `torchart jll --jll-version`, and commit.",
            )
        versions[package.version] = {"git-tree-sha1": package.tree_hash}
        self._keep(f"{path}/Versions.toml", versions)

        described = self._document(f"{path}/Package.toml")
        described.update(name=package.name, uuid=package.uuid, repo=package.repo)
        described.pop("subdir", None)
        described.update({"subdir": package.subdir} if package.subdir else {})
        self._keep(f"{path}/Package.toml", described)

        lines = [*map(_line_of, versions)]
        bounds = {name: r[0] if len(r) == 1 else r for name, r in package.compat.items()}
        self._add_facts(f"{path}/Deps.toml", lines, package, package.deps)
        self._add_facts(f"{path}/Compat.toml", lines, package, bounds)
        return True

    def unmet_base(self, package: CommittedPackage) -> str | None:
        """Return the bound on Torch_jll if the registry has no version that meets it."""
        ranges = package.compat.get("Torch_jll", [])
        row = self._index["packages"].get(package.deps.get("Torch_jll", ""))
        versions = self._document(f"{row['path']}/Versions.toml") if row else {}
        is_met = any(covers(r, _line_of(v)) for r in ranges for v in versions)
        return None if is_met else ", ".join(ranges)

    def commit(self, message: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if not self._git.is_top:
            self._git.do("init", "--quiet")
        with restored_on_failure(self._folder / name for name in self._changed):
            for name, content in self._changed.items():
                write_atomically(self._folder / name, content)
            self._git.commit(list(self._changed), message)

    def _start(self) -> None:
        is_clone = self._git.is_top
        if not is_clone and self._folder.is_dir() and any(self._folder.iterdir()):
            raise InputError(
                f"{self._folder} is neither a registry, nor empty, nor a git repository.",
                "Choose another --registry.",
            )
        remote = (self._git.remote_url if is_clone else None) or ""
        name = re.split(r"[/:\\]", remote.rstrip("/") or self._folder.resolve().name)[-1]
        name = name.removesuffix(".git")
        if name == "General":
            raise InputError("A new registry cannot be called General.", "Choose another name.")
        self._index.update(name=name, uuid=str(uuid.uuid4()), repo=remote)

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
            self._keep("Registry.toml", self._index)
        return str(rows[package.uuid]["path"])

    def _add_facts(
        self, name: str, lines: Sequence[str], package: CommittedPackage, facts: Mapping[str, Any]
    ) -> None:
        """Write one table per X.Y.Z: another tool's open range might cover the new version too.

        `lines` has the X.Y.Z of each registered version, the package's own included.
        """
        sections = self._document(name).unwrap()
        is_first = lines.count(package.line) == 1
        tables = {
            line: {
                key: value
                for span, table in sections.items()
                if covers(span, line) and not (is_first and line == package.line)
                for key, value in table.items()
            }
            for line in dict.fromkeys(lines)
        }
        for key, value in facts.items():
            if tables[package.line].setdefault(key, value) != value:
                raise InputError(
                    f"{package.name} {package.version} has {key} = {value}, but the registered "
                    f"{package.line} has {tables[package.line][key]}. Versions that differ only "
                    "in +N cannot differ in that.",
                    "Give the package another X.Y.Z with `torchart jll --jll-version`, and commit.",
                )
        document = tomlkit.document()
        document.update({line: dict(sorted(t.items())) for line, t in tables.items() if t})
        self._keep(name, document)

    def _document(self, name: str) -> Any:
        if name not in self._documents:
            self._documents[name] = tomlkit.parse(TomlFile.read(self._folder / name, _MEND).text)
        return self._documents[name]

    def _keep(self, name: str, document: Any) -> None:
        self._documents[name] = document
        self._changed[name] = tomlkit.dumps(document).encode()
