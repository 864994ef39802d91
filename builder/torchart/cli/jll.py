from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder.")],
    api: options.BoundApi = None,
    torch_version: options.BoundVersion = None,
    artifacts_toml: options.ArtifactsToml = None,
    tarballs: Annotated[
        Path | None, Option(metavar="DIR", help="The folder of the tarballs.  [default: artifacts]")
    ] = None,
    config: options.Config = None,
    as_json: options.Json = False,
    offline: options.Offline = False,
) -> None:
    """Write or update the JLL package.

    Example: torchart jll --out Torch_jll
    """
    from torchart.cli.invocation import invoke
    from torchart.release.builds import checked_builds
    from torchart.release.config import Config
    from torchart.release.jll import write_jll
    from torchart.release.targets import destination_for

    with invoke(as_json, offline=offline) as invocation:
        where = destination_for(Config.load(config), tarballs, artifacts_toml)
        builds = checked_builds(where, api and api.value, torch_version, invocation.context)
        jll = write_jll(builds, out, invocation.context.progress)
        state = f"wrote {', '.join(jll.changed)}" if jll.changed else "nothing changed"
        invocation.result(
            {
                "name": jll.name,
                "version": jll.version,
                "out": str(out.absolute()),
                "changed": jll.changed,
            },
            [f"{jll.name} {jll.version} in {out}: {state}."],
        )
