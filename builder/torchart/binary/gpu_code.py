"""Kinds of GPU code, and which GPUs can run them. A GPU is its compute capability: 86 for 8.6."""

from collections.abc import Iterable
from dataclasses import dataclass

_PREFIXES = {"cubin": "sm", "ptx": "compute", "lto": "lto"}


def capability(gpu: int) -> str:
    return f"{gpu // 10}.{gpu % 10}"


@dataclass(frozen=True, order=True, slots=True)
class Code:
    """`variant` is "a" for code tied to one GPU, "f" for code tied to its family, else empty."""

    kind: str
    number: int
    variant: str = ""

    def runs_on(self, gpu: int) -> bool:
        if self.variant == "a":
            return self.number == gpu
        is_portable = self.kind != "cubin" and not self.variant
        return self.number <= gpu and (is_portable or self.number // 10 == gpu // 10)

    def __str__(self) -> str:
        return f"{_PREFIXES[self.kind]}_{self.number}{self.variant}"


def best_for(gpu: int, codes: Iterable[Code]) -> Code | None:
    """The nearest cubin, else the nearest code that the driver can compile."""
    usable = (code for code in codes if code.runs_on(gpu))
    return max(usable, key=lambda code: (code.kind == "cubin", code.number, code), default=None)
