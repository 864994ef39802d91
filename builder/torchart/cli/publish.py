from dataclasses import asdict
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    repo: Annotated[str, Option(metavar="OWNER/NAME", help="The GitHub repository.")],
    build_number: Annotated[
        int, Option(min=0, metavar="N", help="The N of the JLL's version X.Y.Z+N.")
    ] = 0,
    allow_nvidia: Annotated[
        bool, Option("--allow-nvidia", help="Publish NVIDIA's libraries too.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and show; change nothing.")] = False,
    api: options.BoundApi = None,
    torch_version: options.BoundVersion = None,
    out: options.Tarballs = None,
    artifacts_toml: options.ArtifactsToml = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Upload the tarballs to a GitHub release.

    Artifacts.toml then points at them.

    Example: GITHUB_TOKEN=... torchart publish --repo OWNER/Torch_jll.jl
    """
    from torchart.cli.invocation import invoke, table
    from torchart.release.builds import checked_builds
    from torchart.release.config import Config
    from torchart.release.publish import publish, require_publishable, require_repository
    from torchart.release.targets import destination_for

    with invoke(as_json) as invocation:
        repository, context = require_repository(repo), invocation.context
        where = destination_for(Config.load(config), out, artifacts_toml)
        builds = checked_builds(where, api and api.value, torch_version, context)
        parts = [part for build in builds for part in build]
        require_publishable(parts, allow_nvidia)
        toml = None if dry_run else where.artifacts_toml
        done = publish(parts, repository, build_number, toml, context)
        rows = [("Would upload" if dry_run else "Uploaded", name) for name in done.new]
        rows += [("Already there", name) for name in done.present]
        rows.append(("Release", f"{done.tag} of {repository}"))
        invocation.result({"dry_run": dry_run, **asdict(done)}, table(rows))
