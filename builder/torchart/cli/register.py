from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from torchart.cli import options


def command(
    packages: Annotated[list[Path], Argument(metavar="PACKAGE...", show_default=False)],
    registry: Annotated[
        Path, Option(metavar="DIR", help="The registry, which is made if need be.")
    ],
    repo: Annotated[
        str | None,
        Option(metavar="URL", help="Where the package is cloned from.  [default: its git remote]"),
    ] = None,
    as_json: options.Json = False,
    offline: options.Offline = False,
) -> None:
    """Add packages to a Julia registry of your own.

    Each PACKAGE is a folder in a git repository, and is registered as it is committed.

    Example: torchart register Torch_jll TorchCAPI_jll --registry ../TeamRegistry
    """
    from torchart.api.releasing import register
    from torchart.cli.output import invoke, table

    with invoke(as_json, offline=offline) as invocation:
        done = register(packages, registry, repo, invocation.context)
        rows = [
            (
                "Registered" if each.is_new else "Already there",
                f"{each.name} {each.version}, from {each.repo}",
            )
            for each in done
        ]
        rows.append(("Next", f"push {registry}; colleagues then run `pkg> registry add URL`"))
        document = {"registry": str(registry.absolute()), "packages": [*map(asdict, done)]}
        invocation.result(document, table(rows))
