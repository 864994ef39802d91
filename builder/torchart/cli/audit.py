from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from torchart.cli import options

_SCHEMA = Path(__file__).parents[1] / "checks/schema.json"


def _show_schema(wanted: bool) -> None:
    if wanted:
        print(_SCHEMA.read_text("utf-8"), end="")
        raise Exit


def command(
    path: Annotated[Path, Argument(metavar="PATH", show_default=False)],
    triple: Annotated[
        str | None,
        Option(
            "--triple",
            metavar="TRIPLE",
            help="The platform that it is meant for.  [default: its manifest's, or its name's]",
        ),
    ] = None,
    load: Annotated[
        bool, Option("--load", help="Also load it in a child process, which runs its code.")
    ] = False,
    max_asset_size: options.MaxAssetSize = None,
    schema: Annotated[
        bool,
        Option("--schema", callback=_show_schema, is_eager=True, help="Print --json's schema."),
    ] = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Find what would keep a libtorch build from loading.

    PATH is a tarball, a zip, a wheel, a folder or a library, whoever made it.

    Example: torchart audit libtorch.zip --triple x86_64-linux-gnu-cxx11
    """
    from torchart.api.checking import audit
    from torchart.cli.output import invoke
    from torchart.core.errors import CheckError

    with invoke(as_json, verbose) as invocation:
        report = audit(
            path,
            triple=triple,
            load=load,
            max_asset_size=max_asset_size,
            context=invocation.context,
        )
        lines = [f"{f.severity}: {f}\n  {f.fix}".rstrip() for f in report.findings]
        counts = Counter(finding.severity for finding in report.findings)
        lines.append(
            f"Libraries: {len(report.libraries)}. Errors: {counts['error']}. "
            f"Warnings: {counts['warning']}. Load test: {report.load_test}."
        )
        invocation.result(asdict(report), lines)
    if not report.ok:
        raise Exit(CheckError.exit_code)
