"""Removing GPU code from a linked library. No code or data changes its address."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from torchart.binary.elf import is_elf
from torchart.binary.elf_image import open_image
from torchart.binary.fatbin import read as fatbin
from torchart.binary.fatbin.inventory import FATBIN_SECTION, unreadable
from torchart.binary.fatbin.read import Container, FatbinError
from torchart.binary.fatbin.repack import Repacking, UnmovableError
from torchart.core.errors import InputError
from torchart.core.files import copy_range
from torchart.core.gpu import Code, CudaRelease, capability

_ALIGNMENT = 8


class NoCodeLeftError(InputError):
    """A GPU asked for can run none of a library's code."""


@dataclass(frozen=True)
class Pruned:
    """What pruning did to a library.

    `kept_in_place` says why the file could not shrink. It still compresses as if it had.
    """

    size_before: int
    size_after: int
    entries_before: int
    entries_after: int
    kept_in_place: str | None


def prune(
    source: Path, target: Path, gpus: Sequence[int], cuda: CudaRelease | None = None
) -> Pruned:
    """Write `target`, which must be another file, with only the code that `gpus` can run."""
    start, end = _fatbin_section(source)
    with source.open("rb") as stream:
        try:
            containers = fatbin.read_containers(stream, start, end)
        except FatbinError as error:
            raise unreadable(source.name, error) from error
        useful = _useful_code(source, containers, gpus, cuda)
        kept = [_what_to_keep(container, useful) for container in containers]
        offsets = [container.offset for container in containers]
        packed, packed_end = _packed_offsets(kept, start)
        try:
            repacking = Repacking(source, dict(zip(offsets, packed, strict=True)), packed_end)
            offsets, hole, obstacle = packed, repacking.hole_size, None
        except UnmovableError as error:
            repacking, hole, obstacle = None, 0, str(error)
        with target.open("w+b") as output:
            copy_range(stream, output, 0, start)
            for container, offset in zip(kept, offsets, strict=True):
                output.seek(offset)
                _write_container(stream, output, container)
            output.truncate(end - hole)
            output.seek(end - hole)
            copy_range(stream, output, end, source.stat().st_size - end)
            if repacking:
                repacking.apply(output)
    before, after = (sum(len(c.entries) for c in group) for group in (containers, kept))
    return Pruned(source.stat().st_size, target.stat().st_size, before, after, obstacle)


def _fatbin_section(path: Path) -> tuple[int, int]:
    if not is_elf(path):
        raise InputError(f"{path} is not an ELF library.", "Only Linux libraries can be pruned.")
    with open_image(path) as image:
        section = image.section_named(FATBIN_SECTION)
    if section is None:
        raise InputError(f"{path} holds no GPU code.", "`torchart archs` shows which libraries do.")
    return section.offset, section.offset + section.size


def _useful_code(
    path: Path, containers: Iterable[Container], gpus: Sequence[int], cuda: CudaRelease | None
) -> set[Code]:
    """Return the code that any of the GPUs runs, and require some for each."""
    codes = sorted({entry.code for container in containers for entry in container.entries})
    for gpu in gpus:
        if not any(code.runs_on(gpu, cuda) for code in codes):
            raise NoCodeLeftError(
                f"{path.name} has no code for compute capability {capability(gpu)}.",
                f"It has {' '.join(map(str, codes)) or 'none'}. Change --cuda-arch.",
            )
    return {code for code in codes if any(code.runs_on(gpu, cuda) for gpu in gpus)}


def _what_to_keep(container: Container, useful: Collection[Code]) -> Container:
    kept = [entry for entry in container.entries if entry.code in useful]
    # The library registers every container, and no driver is known to accept an empty one.
    kept = kept or sorted(container.entries, key=lambda entry: entry.size)[:1]
    return Container(container.offset, tuple(kept))


def _packed_offsets(containers: Iterable[Container], start: int) -> tuple[list[int], int]:
    offsets = []
    for container in containers:
        # Never beyond where it was, however oddly that was aligned.
        offsets.append(min(start + -start % _ALIGNMENT, container.offset))
        start = offsets[-1] + container.size
    return offsets, start


def _write_container(source: BinaryIO, output: BinaryIO, container: Container) -> None:
    header = fatbin.CONTAINER_HEADER
    output.write(
        header.pack(fatbin.MAGIC, fatbin.VERSION, header.size, container.size - header.size)
    )
    for entry in container.entries:
        copy_range(source, output, entry.offset, entry.size)
