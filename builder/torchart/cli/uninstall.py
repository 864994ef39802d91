from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli.output import Invocation, table


def command(
    invocation: Invocation,
    project: Annotated[Path, Option(metavar="DIR", help="The Julia project.")],
) -> None:
    """Take out of a Julia project what install has put in.

    Example: torchart uninstall --project MyProject
    """
    from torchart.api.releasing import uninstall

    done = uninstall(project, context=invocation.context)
    rows = [*(("Removed", name) for name in done.packages), *(("Kept", name) for name in done.kept)]
    rows.append(("Next", "Pkg.gc() in Julia frees the artifacts"))
    invocation.result(asdict(done), table(rows) if done.changed else ["Nothing was installed."])
