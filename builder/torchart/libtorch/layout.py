"""Where libtorch's parts are, whether it came as a zip, a wheel or a folder."""

import glob
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from torchart.archives.filetree import Archive, FolderArchive, ZipArchive
from torchart.archives.zip import Deflated
from torchart.core.errors import InputError
from torchart.core.files import read_text
from torchart.host.cache import Blob, Cache
from torchart.libtorch.fetch import Source

# Distributions have their libraries in lib64/, or in a folder for each processor.
_LIB = r"lib(?:64|/\w+-linux-gnu)?"
_CORE_LIBRARY = re.compile(
    rf"(?P<top>(?:[^/]+/)*)(?P<lib>{_LIB})/(?P<name>libc10\.(?:so|dylib)|c10\.dll)"
)
_OWN_DEVELOPMENT_FILES = re.compile(r"(include|share/cmake)/(?i:aten|c10|caffe2|torch)/.*")
LICENSE_NAME = re.compile(r"(LICEN[CS]E|NOTICE|COPYING|EULA)[^/]*", re.IGNORECASE)
_WHEEL_METADATA = re.compile(r"torch-[^/]+\.dist-info/(?P<rest>.+)")
_DEBIANS_LICENSE = "share/doc/libtorch-dev/copyright"
# Where wheel repair tools put the libraries that they bundle.
_BUNDLED = "torch.libs/"


@dataclass(frozen=True)
class Tree:
    """The files of a libtorch.

    Names are relative to `root`, the folder that holds lib/ and include/.
    """

    archive: Archive
    top: str
    core_library: str
    lib: str = "lib"

    @property
    def root(self) -> Path:
        return self.archive.root / self.top

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def has(self, name: str) -> bool:
        return self.top + name in self.archive.names

    def path(self, name: str) -> Path:
        return self.archive.path(self.top + name)

    def text(self, name: str) -> str:
        """Return a file's text, which is empty if there is no such file."""
        return read_text(self.path(name)) if self.has(name) else ""

    def provide(self, folder: str) -> list[str]:
        """Unpack a folder, and return the archive's names of its files."""
        names = [name for name in self.archive.names if name.startswith(f"{self.top}{folder}/")]
        self.archive.provide(names)
        return names

    def below(self, folder: str) -> dict[str, Path]:
        names = sorted(self.provide(folder))
        return {name.removeprefix(self.top): self.archive.root / name for name in names}

    @property
    def is_shared_prefix(self) -> bool:
        """Whether other packages are installed in it too, as in /usr or a conda environment."""
        return self.lib != "lib" or self.has("conda-meta/history")

    def development_files(self) -> dict[str, Path]:
        files = self.below("include") | self.below("share/cmake")
        if self.is_shared_prefix:
            return {n: path for n, path in files.items() if _OWN_DEVELOPMENT_FILES.fullmatch(n)}
        return files

    def library_names(self) -> Collection[str]:
        return self._libraries.keys()

    def library(self, name: str) -> Path:
        return self.archive.path(self._libraries[name])

    def identity(self, library: str) -> str:
        return self.archive.identity(self._libraries[library])

    def deflated(self, library: str) -> Deflated | None:
        return self.archive.deflated(self._libraries[library])

    @cached_property
    def _libraries(self) -> dict[str, str]:
        found = {
            member.removeprefix(folder): member
            for folder in (self._beside + _BUNDLED, f"{self.top}lib/", f"{self.top}{self.lib}/")
            for member in self.archive.names
            if member.startswith(folder) and "/" not in member.removeprefix(folder)
        }
        return dict(sorted(found.items()))

    def wheel_metadata(self) -> str | None:
        for member in self.archive.names:
            match = _WHEEL_METADATA.fullmatch(member.removeprefix(self._beside))
            if match and match["rest"] == "METADATA":
                return read_text(self.archive.path(member))
        return None

    def licenses(self) -> dict[str, Path]:
        """Return the licence files, by the name that each gets in an artifact."""
        found = {}
        for member in self.archive.names:
            if member.startswith(self.top) and LICENSE_NAME.fullmatch(member[len(self.top) :]):
                found[member.removeprefix(self.top)] = member
            elif member == self.top + _DEBIANS_LICENSE:
                found["LICENSE"] = member
            elif match := _WHEEL_METADATA.fullmatch(member.removeprefix(self._beside)):
                rest = match["rest"]
                if rest.startswith("licenses/") or LICENSE_NAME.fullmatch(rest):
                    found[rest.removeprefix("licenses/")] = member
        self.archive.provide(found.values())
        return {name: self.archive.root / member for name, member in sorted(found.items())}

    @property
    def _beside(self) -> str:
        parent = PurePosixPath(self.top).parent
        return f"{parent}/" if parent.name else ""


def open_tree(source: Source, cache: Cache) -> Tree:
    archive = (
        _folder_archive(source.path)
        if source.sha256 is None
        else ZipArchive(source.path, cache.unpacking_folder(Blob(source.path, source.sha256)))
    )
    matches = [match for name in archive.names if (match := _CORE_LIBRARY.fullmatch(name))]
    if not matches:
        raise InputError(
            f"{source.path} does not hold libtorch: it has no lib/libc10.so, .dylib or c10.dll.",
            "--libtorch takes a zip, a wheel, an unpacked libtorch/ or an installed torch/.",
        )
    shallowest = min(matches, key=lambda match: (match["top"].count("/"), match[0]))
    return Tree(archive, shallowest["top"], shallowest["name"], shallowest["lib"])


def _folder_archive(folder: Path) -> FolderArchive:
    """Open a libtorch's folder, the one above libtorch/ or torch/, or that of its libraries."""
    candidates = (folder / "libtorch", folder / "torch")
    top = next((path for path in candidates if (path / "lib").is_dir()), folder)
    libraries = ["lib", "lib64", "lib/*-linux-gnu"]
    if (own := re.search(rf"/({_LIB})$", top.as_posix())) and any(top.glob("*c10.*")):
        top, libraries = top.parents[own[1].count("/")], ["lib", own[1]]
    parts = ["*", "include/**/*", "share/cmake/**/*", "conda-meta/history", _DEBIANS_LICENSE]
    parts += [f"{each}/*" for each in libraries]
    patterns = [f"{glob.escape(top.name)}/{part}" for part in parts]
    if (top / "version.py").is_file():
        patterns += [f"{_BUNDLED}*", "torch-*.dist-info/**/*"]
    return FolderArchive(top.parent, patterns)
