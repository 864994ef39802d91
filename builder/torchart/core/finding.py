"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from torchart.core.errors import CheckError

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """Something that a check has found, with its cause and fix.

    `code` is stable, for programs to match on.
    """

    code: str
    file: str
    cause: str
    fix: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.file}: {self.cause} [{self.code}]"


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def refuse_faults(findings: Iterable[Finding]) -> None:
    if faults := errors_among(findings):
        raise CheckError(
            "\n".join(
                ["The artifact failed its checks, so it was not written.", *map(str, faults)]
            ),
            "\n".join(dict.fromkeys(fault.fix for fault in faults)),
        )


def some_of(names: Iterable[str], shown: int = 5) -> str:
    listed = sorted(names)
    more = f" and {len(listed) - shown:,} more" if len(listed) > shown else ""
    return ", ".join(listed[:shown]) + more
