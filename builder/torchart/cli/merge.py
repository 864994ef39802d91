from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    files: Annotated[list[Path], Argument(metavar="FILE...", show_default=False)],
    **options: Any,
) -> None:
    """Join the Artifacts.toml files of several builds into one.

    Example: torchart merge linux/Artifacts.toml cuda/Artifacts.toml
    """
    from torchart.api.releasing import merge

    target, entries = merge(files, invocation.context, **options)
    document = {
        "artifacts_toml": str(target.absolute()),
        "entries": [{"name": entry.name, "triple": str(entry.triple)} for entry in entries],
    }
    invocation.result(document, [f"Bound {e.name} for {e.triple} in {target}" for e in entries])
