from dataclasses import asdict
from enum import Enum
from typing import Annotated

from typer import Argument, Option

from torchart.cli.output import Invocation, table


class Action(str, Enum):
    show = "show"
    clean = "clean"


def command(
    invocation: Invocation,
    action: Annotated[Action, Argument(metavar="[show|clean]", show_default=False)] = Action.show,
    keep_downloads: Annotated[
        bool, Option("--keep-downloads", help="Clean only what can be made again offline.")
    ] = False,
) -> None:
    """Show the cache's sizes, or clean it.

    Cleaning leaves whatever a running build uses.

    Example: torchart cache clean --keep-downloads
    """
    from torchart.api.housekeeping import measure_cache
    from torchart.core.sizes import megabytes

    report = measure_cache(action == Action.clean, keep_downloads, invocation.context)
    rows = [(part.holds, f"{part.entries:,}", megabytes(part.size)) for part in report.parts]
    lines = table(
        [(str(report.path), "Entries", "Size"), *rows, ("all", "", megabytes(report.size))]
    )
    if action == Action.clean:
        lines.append(f"Freed {megabytes(report.freed)}.")
    invocation.result(asdict(report), lines)
