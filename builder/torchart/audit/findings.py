"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from torchart.errors import CheckError


@dataclass(frozen=True)
class Finding:
    """`code` is stable, for programs to match on."""

    code: str
    file: str
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause} [{self.code}]"


def refuse_faults(findings: Iterable[Finding]) -> None:
    if faults := list(findings):
        raise CheckError(
            "\n".join(
                ["The artifact failed its checks, so it was not written.", *map(str, faults)]
            ),
            " ".join(dict.fromkeys(fault.fix for fault in faults)),
        )
