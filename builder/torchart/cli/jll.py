from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder.")],
    jll_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The package's version, which later runs keep; or auto."),
    ] = None,
    **options: Any,
) -> None:
    """Write or update the JLL package.

    Example: torchart jll --out Torch_jll
    """
    from torchart.api.releasing import write_jll
    from torchart.cli.package_report import report_package

    jll = write_jll(out, jll_version=jll_version, context=invocation.context, **options)
    report_package(invocation, jll, out)
