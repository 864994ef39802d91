"""What `jll` and `bindings` say of the package that they have written."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from torchart.cli.output import Invocation

if TYPE_CHECKING:
    from torchart import WrittenPackage

_MOST_LISTED = 20


def report_package(invocation: Invocation, package: "WrittenPackage", out: Path) -> None:
    count = len(package.changed)
    files = ", ".join(package.changed) if count <= _MOST_LISTED else f"{count} files"
    done = [f"wrote {files}"] if count else []
    if package.removed:
        done.append(f"removed {len(package.removed)} files that are no longer used")
    invocation.result(
        {**asdict(package), "out": str(out.absolute())},
        [f"{package.name} {package.version} in {out}: {'; '.join(done) or 'nothing changed'}."],
    )
