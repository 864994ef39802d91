"""Other makers' work inside a libtorch, and getting its licences from those makers."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from torchart.archives.filetree import ZipArchive
from torchart.core.resources import load_yaml
from torchart.host.context import Context
from torchart.host.download import download
from torchart.host.pip import WheelQuery, fetch_wheel
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.probe import Libtorch

# These wheels hold no Python code, so any version will do.
_ANY_PYTHON = ("3.12",)


@dataclass(frozen=True)
class Component:
    """`where` names the libraries that it is, or is inside."""

    key: str
    title: str
    license: str
    is_open: bool
    where: str

    @property
    def folder(self) -> str:
        return f"components/{self.key}/"

    def has_text_in(self, licenses: Mapping[str, bytes]) -> bool:
        with_torch = _rows()[self.key].get("with_torch", self.folder)
        # Older wheels, and recipes, have the licences of all third parties in one file.
        joined = licenses.get("LICENSE", b"") + licenses.get("third_party.txt", b"")
        is_bundled = with_torch.rstrip("/").encode() in joined
        return is_bundled or any(name.startswith((self.folder, with_torch)) for name in licenses)

    def fetch_texts(self, context: Context) -> dict[str, bytes]:
        row = _rows()[self.key]
        # Who names a mirror wants no other site contacted.
        if "url" in row and not load_catalogue().mirror:
            return {f"{self.folder}LICENSE": download(row["url"], context).path.read_bytes()}
        if "wheel" not in row:
            return {}
        requirement, tag = row["wheel"]
        blob = fetch_wheel(WheelQuery((requirement,), (tag,), _ANY_PYTHON), context)
        wheel = ZipArchive(blob.path, context.cache.unpacking_folder(blob))
        names = {PurePosixPath(member).name: member for member in sorted(wheel.names)}
        start = row.get("from", "").encode()
        return {
            self.folder + name: text[text.index(start) :]
            for name, member in names.items()
            if re.fullmatch(row["files"], name) and (text := wheel.path(member).read_bytes())
        }


@cache
def _rows() -> Any:
    return load_yaml(Path(__file__).with_name("components.yaml"))["components"]


def components_of(libtorch: Libtorch, shipped: Collection[str]) -> Iterator[Component]:
    """Yield what these libraries of a libtorch are, or have inside them."""
    for key, row in _rows().items():
        where = ", ".join(sorted(name for name in shipped if re.fullmatch(row["libraries"], name)))
        header, line = row.get("built_in", ("", None))
        if not where and line and line in libtorch.tree.text(header):
            where = "libtorch itself"
        if where:
            yield Component(key, row["title"], row["license"], row.get("is_open", True), where)
