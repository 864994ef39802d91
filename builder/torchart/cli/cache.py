from dataclasses import asdict
from enum import Enum
from typing import Annotated

from typer import Argument, Option

from torchart.cli import options


class Action(str, Enum):
    show = "show"
    clean = "clean"


def command(
    action: Annotated[Action, Argument(metavar="[show|clean]", show_default=False)] = Action.show,
    keep_downloads: Annotated[
        bool, Option("--keep-downloads", help="Clean only what can be made again offline.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show the cache's sizes, or clean it.

    Cleaning leaves whatever a running build uses.

    Example: torchart cache clean --keep-downloads
    """
    from torchart.api.housekeeping import measure_cache
    from torchart.cli.output import invoke, table
    from torchart.core.sizes import megabytes

    with invoke(as_json) as invocation:
        report = measure_cache(action is Action.clean, keep_downloads, invocation.context)
        rows = [(part.holds, f"{part.entries:,}", megabytes(part.size)) for part in report.parts]
        lines = table(
            [(str(report.path), "Entries", "Size"), *rows, ("all", "", megabytes(report.size))]
        )
        if action is Action.clean:
            lines.append(f"Freed {megabytes(report.freed)}.")
        invocation.result(asdict(report), lines)
