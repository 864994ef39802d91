"""Telling what each --operators names, and reading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.archives.filetree import ZipArchive
from torchart.core.errors import InputError
from torchart.core.magic import format_of
from torchart.core.urls import local_path, redact
from torchart.host.cache import Blob
from torchart.host.context import Context
from torchart.host.download import download
from torchart.operators.prebuilt import Prebuilt, PrebuiltLibrary, read_prebuilt
from torchart.operators.sources import read_sources
from torchart.wrapper.custom import CustomSources

_KINDS = (
    "Give a folder of C++ sources, a shared library, a wheel, or an installed package's folder, "
    "such as site-packages/torchvision in a conda environment."
)


@dataclass(frozen=True)
class Operators:
    sources: Sequence[CustomSources] = ()
    prebuilt: Sequence[Prebuilt] = ()

    @property
    def libraries(self) -> list[PrebuiltLibrary]:
        """Those that come compiled, in load order, and each once."""
        every = (library for each in self.prebuilt for library in each.libraries)
        return list({library.name: library for library in every}.values())

    @property
    def licenses(self) -> dict[str, bytes]:
        every = [*(e.licenses for e in self.sources), *(e.licenses for e in self.prebuilt)]
        return {name: text for each in every for name, text in each.items()}


def read_operators(locations: Sequence[str], context: Context) -> Operators:
    sources: list[CustomSources] = []
    prebuilt: list[Prebuilt] = []
    paths = {location: local_path(location) for location in locations}
    once = {path.resolve() if path else location: location for location, path in paths.items()}
    for location in once.values():
        path, shown = paths[location] or download(location, context).path, redact(location)
        if not path.exists():
            raise InputError(f"--operators {shown} does not exist.", _KINDS)
        if (path / "conda-meta").is_dir() or any(path.glob("torch-*.dist-info")):
            raise InputError(f"--operators {shown} is a whole environment.", _KINDS)
        if path.is_dir() and _holds_sources(path):
            sources.append(read_sources(path, [each.name for each in sources]))
        elif path.is_dir() or format_of(path) in ("elf", "macho", "pe"):
            prebuilt.append(read_prebuilt(shown, path))
        elif format_of(path) == "zip" and path.suffix != ".conda":
            prebuilt.append(_read_wheel(shown, path, context))
        else:
            raise InputError(f"--operators {shown} is neither a library nor a wheel.", _KINDS)
    _require_distinct(prebuilt, context)
    return Operators(sources, prebuilt)


def _holds_sources(folder: Path) -> bool:
    """An installed package may bring its sources too, but is meant as it was compiled."""
    is_installed = any(folder.resolve().parent.glob("*.dist-info"))
    endings = (".cpp", ".cc", ".cxx", ".cu")
    return not is_installed and any(file.suffix in endings for file in folder.rglob("*"))


def _read_wheel(shown: str, path: Path, context: Context) -> Prebuilt:
    wheel = Blob(path, context.cache.checksum(path))
    archive = ZipArchive(path, context.cache.unpacking_folder(wheel))
    archive.provide(name for name in archive.names if not name.endswith(".py"))
    return read_prebuilt(shown, archive.root, wheel)


def _require_distinct(prebuilt: Sequence[Prebuilt], context: Context) -> None:
    first: dict[str, tuple[str, str]] = {}
    for given in prebuilt:
        for library in given.libraries:
            checksum = context.cache.checksum(library.path)
            other, its_checksum = first.setdefault(library.name, (given.location, checksum))
            if its_checksum != checksum:
                raise InputError(
                    f"--operators {other} and {given.location} each have their own {library.name}.",
                    "Give only one, or take both from one environment.",
                )
