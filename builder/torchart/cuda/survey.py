"""The GPU code in a library, a folder, a zip or a wheel."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from torchart.archives.zips import require_zip
from torchart.binary.formats import LIBRARY_NAME
from torchart.binary.gpu_code import Code, capability
from torchart.binary.gpu_inventory import Inventory, take_inventory
from torchart.cache import Blob
from torchart.context import Context
from torchart.cuda.architectures import Architectures
from torchart.cuda.rules import is_nvidias
from torchart.errors import InputError
from torchart.files import files_below
from torchart.libtorch.archives import ZipArchive
from torchart.libtorch.probe import stated_variant
from torchart.variants import Variant


@dataclass(frozen=True)
class Survey:
    """Only the libraries that hold GPU code, largest first."""

    libraries: tuple[Inventory, ...]
    variant: Variant | None = None

    @classmethod
    def of(cls, inventories: Iterable[Inventory], variant: Variant | None = None) -> "Survey":
        with_code = (inventory for inventory in inventories if inventory.containers)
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

    def savings(self, prunable: Collection[str]) -> dict[str, int]:
        """For each GPU, the bytes of these libraries that it has no use for."""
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
        return Survey.of(found, stated_variant(lambda name: _first_text(tops, name)))
    if not path.is_file():
        raise InputError(f"{path} does not exist.", "Give a library, a folder, a zip or a wheel.")
    with path.open("rb") as stream:
        start = stream.read(4)
    if start.startswith(b"PK"):
        return _survey_zip(path, context)
    if not start.startswith((b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\x50\xed\x55\xba")):
        raise InputError(f"{path} is not a library, a zip or a wheel.", "Unpack it first.")
    above = [path.parent.parent]
    return Survey.of([take_inventory(path)], stated_variant(lambda name: _first_text(above, name)))


def _survey_zip(path: Path, context: Context) -> Survey:
    require_zip(path)
    with context.cache.workspace() as scratch:
        archive = ZipArchive(Blob(path, scratch.name), context.cache, scratch / "unpacked")

        def one_at_a_time() -> Iterator[Inventory]:
            # Windows zips hold each DLL twice, in lib/ and in bin/.
            members = {PurePosixPath(name).name: name for name in sorted(archive.names)}
            for name in filter(LIBRARY_NAME.fullmatch, members.values()):
                yield take_inventory(archive.path(name), name)
                archive.path(name).unlink()

        def text(name: str) -> str:
            members = (top + name for top in ("libtorch/", "torch/", ""))
            found = next((member for member in members if member in archive.names), None)
            return archive.path(found).read_text("utf-8", "replace") if found else ""

        return Survey.of(one_at_a_time(), stated_variant(text))


def _first_text(folders: Iterable[Path], name: str) -> str:
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    return found.read_text("utf-8", "replace") if found else ""
