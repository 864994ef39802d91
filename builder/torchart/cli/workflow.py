from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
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
    watch: Annotated[
        bool, Option("--watch", help="Add a daily one that prepares the update to a new libtorch.")
    ] = False,
    **options: Any,
) -> None:
    """Write a GitHub Actions workflow for torchart.yaml.

    Example: torchart workflow --install ./torchart
    """
    from torchart.api.releasing import write_workflow

    targets = write_workflow(out, install, registry, watch, **options)
    document = {"out": out.absolute(), "targets": targets}
    invocation.result(document, [f"Wrote {out}. Commit it, and run it from the Actions tab."])
