"""What `install` has put into a project, so that it can tell the user's edits from its own."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from torchart.core.errors import InputError
from torchart.host.progress import Progress
from torchart.julia_packages.package import PackagePlan

# The folder of the packages, inside the project.
PACKAGES = "torchart-packages"
RECORD = ".torchart-installed.json"
RECORD_FORMAT = 1

# A plan has these with the user's own lines in them.
_MERGED = ("Project.toml", "Artifacts.toml", "README.md")
_CODE = re.compile(r"[^/]+/(src|ext|test|\.pkg)/.*")


@dataclass(frozen=True)
class InstallRecord:
    """`files` has each file's checksum, by its name in the folder of the packages.

    `earlier_deps` were the project's already, and `earlier_tables` is None if it had no file.
    `asked` has the options of the last install. A member of a workspace whose packages lie in
    another has a record with neither `files` nor `asked`.
    """

    files: Mapping[str, str] = field(default_factory=dict)
    earlier_deps: Sequence[str] = ()
    earlier_tables: Sequence[str] | None = ("deps", "sources")
    asked: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "InstallRecord | None":
        if not (folder / RECORD).is_file():
            return None
        try:
            document = json.loads((folder / RECORD).read_bytes())
            if document.pop("format") != RECORD_FORMAT:
                raise InputError(
                    f"{folder / RECORD} is from a newer torchart.", "Upgrade torchart."
                )
            earlier = document["earlier_deps"], document["earlier_tables"]
            return cls(dict(document["files"]), *earlier, dict(document.get("asked", {})))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder / RECORD} is damaged.",
                "Delete it. torchart then takes all files of its packages for its own.",
            ) from error

    def encode(self) -> bytes:
        return (json.dumps({"format": RECORD_FORMAT, **asdict(self)}, indent=2) + "\n").encode()

    def is_edited(self, folder: Path, name: str) -> bool:
        path = folder / name
        return name in self.files and path.is_file() and _sum(path.read_bytes()) != self.files[name]

    def after(self, plans: Sequence[PackagePlan]) -> "InstallRecord":
        files = dict(self.files)
        for plan in plans:
            files |= {f"{plan.name}/{name}": _sum(text) for name, text in plan.files.items()}
            files = {n: s for n, s in files.items() if n not in _named(plan, plan.stale)}
        return replace(self, files=dict(sorted(files.items())))

    def sparing_edits(self, plan: PackagePlan, progress: Progress) -> PackagePlan:
        """Return a plan less the files that the user has edited, or refuse one that needs them."""
        folder, files = plan.folder.parent, dict(plan.files)
        for name, recorded in zip(plan.files, _named(plan, plan.files), strict=True):
            if name in _MERGED or not self.is_edited(folder, recorded):
                continue
            planned, path = _sum(plan.files[name]), folder / recorded
            if planned == self.files[recorded]:
                progress.warn(f"{path} has your edits, which are kept. --force replaces them.")
                del files[name]
            elif planned != _sum(path.read_bytes()):
                raise InputError(
                    f"{path} has your edits, and this build needs another version of it.",
                    "Keep a copy, and then give --force. The project is as it was.",
                )
        return replace(plan, files=files)

    def with_stale(self, plan: PackagePlan) -> PackagePlan:
        """Have a plan remove the code that an earlier torchart wrote, and this does not."""
        own = (n for n in self.files if n.startswith(f"{plan.name}/") and _CODE.fullmatch(n))
        unedited = (name for name in own if not self.is_edited(plan.folder.parent, name))
        names = {name.partition("/")[2] for name in unedited} - plan.files.keys()
        stale = {*plan.stale, *(name for name in names if (plan.folder / name).exists())}
        return replace(plan, stale=sorted(stale))


def _named(plan: PackagePlan, names: Sequence[str] | Mapping[str, bytes]) -> list[str]:
    return [f"{plan.name}/{name}" for name in names]


def _sum(content: bytes) -> str:
    """Whatever line ends git has given the file."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
