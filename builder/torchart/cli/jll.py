from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder.")],
    api: options.BoundApi = None,
    torch_version: options.BoundVersion = None,
    jll_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The package's version, which later runs keep; or auto."),
    ] = None,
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
    from torchart.config.file import Config
    from torchart.config.targets import destination_for
    from torchart.release.builds import BoundBuilds
    from torchart.release.jll import warn_of_dead_urls, write_jll
    from torchart.release.jll_project import api_of_package

    with invoke(as_json, offline=offline) as invocation:
        context = invocation.context
        where = destination_for(Config.load(config), tarballs, artifacts_toml)
        bound = BoundBuilds(where, torch_version, context)
        builds = bound.of(api and api.value, if_both=api_of_package(out))
        with context.cache.lock(f"package {out.resolve()}"):
            jll = write_jll(builds, out, context.progress, jll_version)
        warn_of_dead_urls(builds, context)
        done = [f"wrote {', '.join(jll.changed)}"] if jll.changed else []
        done += [f"removed {len(jll.removed)} files that are no longer used"] if jll.removed else []
        invocation.result(
            {**asdict(jll), "out": str(out.absolute())},
            [f"{jll.name} {jll.version} in {out}: {'; '.join(done) or 'nothing changed'}."],
        )
