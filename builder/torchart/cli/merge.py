from pathlib import Path
from typing import Annotated

from typer import Argument

from torchart.cli import options


def command(
    files: Annotated[list[Path], Argument(metavar="FILE...", show_default=False)],
    artifacts_toml: options.ArtifactsToml = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Join the Artifacts.toml files of several builds into one.

    Example: torchart merge linux/Artifacts.toml cuda/Artifacts.toml
    """
    from torchart.api.releasing import merge
    from torchart.cli.output import invoke

    with invoke(as_json) as invocation:
        target, entries = merge(files, artifacts_toml, config, invocation.context)
        document = {
            "artifacts_toml": str(target.absolute()),
            "entries": [{"name": entry.name, "triple": str(entry.triple)} for entry in entries],
        }
        invocation.result(document, [f"Bound {e.name} for {e.triple} in {target}" for e in entries])
