"""What `jll` and `bindings` say of the package that they have written."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from torchart.cli.output import Invocation

if TYPE_CHECKING:
    from torchart import WrittenPackage


def report_package(invocation: Invocation, package: "WrittenPackage", out: Path) -> None:
    done = [f"wrote {', '.join(package.changed)}"] if package.changed else []
    if package.removed:
        done.append(f"removed {len(package.removed)} files that are no longer used")
    invocation.result(
        {**asdict(package), "out": str(out.absolute())},
        [f"{package.name} {package.version} in {out}: {'; '.join(done) or 'nothing changed'}."],
    )
