from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation, table


def command(
    invocation: Invocation,
    repo: Annotated[
        str | None,
        Option(metavar="OWNER/NAME", help="The GitHub repository.  [default: the package's]"),
    ] = None,
    standalone: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write, commit and push the standalone package there."),
    ] = None,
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
        Option(min=0, metavar="N", help="The N of the tag, if there is no package.  [default: 0]"),
    ] = None,
    draft: Annotated[
        bool, Option("--draft", help="Stop after the upload; the next run publishes the draft.")
    ] = False,
    allow_nvidia: Annotated[
        bool, Option("--allow-nvidia", help="Publish NVIDIA's libraries too.")
    ] = False,
    drop_platforms: Annotated[
        bool, Option("--drop-platforms", help="Let the package lose a platform that libtorch has.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and show; change nothing.")] = False,
    **options: Any,
) -> None:
    """Upload the tarballs to a GitHub release.

    Artifacts.toml then points at them.

    Example: GITHUB_TOKEN=... torchart publish --standalone .
    """
    from torchart.api.releasing import publish

    releases = publish(
        repo,
        packages=packages or (),
        standalone=standalone,
        build_number=build_number,
        draft=draft,
        allow_nvidia=allow_nvidia,
        drop_platforms=drop_platforms,
        dry_run=dry_run,
        context=invocation.context,
        **options,
    )
    rows = []
    for done in releases:
        rows += [("Would upload" if dry_run else "Uploaded", name) for name in done.new]
        rows += [("Already there", name) for name in done.present]
        rows += [("Pushed", done.commit)] if done.commit else []
        rows.append(("Draft" if done.draft else "Release", f"{done.tag} of {done.repository}"))
        rows += [("Users type", f"pkg> add {done.address}")] if done.address else []
    document = {
        "dry_run": dry_run,
        "tag": releases[0].tag,
        "new": [name for done in releases for name in done.new],
        "present": [name for done in releases for name in done.present],
        "releases": [*map(asdict, releases)],
    }
    invocation.result(document, table(rows))
