from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from torchart.cli.output import Invocation, table


def command(
    invocation: Invocation,
    packages: Annotated[list[Path], Argument(metavar="PACKAGE...", show_default=False)],
    registry: Annotated[
        Path, Option(metavar="DIR", help="The registry, which is made if need be.")
    ],
    repo: Annotated[
        str | None,
        Option(metavar="URL", help="Where the package is cloned from.  [default: its git remote]"),
    ] = None,
) -> None:
    """Add packages to a Julia registry of your own.

    Each PACKAGE is a folder in a git repository, and is registered as it is committed.

    Example: torchart register Torch_jll TorchCAPI_jll --registry ../TeamRegistry
    """
    from torchart.api.releasing import register

    done = register(packages, registry, repo, invocation.context)
    rows = [
        (
            "Registered" if each.is_new else "Moved" if each.is_moved else "Already there",
            f"{each.name} {each.version}, from {each.repo}",
        )
        for each in done
    ]
    rows.append(("Next", f"push {registry}; colleagues then run `pkg> registry add URL`"))
    document = {"registry": str(registry.absolute()), "packages": [*map(asdict, done)]}
    invocation.result(document, table(rows))
