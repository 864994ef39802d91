from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="FILE", help="Where the workflow goes.")] = Path(
        ".github/workflows/torchart.yml"
    ),
    install: Annotated[
        str | None,
        Option(metavar="REQUIREMENT", help="How pip gets torchart.  [default: as it was got here]"),
    ] = None,
    registry: Annotated[
        str | None,
        Option(metavar="OWNER/NAME", help="The Julia registry that it registers in by default."),
    ] = None,
    config: options.Config = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a GitHub Actions workflow for torchart.yaml.

    Example: torchart workflow --install ./torchart
    """
    from torchart.api.releasing import write_workflow
    from torchart.cli.output import invoke

    with invoke(as_json) as invocation:
        targets = write_workflow(out, install, registry, config, force)
        document = {"out": out.absolute(), "targets": targets}
        invocation.result(document, [f"Wrote {out}. Commit it, and run it from the Actions tab."])
