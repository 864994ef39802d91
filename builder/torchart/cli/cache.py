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
    from torchart.cli.invocation import invoke, table
    from torchart.core.sizes import megabytes
    from torchart.host.cache_usage import clean, usage

    with invoke(as_json) as invocation:
        cache = invocation.context.cache
        before = parts = usage(cache)
        if action is Action.clean:
            clean(cache, keep_downloads)
            parts = usage(cache)
        total = sum(part.size for part in parts)
        freed = max(sum(part.size for part in before) - total, 0)
        rows = [(part.holds, f"{part.entries:,}", megabytes(part.size)) for part in parts]
        lines = table([(str(cache.root), "Entries", "Size"), *rows, ("all", "", megabytes(total))])
        invocation.result(
            {
                "path": str(cache.root),
                "size": total,
                "freed": freed,
                "parts": [*map(asdict, parts)],
            },
            lines + [f"Freed {megabytes(freed)}."] * (action is Action.clean),
        )
