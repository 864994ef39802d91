from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    repo: Annotated[str, Option(metavar="OWNER/NAME", help="The GitHub repository.")],
    packages: Annotated[
        list[Path] | None,
        Option(
            "--jll",
            metavar="DIR",
            help="Also update, commit and push this JLL, and tag that commit. May be repeated.",
        ),
    ] = None,
    build_number: Annotated[
        int | None,
        Option(min=0, metavar="N", help="The N of the tag, if there is no --jll.  [default: 0]"),
    ] = None,
    draft: Annotated[
        bool, Option("--draft", help="Stop after the upload; the next run publishes the draft.")
    ] = False,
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
    from torchart.config.file import Config
    from torchart.config.targets import destination_for
    from torchart.core.errors import InputError
    from torchart.release.builds import BoundBuilds, Builds
    from torchart.release.jll_project import api_of_package
    from torchart.release.publish import publish, require_publishable, require_repository

    with invoke(as_json) as invocation:
        repository, context = require_repository(repo), invocation.context
        if packages and build_number is not None:
            raise InputError(
                "With --jll, the tag has the package's version.", "Leave out --build-number."
            )
        where = destination_for(Config.load(config), out, artifacts_toml)
        bound, chosen = BoundBuilds(where, torch_version, context), api and api.value
        work: list[tuple[Builds, Path | None]]
        work = [(bound.of(chosen, api_of_package(path)), path) for path in packages or ()]
        work.sort(key=lambda each: each[0][0][0].is_split)
        jobs = [
            ([part for build in builds for part in build], path)
            for builds, path in work or [(builds, None) for builds in bound.of_each(chosen)]
        ]
        for parts, _ in jobs:
            require_publishable(parts, allow_nvidia)
        toml = None if dry_run else where.artifacts_toml
        releases = [
            publish(parts, repository, build_number or 0, toml, context, path, draft)
            for parts, path in jobs
        ]
        rows = []
        for done in releases:
            rows += [("Would upload" if dry_run else "Uploaded", name) for name in done.new]
            rows += [("Already there", name) for name in done.present]
            rows += [("Pushed", done.commit)] if done.commit else []
            rows.append(("Draft" if done.draft else "Release", f"{done.tag} of {repository}"))
        document = {
            "dry_run": dry_run,
            "tag": releases[0].tag,
            "new": [name for done in releases for name in done.new],
            "present": [name for done in releases for name in done.present],
            "releases": [*map(asdict, releases)],
        }
        invocation.result(document, table(rows))
