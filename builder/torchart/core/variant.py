"""libtorch's variants: the CPU build, and one build per CUDA release."""

import re
from dataclasses import dataclass

from torchart.core.errors import InputError

_CUDA = re.compile(r"(?:cu|cuda)?[-+ ]?(9|[1-9]\d)\.?(\d)")


@dataclass(frozen=True)
class Variant:
    cuda: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> "Variant":
        """Read `cpu`, `cu128`, `cuda12.8`, or the value of a triple's cuda tag."""
        word = text.strip().lower()
        if word in ("cpu", "none"):
            return cls()
        if match := _CUDA.fullmatch(word):
            return cls((int(match[1]), int(match[2])))
        raise InputError(
            f"{text!r} is not a variant.",
            "Use cpu, or a CUDA release such as cu128. `torchart list` shows the known ones.",
        )

    @property
    def tag(self) -> str:
        """The value of the `cuda` platform tag."""
        return f"{self.cuda[0]}.{self.cuda[1]}" if self.cuda else "none"

    def __str__(self) -> str:
        return f"cu{self.cuda[0]}{self.cuda[1]}" if self.cuda else "cpu"


CPU = Variant()
