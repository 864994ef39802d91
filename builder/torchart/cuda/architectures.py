"""Lists of GPU architectures, as people write them and as build tools want them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from torchart.binary.gpu_code import Code, capability
from torchart.errors import InputError

_ITEM = re.compile(
    r"(?P<prefix>sm_?|compute_)?(?:(?P<major>[1-9]\d?)\.|(?P<digits>[3-9]|[12]\d))(?P<minor>\d)"
    r"(?P<variant>[af]?)(?P<suffix>\+ptx|-real|-virtual)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Architectures:
    codes: tuple[Code, ...]

    @classmethod
    def of(cls, codes: Iterable[Code]) -> "Architectures":
        compilable = {code for code in codes if code.kind != "lto"}
        return cls(tuple(sorted(compilable, key=lambda c: (c.number, c.variant, c.kind))))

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
                codes.append(Code("cubin", number, match["variant"]))
            if is_virtual or match["suffix"] == "+ptx":
                codes.append(Code("ptx", number, match["variant"]))
        return cls.of(codes)

    @property
    def gpus(self) -> list[int]:
        return sorted({code.number for code in self.codes})

    def torch_list(self) -> str:
        """A TORCH_CUDA_ARCH_LIST, which cannot name PTX without its cubin."""
        return ";".join(
            f"{capability(number)}{variant}{'+PTX' * ('ptx' in kinds)}"
            for (number, variant), kinds in self._kinds().items()
        )

    def gencode_flags(self) -> str:
        return " ".join(
            f"-gencode=arch=compute_{code.number}{code.variant},code={code}" for code in self.codes
        )

    def cmake_list(self) -> str:
        suffixes: dict[tuple[str, ...], str] = {("cubin",): "-real", ("ptx",): "-virtual"}
        return ";".join(
            f"{number}{variant}{suffixes.get(kinds, '')}"
            for (number, variant), kinds in self._kinds().items()
        )

    def _kinds(self) -> dict[tuple[int, str], tuple[str, ...]]:
        kinds: dict[tuple[int, str], tuple[str, ...]] = {}
        for code in self.codes:
            key = (code.number, code.variant)
            kinds[key] = (*kinds.get(key, ()), code.kind)
        return kinds
