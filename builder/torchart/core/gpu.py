"""Kinds of GPU code, which GPUs can run them, and lists of them as people and tools write them.

A GPU is its compute capability: 86 for 8.6.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from torchart.core.errors import InputError

_PREFIXES = {"cubin": "sm", "ptx": "compute", "lto": "lto"}
# PyTorch's rule for Jetson, whose GPUs share no binary code with the others of their major version.
_JETSONS = (53, 62, 72, 87, 101)
# From this CUDA release on, these two do run the code of lower GPUs.
_UNIFIED_SINCE, _UNIFIED_JETSONS = (13, 2), (72, 87)
# CUDA 13 has renamed this chip.
_THOR = {101, 110}

CudaRelease = tuple[int, int]


def capability(gpu: int) -> str:
    return f"{gpu // 10}.{gpu % 10}"


@dataclass(frozen=True, order=True, slots=True)
class Code:
    """One kind of GPU code. `feature_set` is "a" if it is tied to one GPU, "f" to its family."""

    kind: str
    number: int
    feature_set: str = ""

    def runs_on(self, gpu: int, cuda: CudaRelease | None = None) -> bool:
        """Tell whether a GPU runs this code, if `cuda` made it. selection.jl has the same rule."""
        if self.number == gpu or {self.number, gpu} == _THOR:
            return True
        if self.feature_set == "a" or self.number > gpu:
            return False
        if self.kind != "cubin" and not self.feature_set:
            return True
        is_unified = gpu in _UNIFIED_JETSONS and cuda is not None and cuda >= _UNIFIED_SINCE
        stands_apart = self.number in _JETSONS or (gpu in _JETSONS and not is_unified)
        return self.number // 10 == gpu // 10 and not stands_apart

    def __str__(self) -> str:
        return f"{_PREFIXES[self.kind]}_{self.number}{self.feature_set}"


def best_for(gpu: int, codes: Iterable[Code], cuda: CudaRelease | None = None) -> Code | None:
    """Return the nearest cubin, else the nearest code that the driver can compile."""
    usable = (code for code in codes if code.runs_on(gpu, cuda))
    return max(usable, key=lambda code: (code.kind == "cubin", code.number, code), default=None)


_ITEM = re.compile(
    r"(?P<prefix>sm_?|compute_)?(?:(?P<major>[1-9]\d?)\.|(?P<digits>[3-9]|[12]\d))(?P<minor>\d)"
    r"(?P<feature_set>[af]?)(?P<suffix>\+ptx|-real|-virtual)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Architectures:
    codes: tuple[Code, ...]

    @classmethod
    def of(cls, codes: Iterable[Code]) -> "Architectures":
        compilable = {code for code in codes if code.kind != "lto"}
        return cls(tuple(sorted(compilable, key=lambda c: (c.number, c.feature_set, c.kind))))

    @classmethod
    def parse(cls, text: str, option: str = "--cuda-arch") -> "Architectures":
        codes = []
        for item in re.split(r"[;,\s]+", re.sub(r"\s*\+\s*", "+", text).strip(";, \t\r\n")):
            match = _ITEM.fullmatch(item.lower())
            if match is None:
                raise InputError(
                    f"{option}: {item!r} is not a GPU architecture.",
                    'Give compute capabilities, like "8.6;9.0+PTX" or sm_86,sm_90.',
                )
            number = int((match["major"] or match["digits"]) + match["minor"])
            is_virtual = match["prefix"] == "compute_" or match["suffix"] == "-virtual"
            if not is_virtual:
                codes.append(Code("cubin", number, match["feature_set"]))
            if is_virtual or match["suffix"] == "+ptx":
                codes.append(Code("ptx", number, match["feature_set"]))
        return cls.of(codes)

    @property
    def gpus(self) -> list[int]:
        return sorted({code.number for code in self.codes})

    def torch_list(self) -> str:
        """Return a TORCH_CUDA_ARCH_LIST, which cannot name PTX without its cubin."""
        return ";".join(
            f"{capability(number)}{feature_set}{'+PTX' * ('ptx' in kinds)}"
            for (number, feature_set), kinds in self._kinds().items()
        )

    def gencode_flags(self) -> str:
        return " ".join(
            f"-gencode=arch=compute_{code.number}{code.feature_set},code={code}"
            for code in self.codes
        )

    def cmake_list(self) -> str:
        suffixes: dict[tuple[str, ...], str] = {("cubin",): "-real", ("ptx",): "-virtual"}
        return ";".join(
            f"{number}{feature_set}{suffixes.get(kinds, '')}"
            for (number, feature_set), kinds in self._kinds().items()
        )

    def _kinds(self) -> dict[tuple[int, str], tuple[str, ...]]:
        kinds: dict[tuple[int, str], tuple[str, ...]] = {}
        for code in self.codes:
            key = (code.number, code.feature_set)
            kinds[key] = (*kinds.get(key, ()), code.kind)
        return kinds
