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
    standalone: Annotated[
        bool, Option("--standalone", help="Publish the standalone package, for all three systems.")
    ] = False,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="Keep that package on this branch, apart from other files."),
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
    from torchart.api.releasing import Delivery, write_workflow

    targets = write_workflow(out, install, Delivery(registry, standalone, branch), watch, **options)
    document = {"out": out.absolute(), "targets": targets}
    lines = [f"Wrote {out}, which builds:", *(f"  {target}" for target in targets)]
    lines.append("Commit it with your settings, and run it from the Actions tab.")
    if watch:
        lines.append("The daily one's first lines say how to keep GitHub from switching it off.")
    invocation.result(document, lines)
