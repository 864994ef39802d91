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
    from torchart.api.releasing import write_jll
    from torchart.cli.output import invoke

    with invoke(as_json, offline=offline) as invocation:
        jll = write_jll(
            out,
            api=api,
            torch_version=torch_version,
            jll_version=jll_version,
            artifacts_toml=artifacts_toml,
            tarballs=tarballs,
            config=config,
            context=invocation.context,
        )
        done = [f"wrote {', '.join(jll.changed)}"] if jll.changed else []
        done += [f"removed {len(jll.removed)} files that are no longer used"] if jll.removed else []
        invocation.result(
            {**asdict(jll), "out": str(out.absolute())},
            [f"{jll.name} {jll.version} in {out}: {'; '.join(done) or 'nothing changed'}."],
        )
