from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder.")],
    api: options.BoundApi = None,
    torch_version: options.BoundVersion = None,
    jll_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The package's version, which later runs keep; or auto."),
    ] = None,
    artifacts_toml: options.ArtifactsToml = None,
    tarballs: options.BoundTarballs = None,
    config: options.Config = None,
    as_json: options.Json = False,
    offline: options.Offline = False,
) -> None:
    """Write or update the JLL package.

    Example: torchart jll --out Torch_jll
    """
    from torchart.api.releasing import write_jll
    from torchart.cli.output import invoke
    from torchart.cli.package_report import report_package

    with invoke(as_json, offline=offline) as invocation:
        jll = write_jll(
            out,
            api=api,
            torch_version=torch_version,
            jll_version=jll_version,
            artifacts_toml=artifacts_toml,
            tarballs=tarballs,
            config=config,
            context=invocation.context,
        )
        report_package(invocation, jll, out)
