"""The GPU code that one library holds."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from torchart.binary.elf import is_elf
from torchart.binary.elf_headers import SHF_EXECINSTR, SHT_PROGBITS
from torchart.binary.elf_image import open_image
from torchart.binary.fatbin.read import Container, FatbinError, find_containers, read_containers
from torchart.core.errors import InputError
from torchart.core.gpu import Code, CudaRelease, best_for

FATBIN_SECTION = ".nv_fatbin"
_RELOCATABLE_SECTION = "__nv_relfatbin"
# CUDA 10 writes PTX 6, CUDA 11 writes PTX 7, and so on.
_CUDA_LESS_PTX = 4


@dataclass(frozen=True)
class Inventory:
    """How much GPU code of each kind a library holds.

    `mixes` counts the containers that hold each set of code. `cuda` is the release that made it.
    """

    name: str
    entries: Counter[Code]
    sizes: Counter[Code]
    mixes: Counter[frozenset[Code]]
    cuda: CudaRelease | None = None

    @property
    def containers(self) -> int:
        return self.mixes.total()

    @property
    def built_for(self) -> list[Code]:
        """What most containers hold. The rest are a few kernels tuned for one GPU."""
        holders = {
            code: sum(n for mix, n in self.mixes.items() if code in mix) for code in self.sizes
        }
        return sorted(code for code, count in holders.items() if 2 * count > self.containers)

    def code_used_on(self, gpu: int) -> Counter[Code]:
        """Count, for each code, the containers in which it is the one that this GPU would run."""
        used: Counter[Code] = Counter()
        for mix, count in self.mixes.items():
            if best := best_for(gpu, mix, self.cuda):
                used[best] += count
        return used

    def runs_on(self, gpu: int) -> bool:
        return 2 * self.code_used_on(gpu).total() > self.containers

    def bytes_useless_on(self, gpus: Iterable[int]) -> int:
        wanted = list(gpus)
        useless = (c for c in self.sizes if not any(c.runs_on(gpu, self.cuda) for gpu in wanted))
        return sum(self.sizes[code] for code in useless)


def take_inventory(path: Path, name: str | None = None) -> Inventory:
    inventory = Inventory(name or path.name, Counter(), Counter(), Counter())
    try:
        with path.open("rb") as stream:
            for container in _containers(path, stream):
                if container.entries:
                    inventory.mixes[frozenset(entry.code for entry in container.entries)] += 1
                for entry in container.entries:
                    inventory.entries[entry.code] += 1
                    inventory.sizes[entry.code] += entry.size
    except FatbinError as error:
        raise unreadable(inventory.name, error) from error
    return inventory


def cuda_major_of(path: Path) -> int | None:
    """Return the major version of the CUDA that compiled a library's newest PTX, if it has any."""
    try:
        with path.open("rb") as stream:
            entries = (entry for each in _containers(path, stream) for entry in each.entries)
            versions = {entry.version for entry in entries if entry.code.kind == "ptx"}
    except FatbinError as error:
        raise unreadable(path.name, error) from error
    return max(versions) + _CUDA_LESS_PTX if versions else None


def unreadable(name: str, error: FatbinError) -> InputError:
    return InputError(
        f"The GPU code of {name} is damaged, or in a format that torchart does not know: {error}.",
        "Get a whole copy of it. If it is whole, it needs a newer torchart.",
    )


def _containers(path: Path, stream: BinaryIO) -> Iterator[Container]:
    if not is_elf(path):
        yield from find_containers(stream, 0, path.stat().st_size)
        return
    with open_image(path) as image:
        named = [(image.name_of(s), s) for s in image.sections if s.kind == SHT_PROGBITS]
    for name, section in named:
        start, end = section.offset, section.offset + section.size
        if name in (FATBIN_SECTION, _RELOCATABLE_SECTION):
            yield from read_containers(stream, start, end)
        elif not section.flags & SHF_EXECINSTR:
            # NVIDIA's libraries also keep containers among their data.
            yield from find_containers(stream, start, end)
