"""A user's own sources: a wrapper in place of the generated one, or operators beside it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from torchart.core.errors import InputError
from torchart.core.files import as_text, files_below

FOLDER = "wrapper"
RECORD = ".torchart-generated.json"

# A folder with one of these is a build, a generated project or a recipe, which copy the sources.
_MARKS_OF_OUTPUT = ("CMakeCache.txt", RECORD, "build_tarballs.jl")
_MARKS_OF_ROOT = (".git", "Project.toml", "build_tarballs.jl")
_NO_SOURCE = re.compile(
    r"(^|/)(\.|CMakeFiles/|(Julia)?Artifacts\.toml$|torchart\.lock$)|\.(tar\.[gx]z|zip|whl)$"
)
_CPP = (".cpp", ".cc", ".cxx")
_LICENSE = re.compile(r"(?i)(licen[cs]e|copying).*")
_HEADERS = (".h", ".hpp", ".hh", ".cuh")
# What CMake takes as plain text between double quotes, and as one item of a list.
_PLAIN_NAME = re.compile(r'[^"\\;$\[\]\n]+')


@dataclass(frozen=True)
class CustomSources:
    """The files of the folder `origin`, which `option` names. A project has them in `folder`."""

    origin: Path
    files: Mapping[str, bytes]
    license_texts: Mapping[str, bytes] = field(default_factory=dict)
    option: str = "--wrapper"
    folder: str = FOLDER

    @classmethod
    def read(cls, folder: Path, option: str = "--wrapper") -> "CustomSources":
        if not folder.is_dir():
            raise InputError(
                f"{option} {folder} is not a folder.", "Give the folder of its sources."
            )
        marks = (mark for name in _MARKS_OF_OUTPUT for mark in folder.rglob(name))
        outputs = [mark.parent for mark in marks if mark.parent != folder]
        files = {}
        for path in files_below(folder):
            name = path.relative_to(folder).as_posix()
            if not _NO_SOURCE.search(name) and not any(map(path.is_relative_to, outputs)):
                files[name] = path.read_bytes()
        sources = cls(folder, files, licenses_near(folder), option)
        if not sources.cpp:
            remedy = "Give the folder of its sources."
            if sources.cuda:
                remedy = "CPU builds leave .cu files out, so put all but the kernels into one."
            raise InputError(f"{option} {folder} holds no .cpp file.", remedy)
        for name in (*sources.cpp, *sources.cuda, *sources.headers):
            if not _PLAIN_NAME.fullmatch(name):
                raise InputError(f"CMake cannot take the file name {name!r}.", "Rename it.")
        return sources

    @property
    def licenses(self) -> dict[str, bytes]:
        """The licences, named as an artifact is to have them."""
        return {f"{self.folder}/{name}": text for name, text in self.license_texts.items()}

    @property
    def in_project(self) -> dict[str, bytes]:
        return {f"{self.folder}/{name}": content for name, content in self.files.items()}

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2]

    def text_of(self, name: str) -> str:
        return as_text(self.files[name])

    def _ending_in(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.endswith(suffixes)]

    @property
    def cpp(self) -> list[str]:
        return self._ending_in(*_CPP)

    @property
    def cuda(self) -> list[str]:
        return self._ending_in(".cu")

    @property
    def headers(self) -> list[str]:
        return self._ending_in(*_HEADERS)

    @property
    def uses_cudnn(self) -> bool:
        includes = re.compile(rb'#\s*include\s*[<"](cudnn|ATen/cudnn/)')
        return any(map(includes.search, self.files.values()))


def folders_up_to_root(folder: Path) -> list[Path]:
    """Return a folder and those above it within its repository, Julia package or recipe."""
    above = [folder.resolve(), *folder.resolve().parents]
    is_root = [any((each / name).exists() for name in _MARKS_OF_ROOT) for each in above]
    return above[: is_root.index(True) + 1] if any(is_root) else above[:1]


def licenses_near(folder: Path) -> dict[str, bytes]:
    """Return the licences of the nearest folder that has any, up to the repository's root."""
    for each in folders_up_to_root(folder):
        if found := [
            p for p in sorted(each.iterdir()) if _LICENSE.fullmatch(p.name) and p.is_file()
        ]:
            return {path.name: path.read_bytes() for path in found}
    return {}
