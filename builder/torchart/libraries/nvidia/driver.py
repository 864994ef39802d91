"""NVIDIA's driver on this machine, and which CUDA builds it can run."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from torchart.core.errors import ToolchainError
from torchart.core.gpu import Code, capability
from torchart.core.resources import PACKAGE
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.host.process import run


@dataclass(frozen=True)
class Driver:
    """NVIDIA's driver and its GPUs.

    `cuda` is the newest CUDA that it supports. A GPU is its compute capability: 86 for 8.6.
    """

    cuda: tuple[int, int]
    gpus: tuple[int, ...]

    def has_major_version_for(self, cuda: tuple[int, int]) -> bool:
        """From CUDA 11 on, a driver runs all of its major version's binaries, but not their PTX."""
        return self.cuda >= cuda or 11 <= cuda[0] == self.cuda[0]

    def gpus_served(self, cuda: tuple[int, int], codes: Iterable[Code]) -> int:
        """Count the GPUs that can run a build. The JLL's selection.jl has the same rule."""
        if not self.has_major_version_for(cuda):
            return 0
        is_current = self.cuda >= cuda
        usable = [code for code in codes if is_current or code.kind == "cubin"]
        return sum(any(code.runs_on(gpu, cuda) for code in usable) for gpu in self.gpus)

    def ranked(self, builds: Mapping[Variant, Iterable[Code]]) -> list[Variant]:
        """Return the builds that can run, best first. ranking.toml has cases for this and the JLL.

        A CUDA that is newer than the driver's runs too, but cannot compile its PTX.
        """
        ranks = {
            variant: (self.gpus_served(cuda, codes), cuda <= self.cuda, cuda)
            for variant, codes in builds.items()
            if (cuda := variant.cuda)
        }
        return sorted((each for each in ranks if ranks[each][0]), key=ranks.__getitem__)[::-1]

    def __str__(self) -> str:
        gpus = ", ".join(map(capability, self.gpus)) or "none"
        return f"up to CUDA {self.cuda[0]}.{self.cuda[1]}; GPUs: {gpus}"


def find_driver(context: Context) -> Driver:
    script = PACKAGE / "libraries/nvidia/driver_check.py"
    outcome = run([sys.executable, "-I", script], context)
    if outcome.status != 0:
        raise ToolchainError(f"{outcome.tail(1)}.", "Only computing on a GPU needs one.")
    found = json.loads(outcome.tail(1))
    return Driver((found["cuda"][0], found["cuda"][1]), tuple(found["gpus"]))
