from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    to: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The release.  [default: the newest that pip sees]"),
    ] = None,
    **options: Path | None,
) -> None:
    """Move torchart.yaml to the newest libtorch.

    Example: torchart update
    """
    from torchart.api.housekeeping import update_config

    done = update_config(options["config"], to, invocation.context)
    moved = f"Moved from libtorch {done.before} to {done.after}. Next: torchart build --all"
    invocation.result(asdict(done), [moved if done.changed else f"Still at libtorch {done.after}."])
