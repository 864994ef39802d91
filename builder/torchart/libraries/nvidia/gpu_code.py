"""Surveying the GPU code in a library, a folder or an archive, and pruning one library."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from torchart.archives.listing import list_files
from torchart.artifact.manifest import MANIFEST, Manifest
from torchart.binary.elf import is_elf, read_linkage
from torchart.binary.fatbin.inventory import Inventory, take_inventory
from torchart.binary.fatbin.prune import Pruned, prune
from torchart.binary.library import LIBRARY_NAME
from torchart.core.errors import InputError, writing_to
from torchart.core.files import files_below, hidden_sibling, read_text, require_space
from torchart.core.gpu import Architectures, Code, capability
from torchart.core.magic import format_of
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.libraries.nvidia.rules import is_nvidias
from torchart.libtorch.probe import VARIANT_FILES, stated_variant


@dataclass(frozen=True)
class Survey:
    """The libraries that hold GPU code, largest first."""

    libraries: tuple[Inventory, ...]
    variant: Variant | None = None

    @classmethod
    def of(cls, inventories: Iterable[Inventory], variant: Variant | None = None) -> "Survey":
        cuda = variant.cuda if variant else None
        with_code = (replace(each, cuda=cuda) for each in inventories if each.containers)
        return cls(tuple(sorted(with_code, key=lambda i: (-i.sizes.total(), i.name))), variant)

    @property
    def leading(self) -> Inventory | None:
        """The library that decides which GPUs are supported: PyTorch's largest, if there is one."""
        return min(
            self.libraries, key=lambda i: is_nvidias(PurePosixPath(i.name).name), default=None
        )

    @property
    def built_for(self) -> Architectures:
        return Architectures.of(self.leading.built_for if self.leading else ())

    @property
    def sizes(self) -> dict[Code, int]:
        return dict(sorted(sum((library.sizes for library in self.libraries), Counter()).items()))

    @property
    def entries(self) -> Counter[Code]:
        return sum((library.entries for library in self.libraries), Counter())

    def runs_on(self, gpu: int) -> bool:
        return self.leading is not None and self.leading.runs_on(gpu)

    def savings(self, prunable: Collection[str]) -> dict[str, int]:
        """Return, for each GPU, the bytes of these libraries that it has no use for."""
        libraries = [library for library in self.libraries if library.name in prunable]
        return {
            capability(gpu): sum(library.bytes_useless_on([gpu]) for library in libraries)
            for gpu in self.built_for.gpus
        }


def survey(path: Path, context: Context) -> Survey:
    if path.is_dir():
        # A library's other names are links to it.
        files = {
            file.resolve(): file for file in files_below(path) if LIBRARY_NAME.fullmatch(file.name)
        }
        found = [take_inventory(file, file.relative_to(path).as_posix()) for file in files.values()]
        tops = (path, path.parent, path / "libtorch", path / "torch")
        return Survey.of(found, _variant_in(tops))
    if not path.is_file():
        raise InputError(f"{path} does not exist.", "Give a library, a folder or an archive.")
    if format_of(path) in ("zip", "gzip", "xz", "bzip2") or path.suffix == ".tar":
        return _survey_archive(path, context)
    if format_of(path) not in ("elf", "pe", "macho", "fatbin"):
        raise InputError(
            f"{path} is not a library, a tarball, a zip or a wheel.", "Check the path."
        )
    return Survey.of([take_inventory(path)], _variant_around(path))


def _variant_around(library: Path) -> Variant | None:
    return _variant_in([library.absolute().parent.parent])


def _variant_in(tops: Sequence[Path]) -> Variant | None:
    if manifest := _first_text(tops, MANIFEST):
        return Manifest.parse(manifest.encode()).variant
    return stated_variant(lambda name: _first_text(tops, name))


def _survey_archive(path: Path, context: Context) -> Survey:
    def is_wanted(name: str) -> object:
        return LIBRARY_NAME.fullmatch(name) or name.endswith((*VARIANT_FILES, MANIFEST))

    with context.cache.workspace() as scratch:
        found = {}
        for file in list_files(path, scratch, is_wanted):
            if file.path and LIBRARY_NAME.fullmatch(file.name):
                found[file.name] = take_inventory(file.path, file.name)
                file.path.unlink()
        # Windows zips hold each DLL twice, in lib/ and in bin/.
        once = {PurePosixPath(name).name: found[name] for name in sorted(found)}
        tops = (scratch / "libtorch", scratch / "torch", scratch)
        return Survey.of(once.values(), _variant_in(tops))


def _first_text(folders: Iterable[Path], name: str) -> str:
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    return read_text(found) if found else ""


def prune_file(library: Path, out: Path, architectures: Architectures, force: bool) -> Pruned:
    if not library.is_file():
        raise InputError(f"{library} is not a file.", "Give the path of a library.")
    soname = read_linkage(library).soname if is_elf(library) else None
    if is_nvidias(soname or library.name):
        raise InputError(
            f"{library} is NVIDIA's {soname or library.name}, whose licence forbids changing it.",
            "Prune PyTorch's libraries, such as libtorch_cuda.so.",
        )
    if out.exists() and out.samefile(library):
        raise InputError(f"--out {out} is the library itself.", "Name another file.")
    if out.is_dir() or (out.exists() and not force):
        raise InputError(f"--out {out} exists.", "Name another file, or replace it with --force.")
    require_space(out.parent, library.stat().st_size, "Pruning")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = hidden_sibling(out, "new")
    try:
        variant = _variant_around(library)
        with writing_to(out):
            pruned = prune(library, draft, architectures.gpus, variant.cuda if variant else None)
        shutil.copymode(library, draft)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return pruned
