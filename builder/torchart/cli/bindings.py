from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder.")],
    standalone: Annotated[
        bool, Option("--standalone", help="Give it a loader and artifacts, in place of a JLL.")
    ] = False,
    *,
    package_version: Annotated[
        str | None, Option(metavar="X.Y.Z", help="Its version.  [default: the next that is due]")
    ] = None,
    **options: Any,
) -> None:
    """Write or update the package of the Julia bindings.

    Example: torchart bindings --out LibTorchCApi
    """
    from torchart.api.releasing import write_bindings
    from torchart.cli.package_report import report_package

    package = write_bindings(
        out,
        standalone=standalone,
        package_version=package_version,
        context=invocation.context,
        **options,
    )
    report_package(invocation, package, out)
